//! Flags as Go programs read them: `-f=v`, `-f v`, `--f`, `-f=false`, and none after an operand.

use std::str::FromStr;

use terrane_hcl::{Diagnostic, did_you_mean};

pub struct Flag {
    pub name: &'static str,
    /// What the help calls its value. A flag without one is a switch.
    pub value: Option<&'static str>,
    pub is_optional: bool,
    pub help: &'static str,
}

pub const fn switch(name: &'static str, help: &'static str) -> Flag {
    Flag { name, value: None, is_optional: false, help }
}

pub const fn option(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value: Some(value), is_optional: false, help }
}

/// An option whose value may be left out, and is then empty. It takes one only after `=`.
pub const fn optional(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value: Some(value), is_optional: true, help }
}

#[derive(Default)]
pub struct Args {
    /// In the order given. A switch's value is `true` or `false`.
    given: Vec<(&'static str, String)>,
    pub operands: Vec<String>,
}

pub fn invalid(detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Failed to parse command-line flags", detail)
}

/// The spellings of a boolean that Go accepts.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

impl Args {
    pub fn parse(flags: &[&'static Flag], words: Vec<String>) -> Result<Self, Diagnostic> {
        let mut args = Self::default();
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next_if(|word| word.starts_with('-') && word != "-") {
            if word == "--" {
                break;
            }
            let word = word.strip_prefix("--").unwrap_or(&word[1..]);
            let (name, inline) =
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let Some(flag) = flags.iter().find(|flag| flag.name == name) else {
                let hint = did_you_mean(
                    &format!("-{name}"),
                    flags.iter().map(|flag| format!("-{}", flag.name)),
                );
                return Err(invalid(format!("This command has no flag -{name}.{hint}")));
            };
            let value = match (flag.value, inline) {
                (None, text) => parse_bool(text.unwrap_or("true")).map(|on| on.to_string()),
                (Some(_), None) if flag.is_optional => Some(String::new()),
                (Some(_), inline) => inline.map(String::from).or_else(|| words.next()),
            };
            let expected = flag.value.unwrap_or("true or false");
            args.given.push((
                flag.name,
                value.ok_or_else(|| invalid(format!("The flag -{name} takes {expected}.")))?,
            ));
        }
        args.operands = words.collect();
        Ok(args)
    }

    pub fn in_order(&self) -> impl Iterator<Item = (&str, &str)> {
        self.given.iter().map(|(name, value)| (*name, value.as_str()))
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.in_order().filter(move |(given, _)| *given == name).map(|(_, value)| value)
    }

    /// The last value wins.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.given.iter().rfind(|(given, _)| *given == name).map(|(_, value)| value.as_str())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.value(name) == Some("true")
    }

    /// For a switch that is on unless the user says `-name=false`.
    pub fn is_off(&self, name: &str) -> bool {
        self.value(name) == Some("false")
    }

    pub fn parsed<T: FromStr>(&self, name: &str, expected: &str) -> Result<Option<T>, Diagnostic> {
        let parse = |text: &str| {
            text.parse()
                .map_err(|_| invalid(format!("The flag -{name} takes {expected}, not {text:?}.")))
        };
        self.value(name).map(parse).transpose()
    }

    /// Removes a flag, and gives its last value.
    pub fn take(&mut self, name: &str) -> Option<String> {
        self.given.extract_if(.., |(given, _)| *given == name).last().map(|(_, value)| value)
    }

    /// The operands, all of which are needed. `usage` names them.
    pub fn exactly<const N: usize>(&self, usage: &str) -> Result<&[String; N], Diagnostic> {
        self.at_most(N)?.try_into().map_err(|_| {
            let detail = format!("After its flags this command takes {usage}.");
            Diagnostic::error("Required argument missing", detail)
        })
    }

    /// The operands, of which there may be no more than `most`.
    pub fn at_most(&self, most: usize) -> Result<&[String], Diagnostic> {
        let Some(surplus) = self.operands.get(most) else { return Ok(&self.operands) };
        let hint = if surplus.starts_with('-') {
            "Flags go before other arguments."
        } else {
            "To run in another folder, use -chdir."
        };
        let detail =
            format!("This command takes at most {most} argument(s) after its flags. {hint}");
        Err(Diagnostic::error("Too many command line arguments", detail))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAGS: [&Flag; 2] = [&switch("lock", ""), &option("var", "NAME=VALUE", "")];

    fn parse(line: &str) -> Result<Args, Diagnostic> {
        Args::parse(&FLAGS, line.split(' ').map(String::from).collect())
    }

    #[test]
    fn every_spelling_is_read_until_the_first_operand() {
        let args = parse("-var a=1 --var=b=2 -lock -lock=0 file -var=c").unwrap();
        assert_eq!(args.all("var").collect::<Vec<_>>(), ["a=1", "b=2"]);
        assert!(args.is_off("lock"));
        assert_eq!(args.operands, ["file", "-var=c"]);
    }

    #[test]
    fn mistakes_are_named() {
        for (line, expected) in [
            ("-lokc", "Did you mean \"-lock\""),
            ("-var", "takes NAME=VALUE"),
            ("-lock=maybe", "true or false"),
        ] {
            assert!(parse(line).err().unwrap().detail.contains(expected), "{line}");
        }
    }
}
