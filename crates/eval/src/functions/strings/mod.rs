//! Functions on plain text.

use terrane_hcl::graphemes;
use terrane_value::{Type, Value};

use super::{Args, BOOL, Function, FunctionError, Outcome, STRING, STRINGS, number, param, string};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("chomp", &[string("str")], STRING, |args| {
        Ok(args.string(0)?.trim_end_matches(['\r', '\n']).into())
    }),
    Function::new("endswith", &[string("str"), string("suffix")], BOOL, |args| {
        Ok(args.string(0)?.ends_with(args.string(1)?).into())
    }),
    Function::new("indent", &[number("spaces"), string("str")], STRING, indent),
    Function::new("join", &[string("separator")], STRING, join).variadic(param("lists", STRINGS)),
    Function::new("lower", &[string("str")], STRING, |args| {
        Ok(args.string(0)?.chars().map(lower_case).collect::<String>().into())
    }),
    Function::new(
        "replace",
        &[string("str"), string("substr"), string("replace")],
        STRING,
        replace,
    ),
    Function::new("split", &[string("separator"), string("str")], STRINGS, split),
    Function::new(
        "startswith",
        &[string("str").allow_unknown(), string("prefix")],
        BOOL,
        starts_with,
    ),
    Function::new("strcontains", &[string("str"), string("substr")], BOOL, |args| {
        Ok(args.string(0)?.contains(args.string(1)?).into())
    })
    .may_be_null(),
    Function::new("strrev", &[string("str")], STRING, |args| {
        Ok(Vec::from_iter(graphemes(args.string(0)?)).into_iter().rev().collect::<String>().into())
    }),
    Function::new(
        "substr",
        &[string("str"), number("offset"), number("length")],
        STRING,
        substring,
    ),
    Function::new("title", &[string("str")], STRING, title),
    Function::new("trim", &[string("str"), string("cutset")], STRING, |args| {
        let cutset = args.string(1)?;
        Ok(args.string(0)?.trim_matches(|c| cutset.contains(c)).into())
    }),
    Function::new("trimprefix", &[string("str"), string("prefix")], STRING, |args| {
        Ok(args.string(0)?.strip_prefix(args.string(1)?).map_or(args[0].clone(), Value::from))
    }),
    Function::new("trimspace", &[string("str")], STRING, |args| Ok(args.string(0)?.trim().into())),
    Function::new("trimsuffix", &[string("str"), string("suffix")], STRING, |args| {
        Ok(args.string(0)?.strip_suffix(args.string(1)?).map_or(args[0].clone(), Value::from))
    }),
    Function::new("upper", &[string("str")], STRING, |args| {
        Ok(args.string(0)?.chars().map(upper_case).collect::<String>().into())
    }),
];

pub(crate) const MAX_RESULT_BYTES: usize = 256 << 20;

/// For functions whose result can be far larger than their arguments.
pub(super) fn check_size(bytes: usize) -> Result<(), FunctionError> {
    if bytes > MAX_RESULT_BYTES {
        return Err(FunctionError::new("the result would be larger than the limit of 256 MiB"));
    }
    Ok(())
}

fn indent(args: &Args) -> Outcome {
    let spaces = usize::try_from(args.integer(0)?)
        .map_err(|_| FunctionError::argument(0, "it must not be negative"))?;
    check_size(spaces)?;
    replace_all(args.string(1)?, "\n", &["\n", &" ".repeat(spaces)].concat())
}

fn join(args: &Args) -> Outcome {
    let (separator, lists) = (args.string(0)?, &args[1..]);
    if lists.is_empty() {
        return Err(FunctionError::new("at least one list is required"));
    }
    if !lists.iter().all(Value::is_wholly_known) {
        return Ok(Value::unknown(Type::String));
    }
    let mut parts = Vec::new();
    for (index, list) in args.iter().enumerate().skip(1) {
        for (position, element) in list.children().enumerate() {
            let null = || FunctionError::argument(index, format!("element {position} is null"));
            parts.push(element.as_str().ok_or_else(null)?);
        }
    }
    check_size(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}

fn replace(args: &Args) -> Outcome {
    let (text, wanted, replacement) = (args.string(0)?, args.string(1)?, args.string(2)?);
    match wanted.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(pattern) => super::regex::replace(text, pattern, replacement),
        None => replace_all(text, wanted, replacement),
    }
}

fn replace_all(text: &str, wanted: &str, replacement: &str) -> Outcome {
    check_size(text.matches(wanted).count().saturating_mul(replacement.len()))?;
    Ok(text.replace(wanted, replacement).into())
}

fn split(args: &Args) -> Outcome {
    let (separator, text) = (args.string(0)?, args.string(1)?);
    // An empty separator splits between code points, with nothing before or after.
    let parts = text.split(separator).filter(|part| !part.is_empty() || !separator.is_empty());
    Ok(Value::list(Type::String, parts.map(Value::from)))
}

/// What is known of an unknown string's beginning may already decide.
fn starts_with(args: &Args) -> Outcome {
    let prefix = args.string(1)?;
    if let Some(text) = args[0].as_str() {
        return Ok(text.starts_with(prefix).into());
    }
    let refinement = args[0].refinement();
    let known = refinement.string_prefix();
    if known.len() < prefix.len() {
        return Ok(Value::unknown(Type::Bool));
    }
    Ok(known.starts_with(prefix).into())
}

/// Counts in graphemes. A negative offset is from the end, and a negative length takes the rest.
fn substring(args: &Args) -> Outcome {
    let (graphemes, offset, length) =
        (graphemes(args.string(0)?), args.integer(1)?, args.integer(2)?);
    let skipped = usize::try_from(offset).unwrap_or_else(|_| {
        graphemes.clone().count().saturating_sub(offset.unsigned_abs() as usize)
    });
    // With a negative offset, Terraform takes the rest for a length of zero too.
    let taken = usize::try_from(length).ok().filter(|&length| length > 0 || offset >= 0);
    Ok(graphemes.skip(skipped).take(taken.unwrap_or(usize::MAX)).collect::<String>().into())
}

fn title(args: &Args) -> Outcome {
    let mut starts_word = true;
    let titled = args.string(0)?.chars().map(|c| {
        let separates = c.is_whitespace() || c.is_ascii() && !c.is_alphanumeric() && c != '_';
        if std::mem::replace(&mut starts_word, separates) { title_case(c) } else { c }
    });
    Ok(titled.collect::<String>().into())
}

// Go maps one character to one character whatever surrounds it, so `ß` has no upper case.

fn lower_case(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn upper_case(c: char) -> char {
    let mut full = c.to_uppercase();
    let single = match c {
        _ if full.len() == 1 => full.next(),
        // Greek vowels with an iota below have a capital of one character as well.
        'ᾀ'..='ᾯ' => char::from_u32(u32::from(c) | 8),
        'ᾳ' | 'ῃ' | 'ῳ' => char::from_u32(u32::from(c) + 9),
        _ => None,
    };
    single.unwrap_or(c)
}

fn title_case(c: char) -> char {
    match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        // Georgian has capitals, but does not begin words with them.
        'ა'..='ჿ' => c,
        _ => upper_case(c),
    }
}

#[cfg(test)]
mod tests;
