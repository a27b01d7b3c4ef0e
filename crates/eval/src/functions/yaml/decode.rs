//! Builds a value from the events of a libyaml parser, the family that Terraform's belongs to.
//! A parser of strict YAML 1.2 would refuse files that Terraform reads.

use std::collections::HashMap;

use libyaml_safer::{EventData, Mark, Parser, ScalarStyle, Scanner, TokenData};
use terrane_value::{Data, Type, Value};

use super::encode::is_break;
use super::{UNSUPPORTED_TAG, scalar};

const MAX_DEPTH: usize = 256;
const TOO_DEEP: &str = "it is nested more than 256 levels deep";
const MAX_ALIASED_BYTES: usize = 64 << 20;
const TOO_MUCH_ALIASED: &str = "its aliases stand for more than 64 MiB";
/// What a node counts towards that limit, besides its text.
const NODE_BYTES: usize = 16;

/// The parser panics when its input ends inside a block scalar's line or an escape. This line
/// break prevents that, and can be told from a real one because scalars keep it as it is.
const ADDED_BREAK: char = '\u{2028}';

/// What is wrong, and on which line.
pub(super) struct Problem {
    pub(super) what: &'static str,
    pub(super) line: u64,
}

impl From<libyaml_safer::Error> for Problem {
    fn from(error: libyaml_safer::Error) -> Problem {
        Problem::at(error.problem_mark().unwrap_or_default(), error.problem())
    }
}

impl Problem {
    fn at(mark: Mark, what: &'static str) -> Problem {
        Problem { what, line: mark.line + 1 }
    }
}

pub(super) fn document(source: &str) -> Result<Value, Problem> {
    let added_break = !source.ends_with(is_break);
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let source = if added_break { format!("{source}{ADDED_BREAK}") } else { source.to_owned() };
    refuse_tag_before_comma(&source)?;

    let mut parser = Parser::new();
    parser.set_input(source.as_bytes());
    let mut decoder = Decoder {
        parser,
        mark: Mark::default(),
        added_break_end: added_break.then_some(source.len() as u64),
        anchors: HashMap::new(),
        aliased_bytes: 0,
    };
    decoder.next()?;
    if !matches!(decoder.next()?, EventData::DocumentStart { .. }) {
        return Err(decoder.problem("there is no document"));
    }
    let first = decoder.next()?;
    let root = decoder.node(first, 0)?;
    decoder.next()?;
    match decoder.next()? {
        EventData::StreamEnd => Ok(root.value),
        _ => Err(decoder.problem("there is more than one document")),
    }
}

/// The parser also panics on `[!!str, a]`, where Terraform takes the comma as part of a tag that it
/// does not know. A copy with a space before each comma can be scanned safely.
fn refuse_tag_before_comma(source: &str) -> Result<(), Problem> {
    if !source
        .split_whitespace()
        .any(|word| word.split_once('!').is_some_and(|w| w.1.contains(',')))
    {
        return Ok(());
    }
    let spaced = source.replace(',', " ,").replace("yaml.org ,", "yaml.org,");
    let mut scanner = Scanner::new();
    scanner.set_input(spaced.as_bytes());
    let mut depth = 0usize;
    for token in scanner {
        let token = token?;
        let after = spaced.get(token.end_mark.index as usize..).unwrap_or_default();
        match token.data {
            TokenData::Tag { .. } if after.starts_with(" ,") => {
                return Err(Problem::at(token.start_mark, UNSUPPORTED_TAG));
            }
            TokenData::FlowSequenceStart | TokenData::FlowMappingStart => depth += 1,
            TokenData::FlowSequenceEnd | TokenData::FlowMappingEnd => {
                depth = depth.saturating_sub(1)
            }
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(Problem::at(token.start_mark, TOO_DEEP));
        }
    }
    Ok(())
}

/// A value, and its extent once every alias in it is written out.
#[derive(Clone)]
struct Node {
    value: Value,
    extent: Extent,
}

#[derive(Clone, Copy)]
struct Extent {
    bytes: usize,
    height: usize,
}

impl Extent {
    fn of_text(text: &str) -> Extent {
        Extent { bytes: NODE_BYTES + text.len(), height: 0 }
    }

    fn enclose(&mut self, child: Extent) {
        self.bytes += child.bytes;
        self.height = self.height.max(child.height + 1);
    }
}

struct Decoder<'a> {
    parser: Parser<&'a [u8]>,
    /// Where the latest event starts.
    mark: Mark,
    added_break_end: Option<u64>,
    /// An anchor has no node while its definition is being read.
    anchors: HashMap<String, Option<Node>>,
    aliased_bytes: usize,
}

impl Decoder<'_> {
    fn problem(&self, what: &'static str) -> Problem {
        Problem::at(self.mark, what)
    }

    fn next(&mut self) -> Result<EventData, Problem> {
        let mut event = self.parser.parse()?;
        self.mark = event.start_mark;
        if let EventData::Scalar { value, .. } = &mut event.data
            && self.added_break_end == Some(event.end_mark.index)
            && value.ends_with(ADDED_BREAK)
        {
            value.pop();
        }
        Ok(event.data)
    }

    fn node(&mut self, event: EventData, depth: usize) -> Result<Node, Problem> {
        if depth > MAX_DEPTH {
            return Err(self.problem(TOO_DEEP));
        }
        let anchor = match &event {
            EventData::Alias { anchor } => return self.alias(anchor, depth),
            EventData::Scalar { anchor, .. }
            | EventData::SequenceStart { anchor, .. }
            | EventData::MappingStart { anchor, .. } => anchor.clone(),
            _ => None,
        };
        self.anchors.extend(anchor.clone().map(|anchor| (anchor, None)));
        let fits = |tag: &Option<String>, kind| tag.as_deref().is_none_or(|t| short(t) == kind);
        let node = match event {
            EventData::Scalar { tag, value: text, style, .. } => {
                let mut value = self.scalar(&text, tag.as_deref(), style)?;
                // A block scalar is resolved like a plain one and then made a string again.
                if tag.is_none() && style != ScalarStyle::Plain {
                    value = as_text(&value).map_or(Value::null(Type::String), Value::string);
                }
                Node { value, extent: Extent::of_text(&text) }
            }
            EventData::SequenceStart { tag, .. } if fits(&tag, "seq") => self.sequence(depth)?,
            EventData::MappingStart { tag, .. } if fits(&tag, "map") => self.mapping(depth)?,
            _ => return Err(self.problem(UNSUPPORTED_TAG)),
        };
        self.anchors.extend(anchor.map(|anchor| (anchor, Some(node.clone()))));
        Ok(node)
    }

    fn alias(&mut self, anchor: &str, depth: usize) -> Result<Node, Problem> {
        let node = match self.anchors.get(anchor) {
            Some(Some(node)) => node.clone(),
            Some(None) => return Err(self.problem("an alias is inside the value that it names")),
            None => return Err(self.problem("an alias names no earlier anchor")),
        };
        self.aliased_bytes += node.extent.bytes;
        if self.aliased_bytes > MAX_ALIASED_BYTES {
            return Err(self.problem(TOO_MUCH_ALIASED));
        }
        if depth + node.extent.height > MAX_DEPTH {
            return Err(self.problem(TOO_DEEP));
        }
        Ok(node)
    }

    fn scalar(&self, text: &str, tag: Option<&str>, style: ScalarStyle) -> Result<Value, Problem> {
        let quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
        scalar::resolve(text, tag.map(short), quoted).map_err(|what| self.problem(what))
    }

    fn sequence(&mut self, depth: usize) -> Result<Node, Problem> {
        let (mut elements, mut extent) = (Vec::new(), Extent::of_text(""));
        loop {
            let element = match self.next()? {
                EventData::SequenceEnd => {
                    return Ok(Node { value: Value::tuple(elements), extent });
                }
                event => self.node(event, depth + 1)?,
            };
            extent.enclose(element.extent);
            elements.push(element.value);
        }
    }

    /// A later entry replaces an earlier one, whether written out or merged in by `<<`.
    fn mapping(&mut self, depth: usize) -> Result<Node, Problem> {
        let (mut entries, mut extent) = (Vec::new(), Extent::of_text(""));
        loop {
            let key = match self.next()? {
                EventData::MappingEnd => return Ok(Node { value: Value::object(entries), extent }),
                EventData::Scalar { tag: None, value, .. } if value == "<<" => None,
                EventData::Scalar { tag, value, style, .. } => {
                    extent.enclose(Extent::of_text(&value));
                    let key = as_text(&self.scalar(&value, tag.as_deref(), style)?);
                    Some(key.ok_or_else(|| self.problem("a key is null"))?)
                }
                _ => return Err(self.problem("a key is not a string, number or boolean")),
            };
            let event = self.next()?;
            let node = self.node(event, depth + 1)?;
            extent.enclose(node.extent);
            match (key, node.value.entries()) {
                (Some(key), _) => entries.push((key.into(), node.value)),
                (None, Some(merged)) => entries.extend_from_slice(merged),
                (None, None) => return Err(self.problem("\"<<\" can merge only a single mapping")),
            }
        }
    }
}

/// The name of one of YAML's own tags. Any other tag has an empty one.
fn short(tag: &str) -> &str {
    tag.strip_prefix("tag:yaml.org,2002:").unwrap_or_default()
}

fn as_text(scalar: &Value) -> Option<String> {
    match scalar.data() {
        Data::Bool(value) => Some(value.to_string()),
        Data::Number(number) => Some(number.to_string()),
        _ => scalar.as_str().map(str::to_owned),
    }
}
