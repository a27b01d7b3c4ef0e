//! The syntax of the CLI configuration: the first version of HCL, or JSON. Unlike the language of
//! modules it has quoted names, commas between items and no expressions.
//! Errors quote nothing from the file, which holds tokens.

use crate::Result;

const MAX_DEPTH: usize = 32;

pub enum Node {
    /// A string, a number or a keyword.
    Text(String),
    List(Vec<Node>),
    /// In order. Names may repeat. A block's labels are nested objects.
    Object(Vec<(String, Node)>),
}

impl Node {
    /// The items of an object, or of a list of objects, which is how JSON may write blocks.
    pub fn items(&self) -> Vec<(&str, &Node)> {
        match self {
            Node::Text(_) => Vec::new(),
            Node::List(list) => list.iter().flat_map(Node::items).collect(),
            Node::Object(items) => items.iter().map(|(name, node)| (&**name, node)).collect(),
        }
    }

    pub fn get(&self, wanted: &str) -> Option<&Node> {
        self.items().into_iter().rfind(|(name, _)| *name == wanted).map(|(_, node)| node)
    }

    /// `name` is for the error.
    pub fn text(&self, name: &str) -> Result<&str> {
        match self {
            Node::Text(text) => Ok(text),
            _ => Err(format!("{name} must be a string.")),
        }
    }
}

pub fn parse(text: &str) -> Result<Node> {
    let mut parser = Parser { rest: text.trim_start_matches('\u{feff}') };
    let parsed = if parser.peek() == Some('{') { parser.value(0) } else { parser.items(None, 0) };
    let complete = parsed.and_then(|node| parser.peek().map_or(Ok(node), |_| Err("the end")));
    complete.map_err(|expected| {
        let line = 1 + text[..text.len() - parser.rest.len()].matches('\n').count();
        format!("Expected {expected} on line {line}.")
    })
}

/// The error says what was expected.
type Parsed<T> = std::result::Result<T, &'static str>;

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    /// The next character that is neither space nor comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] if self.rest.contains("*/") => "*/",
                _ => return self.rest.chars().next(),
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.peek() == Some(mark);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn items(&mut self, end: Option<char>, depth: usize) -> Parsed<Node> {
        let mut items = Vec::new();
        while self.peek() != end {
            items.push(self.item(depth)?);
            self.eat(',');
        }
        end.map(|end| self.eat(end));
        Ok(Node::Object(items))
    }

    fn item(&mut self, depth: usize) -> Parsed<(String, Node)> {
        let name = self.word().ok_or("a name or a closing brace")?;
        if self.eat('=') || self.eat(':') || self.peek() == Some('{') || depth > MAX_DEPTH {
            return Ok((name, self.value(depth)?));
        }
        Ok((name, Node::Object(vec![self.item(depth + 1)?])))
    }

    fn value(&mut self, depth: usize) -> Parsed<Node> {
        if depth > MAX_DEPTH {
            return Err("less nesting");
        }
        if self.eat('{') {
            return self.items(Some('}'), depth + 1);
        }
        if !self.eat('[') {
            return self.word().map(Node::Text).ok_or("a value");
        }
        let mut list = Vec::new();
        while !self.eat(']') {
            list.push(self.value(depth + 1)?);
            self.eat(',');
        }
        Ok(Node::List(list))
    }

    fn word(&mut self) -> Option<String> {
        let (word, length) = if self.peek()? == '"' {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
            (strings.next()?.ok()?, strings.byte_offset())
        } else {
            let is_part = |c: &char| c.is_alphanumeric() || "_-.".contains(*c);
            let word: String = self.rest.chars().take_while(is_part).collect();
            let length = word.len();
            (word, length)
        };
        self.rest = &self.rest[length..];
        (length > 0).then_some(word)
    }
}
