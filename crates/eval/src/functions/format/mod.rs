//! `format` and `formatlist`.

mod verb;

use terrane_value::{Type, Value};

use super::strings::check_size;
use super::{Args, Function, FunctionError, Outcome, STRING, STRINGS, any, string};
use verb::Verb;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("format", &[string("format")], STRING, format)
        .variadic(any("args").allow_undecided()),
    Function::new("formatlist", &[string("format")], STRINGS, format_list)
        .variadic(any("args").allow_undecided()),
];

fn format(args: &Args) -> Outcome {
    let (format, values) = (args.string(0)?, &args[1..]);
    if !values.iter().all(Value::is_wholly_known) {
        let prefix = format.split_once('%').map_or("", |(prefix, _)| prefix);
        return Ok(Value::unknown(Type::String).refine().string_prefix(prefix).build());
    }
    Ok(render(format, values)?.into())
}

/// Formats once for each position in the sequences, repeating the other arguments.
fn format_list(args: &Args) -> Outcome {
    let (format, values) = (args.string(0)?, &args[1..]);
    let mut rows = None;
    let mut is_decided = true;
    for (index, value) in args.iter().enumerate().filter(|(_, value)| !value.is_null()) {
        let length = match value.ty() {
            Type::Tuple(elements) => Some(elements.len()),
            Type::List(_) | Type::Set(_) | Type::Dynamic => {
                value.length().as_number().filter(|_| value.is_known()).map(|_| value.len())
            }
            _ => continue,
        };
        is_decided &= value.is_known() && length.is_some();
        if let Some(length) = length
            && let expected = *rows.get_or_insert(length)
            && expected != length
        {
            let message =
                format!("its length is {length}, but an earlier argument's is {expected}");
            return Err(FunctionError::argument(index, message));
        }
    }
    if !is_decided {
        return Ok(Value::unknown(STRINGS.ty()));
    }

    let (mut results, mut bytes) = (Vec::new(), 0);
    for row in 0..rows.unwrap_or(1) {
        let at_row = |value: &Value| value.elements().map_or(value, |all| &all[row]).clone();
        let values: Vec<Value> = values.iter().map(at_row).collect();
        results.push(if values.iter().all(Value::is_wholly_known) {
            let text = render(format, &values)?;
            bytes += text.len();
            check_size(bytes)?;
            text.into()
        } else {
            Value::unknown(Type::String).refined_not_null()
        });
    }
    Ok(Value::list(Type::String, results))
}

fn render(format: &str, values: &[Value]) -> Result<String, FunctionError> {
    let mut text = String::new();
    // Both count arguments from 1, as `[n]` does.
    let (mut latest, mut highest) = (0, 0);
    let mut rest = format;
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        if let Some(after) = after.strip_prefix('%') {
            text.push('%');
            rest = after;
            continue;
        }
        let offset = format.len() - after.len() - 1;
        let fail = |why| FunctionError::new(format!("the verb at offset {offset} fails: {why}"));
        let verb;
        (verb, rest) = Verb::parse(after).map_err(fail)?;
        latest = verb.argument.unwrap_or(latest + 1);
        highest = highest.max(latest);
        let missing = || fail(format!("it needs value {latest}, and {} are given", values.len()));
        text += &verb.render(values.get(latest - 1).ok_or_else(missing)?).map_err(fail)?;
        check_size(text.len())?;
    }
    if highest < values.len() {
        return Err(FunctionError::argument(highest + 1, "the format string has no verb for it"));
    }
    Ok(text + rest)
}

#[cfg(test)]
mod tests;
