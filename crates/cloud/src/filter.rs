//! The filters of lists: AIP-160, and Compute's older form with `eq`, `ne` and regular expressions.

use std::cmp::Ordering;

use regex::Regex;
use serde_json::Value;

const MAX_DEPTH: usize = 50;
/// Longer spellings come first.
const OPERATORS: [&str; 8] = ["<=", ">=", "!=", "==", "=", "<", ">", ":"];

pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    /// Holds when any value at the path passes the test.
    Field(Vec<String>, Test),
    /// A word on its own, in lower case, which any text of the object may hold.
    Anywhere(String),
}

pub enum Test {
    Matches(Regex),
    /// The value compares to the literal in one of these ways.
    Compares(&'static [Ordering], String),
    /// `:`, with its literal in lower case.
    Has(String),
}

type Parsed<T> = Result<T, String>;

impl Filter {
    /// An empty filter admits everything.
    pub fn parse(text: &str) -> Parsed<Self> {
        let mut parser = Parser { rest: text, depth: 0 };
        if text.trim().is_empty() {
            return Ok(Self::All(Vec::new()));
        }
        let filter = parser.conjunction()?;
        if parser.rest.is_empty() { Ok(filter) } else { Err(parser.expected("the end")) }
    }

    pub fn admits(&self, object: &Value) -> bool {
        match self {
            Self::All(filters) => filters.iter().all(|filter| filter.admits(object)),
            Self::Any(filters) => filters.iter().any(|filter| filter.admits(object)),
            Self::Not(filter) => !filter.admits(object),
            Self::Field(path, test) => any_at(object, path, &|value| test.passes(value)),
            Self::Anywhere(word) => mentions(object, word),
        }
    }
}

/// A field, which filters and orders may name as protocol buffers do: `create_time`.
pub fn member<'a>(object: &'a Value, name: &str) -> &'a Value {
    object.get(name).unwrap_or_else(|| {
        let mut fields = object.as_object().into_iter().flatten();
        let joined = name.replace('_', "");
        fields.find(|(key, _)| key.eq_ignore_ascii_case(&joined)).map_or(&Value::Null, |it| it.1)
    })
}

fn any_at(value: &Value, path: &[String], passes: &dyn Fn(&Value) -> bool) -> bool {
    match (value, path) {
        (Value::Array(items), _) => items.iter().any(|item| any_at(item, path, passes)),
        (_, []) => passes(value),
        (_, [name, rest @ ..]) => any_at(member(value, name), rest, passes),
    }
}

fn mentions(value: &Value, word: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| mentions(item, word)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, word)),
        other => plain(other).to_lowercase().contains(word),
    }
}

/// A value as a filter would spell it.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Numbers and times compare as such, and anything else as text.
fn compare(left: &str, right: &str) -> Ordering {
    fn both<T: std::str::FromStr + PartialOrd>(left: &str, right: &str) -> Option<Ordering> {
        left.parse::<T>().ok()?.partial_cmp(&right.parse().ok()?)
    }
    (both::<i128>(left, right))
        .or_else(|| both::<f64>(left, right).filter(|_| left.contains('.') || right.contains('.')))
        .or_else(|| both::<jiff::Timestamp>(left, right))
        .unwrap_or_else(|| left.cmp(right))
}

impl Test {
    fn passes(&self, value: &Value) -> bool {
        let found = plain(value);
        match (self, value) {
            (Self::Matches(pattern), _) => pattern.is_match(&found),
            // An unset field has its type's default.
            (Self::Compares(ways, literal), Value::Null) => {
                *ways == [Ordering::Equal] && ["", "false", "0"].contains(&&**literal)
            }
            (Self::Compares(ways, literal), _) => ways.contains(&compare(&found, literal)),
            (Self::Has(literal), _) if literal == "*" => !found.is_empty(),
            (Self::Has(literal), Value::Object(map)) => map.contains_key(literal),
            // Part of a number, or of a constant such as `INACTIVE`, means nothing.
            (Self::Has(literal), _) if !found.contains(char::is_lowercase) => {
                found.eq_ignore_ascii_case(literal)
            }
            (Self::Has(literal), _) => found.to_lowercase().contains(literal),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl Parser<'_> {
    /// `OR` binds more tightly than `AND`, which may be left out.
    fn conjunction(&mut self) -> Parsed<Filter> {
        let mut all = vec![self.disjunction()?];
        while self.keyword("AND") || !(self.rest.is_empty() || self.rest.starts_with(')')) {
            all.push(self.disjunction()?);
        }
        Ok(Filter::All(all))
    }

    fn disjunction(&mut self) -> Parsed<Filter> {
        let mut any = vec![self.term()?];
        while self.keyword("OR") {
            any.push(self.term()?);
        }
        Ok(Filter::Any(any))
    }

    fn term(&mut self) -> Parsed<Filter> {
        let negated = self.keyword("NOT") || self.symbol("-");
        let filter = if self.symbol("(") { self.group()? } else { self.restriction()? };
        Ok(if negated { Filter::Not(filter.into()) } else { filter })
    }

    fn group(&mut self) -> Parsed<Filter> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err("It is nested too deeply.".into());
        }
        let inner = self.conjunction()?;
        self.depth -= 1;
        if self.symbol(")") { Ok(inner) } else { Err(self.expected("')'")) }
    }

    fn restriction(&mut self) -> Parsed<Filter> {
        let mut path = vec![self.word(".<>!=:()~")?];
        while self.symbol(".") {
            path.push(self.word(".<>!=:()~")?);
        }
        let operator = (["eq", "ne"].into_iter().find(|word| self.keyword(word)))
            .or_else(|| OPERATORS.into_iter().find(|symbol| self.symbol(symbol)));
        let Some(operator) = operator else {
            return Ok(Filter::Anywhere(path.join(".").to_lowercase()));
        };
        let compares = |ways, literal| Ok(Test::Compares(ways, literal));
        let test = match operator {
            "eq" | "ne" => matching(&self.pattern()?),
            _ => match (operator, self.word("()")?) {
                (":", literal) if literal == "*" || !literal.contains('*') => {
                    Ok(Test::Has(literal.to_lowercase()))
                }
                (":", literal) => matching(&format!("(?i)(.*/)?{}", wildcards(&literal))),
                ("<", literal) => compares(&[Ordering::Less], literal),
                ("<=", literal) => compares(&[Ordering::Less, Ordering::Equal], literal),
                (">", literal) => compares(&[Ordering::Greater], literal),
                (">=", literal) => compares(&[Ordering::Greater, Ordering::Equal], literal),
                (_, literal) if literal.contains('*') => matching(&wildcards(&literal)),
                (_, literal) => compares(&[Ordering::Equal], literal),
            },
        };
        let filter = Filter::Field(path, test?);
        Ok(if matches!(operator, "ne" | "!=") { Filter::Not(filter.into()) } else { filter })
    }

    /// Text in quotes, or up to a space or one of `ends`.
    fn word(&mut self, ends: &str) -> Parsed<String> {
        if let Some(quoted) = self.quoted()? {
            return Ok(quoted.replace(r"\\", r"\"));
        }
        let end = self.rest.find(|c: char| c.is_whitespace() || ends.contains(c));
        self.take(end.unwrap_or(self.rest.len()))
    }

    /// Without quotes, it runs to the end of its group.
    fn pattern(&mut self) -> Parsed<String> {
        if let Some(quoted) = self.quoted()? {
            return Ok(quoted);
        }
        let mut open = 0;
        let end = self.unescaped().find(|(_, c)| {
            open += i32::from(*c == '(') - i32::from(*c == ')');
            open < 0
        });
        self.take(end.map_or(self.rest.len(), |(at, _)| at))
    }

    /// Backslashes stay, except before the quote.
    fn quoted(&mut self) -> Parsed<Option<String>> {
        self.rest = self.rest.trim_start();
        let Some(quote @ ('"' | '\'')) = self.rest.chars().next() else { return Ok(None) };
        let end = self.unescaped().skip(1).find(|(_, c)| *c == quote);
        let (end, _) = end.ok_or("A quote is not closed.")?;
        let text = self.rest[1..end].replace(&format!("\\{quote}"), &quote.to_string());
        self.rest = &self.rest[end + 1..];
        Ok(Some(text))
    }

    /// The characters ahead that no backslash precedes.
    fn unescaped(&self) -> impl Iterator<Item = (usize, char)> {
        let mut escaped = false;
        self.rest.char_indices().filter(move |(_, c)| {
            let was = escaped;
            escaped = !was && *c == '\\';
            !was
        })
    }

    fn take(&mut self, length: usize) -> Parsed<String> {
        let (text, rest) = self.rest.split_at(length);
        if text.is_empty() {
            return Err(self.expected("a name or a value"));
        }
        self.rest = rest;
        Ok(text.trim_end().to_owned())
    }

    fn symbol(&mut self, symbol: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.rest = self.rest.trim_start();
        let ends = |rest: &&str| rest.is_empty() || rest.starts_with([' ', '\t', '\n', '(', '"']);
        self.rest.strip_prefix(word).filter(ends).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        format!("Expected {what} at '{}'.", self.rest)
    }
}

fn wildcards(literal: &str) -> String {
    literal.split('*').map(regex::escape).collect::<Vec<_>>().join(".*")
}

/// The pattern must match the whole value.
fn matching(pattern: &str) -> Parsed<Test> {
    let regex = Regex::new(&format!("^(?s:{pattern})$"));
    regex.map(Test::Matches).map_err(|_| format!("'{pattern}' is not a regular expression."))
}
