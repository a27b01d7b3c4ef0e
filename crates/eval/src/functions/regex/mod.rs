//! Regular expressions in Go's syntax.

mod syntax;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use regex::{Captures, Regex, RegexBuilder};
use terrane_value::{Type, Value};

use super::strings::check_size;
use super::{ANY, Args, Function, FunctionError, Outcome, Shape, string};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("regex", &[string("pattern"), string("string")], ANY, first_match)
        .typed_by(match_type),
    Function::new(
        "regexall",
        &[string("pattern"), string("string")],
        Shape::List(&ANY),
        all_matches,
    )
    .typed_by(|args| match_type(args).map(Type::list)),
];

/// One pattern is typically applied to every instance of a resource, from several threads.
static COMPILED: LazyLock<RwLock<HashMap<String, Arc<Pattern>>>> = LazyLock::new(RwLock::default);
/// The cache starts afresh at this size, since patterns can also differ for each instance.
const MAX_CACHED: usize = 1024;
const MAX_COMPILED_BYTES: usize = 64 << 20;
const MAX_NESTING: u32 = 250;

struct Pattern {
    regex: Regex,
    /// The name of each capture group, in order.
    groups: Vec<Option<String>>,
}

impl Pattern {
    fn cached(source: &str) -> Result<Arc<Pattern>, FunctionError> {
        if let Some(pattern) = COMPILED.read().unwrap_or_else(PoisonError::into_inner).get(source) {
            return Ok(Arc::clone(pattern));
        }
        let pattern = Arc::new(Pattern::compile(source).map_err(|problem| {
            FunctionError::new(format!("the regular expression is invalid: {problem}"))
        })?);
        let mut compiled = COMPILED.write().unwrap_or_else(PoisonError::into_inner);
        if compiled.len() >= MAX_CACHED {
            compiled.clear();
        }
        compiled.insert(source.to_owned(), Arc::clone(&pattern));
        Ok(pattern)
    }

    fn compile(source: &str) -> Result<Pattern, &'static str> {
        let translation = syntax::translate(source)?;
        let regex = RegexBuilder::new(&translation.pattern)
            .size_limit(MAX_COMPILED_BYTES)
            .nest_limit(MAX_NESTING)
            .build()
            .map_err(|_| "it is over the limit of 250 nested levels or 64 MiB when compiled")?;
        Ok(Pattern { regex, groups: translation.groups })
    }

    /// The pattern of `regex` and `regexall`, whose groups decide the shape of the result.
    fn argument(args: &Args) -> Result<Arc<Pattern>, FunctionError> {
        let pattern = Pattern::cached(args.string(0)?).map_err(|error| error.blame(0))?;
        if pattern.groups.iter().any(Option::is_some) && pattern.groups.contains(&None) {
            return Err(FunctionError::argument(0, "it must name all of its groups or none"));
        }
        Ok(pattern)
    }

    /// The matched text, or a tuple or object of the groups. Without a match, all are null.
    fn result(&self, captures: Option<&Captures>) -> Value {
        let text = |index| {
            let found = captures.and_then(|captures| captures.get(index));
            found.map_or(Value::null(Type::String), |found| found.as_str().into())
        };
        let texts = (1..=self.groups.len()).map(text);
        match self.groups.first() {
            None => text(0),
            Some(None) => Value::tuple(texts),
            Some(Some(_)) => {
                Value::object(self.groups.iter().flatten().map(String::as_str).zip(texts))
            }
        }
    }

    /// What `$name` stands for: a group by its number, or the first of that name that took part.
    fn group<'t>(&self, name: &str, captures: &Captures<'t>) -> &'t str {
        let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        let is_wanted = |&index: &usize| self.groups[index - 1].as_deref() == Some(name);
        let found = match number {
            Some(number) => captures.get(number),
            None => (1..=self.groups.len()).filter(is_wanted).find_map(|index| captures.get(index)),
        };
        found.map_or("", |found| found.as_str())
    }
}

fn match_type(args: &Args) -> Result<Type, FunctionError> {
    if !args[0].is_known() {
        return Ok(Type::Dynamic);
    }
    Ok(Pattern::argument(args)?.result(None).ty().clone())
}

fn first_match(args: &Args) -> Outcome {
    let pattern = Pattern::argument(args)?;
    match pattern.regex.captures(args.string(1)?) {
        Some(captures) => Ok(pattern.result(Some(&captures))),
        None => Err(FunctionError::new("the pattern does not match any part of the string")),
    }
}

fn all_matches(args: &Args) -> Outcome {
    let pattern = Pattern::argument(args)?;
    let matches = pattern.regex.captures_iter(args.string(1)?);
    let results = matches.map(|captures| pattern.result(Some(&captures)));
    Ok(Value::list(pattern.result(None).ty().clone(), results))
}

/// `replace` with a pattern. In the replacement, `$1`, `$name` and `${name}` are groups.
pub(super) fn replace(text: &str, pattern: &str, replacement: &str) -> Outcome {
    let pattern = Pattern::cached(pattern)?;
    let mut result = String::new();
    let mut copied = 0;
    for captures in pattern.regex.captures_iter(text) {
        let whole = captures.get_match();
        result.push_str(&text[copied..whole.start()]);
        copied = whole.end();
        let mut rest = replacement;
        while let Some((before, after)) = rest.split_once('$') {
            let inserted;
            (inserted, rest) = match reference(after) {
                Some((name, after)) => (pattern.group(name, &captures), after),
                None => ("$", after.strip_prefix('$').unwrap_or(after)),
            };
            result.extend([before, inserted]);
            check_size(result.len())?;
        }
        result.push_str(rest);
        check_size(result.len())?;
    }
    Ok((result + &text[copied..]).into())
}

/// The name after a `$`, which is as long as it can be, and the text after that.
fn reference(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let text = braced.unwrap_or(text);
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    let rest = if braced.is_some() { rest.strip_prefix('}')? } else { rest };
    (!name.is_empty()).then_some((name, rest))
}

#[cfg(test)]
mod tests;
