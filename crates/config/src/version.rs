//! Versions and version constraints. Terraform has two dialects: a lenient one for
//! `required_version` and modules, and a stricter one for providers.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

/// The version of Terraform that Terrane counts as.
pub const LANGUAGE_VERSION: &str = "1.15.5";

/// Ordered by semantic versioning's precedence, and then by the build text.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Version {
    /// At least three, with no zero at the end after those.
    numbers: Vec<u64>,
    prerelease: String,
    build: String,
}

impl Version {
    pub fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }

    fn number(&self, position: usize) -> u64 {
        self.numbers.get(position).copied().unwrap_or(0)
    }

    fn precedence(&self, other: &Self) -> Ordering {
        // Numeric identifiers sort by value, and before the others.
        fn identifiers(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|part| part.parse().map_err(|_| part))
        }
        (self.numbers.cmp(&other.numbers))
            .then(other.is_prerelease().cmp(&self.is_prerelease()))
            .then_with(|| identifiers(self).cmp(identifiers(other)))
    }

    /// The version, and how many numbers were written.
    fn read(text: &str, dialect: Dialect) -> Option<(Self, usize)> {
        let lenient = dialect == Dialect::Lenient;
        let text = text.strip_prefix('v').filter(|_| lenient).unwrap_or(text);
        let (text, build) = match text.split_once('+') {
            Some((text, build)) => (text, dotted(build)?),
            None => (text, ""),
        };
        let (digits, tail) = text
            .split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let prerelease = match tail.strip_prefix('-') {
            Some(tail) => dotted(tail)?,
            None if tail.is_empty() => "",
            None => dotted(tail).filter(|_| lenient)?,
        };
        let mut numbers: Vec<u64> =
            digits.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let written = numbers.len();
        numbers.resize(
            numbers.iter().rposition(|&number| number != 0).map_or(3, |last| (last + 1).max(3)),
            0,
        );
        (lenient || written <= 3).then(|| {
            (Self { numbers, prerelease: prerelease.into(), build: build.into() }, written)
        })
    }
}

fn dotted(text: &str) -> Option<&str> {
    let is_word = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-~".contains(c))
    };
    text.split('.').all(is_word).then_some(text)
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = Self::read(text, Dialect::Lenient).map(|(version, _)| version);
        read.ok_or_else(|| format!("{text:?} is not a version such as 1.2.3."))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.precedence(other)
            .then_with(|| (&self.prerelease, &self.build).cmp(&(&other.prerelease, &other.build)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, self.numbers.len())
    }
}

impl Version {
    fn write(&self, f: &mut fmt::Formatter<'_>, numbers: usize) -> fmt::Result {
        write!(f, "{}", self.number(0))?;
        (1..numbers).try_for_each(|position| write!(f, ".{}", self.number(position)))?;
        let mut suffixes = [('-', &self.prerelease), ('+', &self.build)].into_iter();
        suffixes.try_for_each(
            |(mark, text)| if text.is_empty() { Ok(()) } else { write!(f, "{mark}{text}") },
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dialect {
    Lenient,
    Provider,
}

/// In the order in which a lock file lists the terms on one version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Operator {
    Greater,
    AtLeast,
    Exactly,
    /// `~>`, with how many numbers were written. All but the last are fixed.
    Compatible(std::cmp::Reverse<usize>),
    AtMost,
    Less,
    Not,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    version: Version,
    operator: Operator,
    dialect: Dialect,
}

impl Term {
    fn read(text: &str, dialect: Dialect) -> Option<Self> {
        let text = text.trim();
        let (symbol, rest) = text.split_at(text.find(|c| !"<>=!~".contains(c))?);
        let rest = match dialect {
            Dialect::Lenient => rest.trim_start(),
            Dialect::Provider => rest.strip_prefix(' ').unwrap_or(rest),
        };
        let (version, written) = Version::read(rest, dialect)?;
        let operator = match symbol {
            "" | "=" => Operator::Exactly,
            "!=" => Operator::Not,
            ">" => Operator::Greater,
            ">=" => Operator::AtLeast,
            "<" => Operator::Less,
            "<=" => Operator::AtMost,
            // `~> 3` keeps a provider at 3.x, and sets no upper bound elsewhere.
            "~>" if dialect == Dialect::Provider => {
                Operator::Compatible(std::cmp::Reverse(written.max(2)))
            }
            "~>" => Operator::Compatible(std::cmp::Reverse(written)),
            _ => return None,
        };
        Some(Self { version, operator, dialect })
    }

    fn holds(&self, version: &Version) -> bool {
        let order = version.precedence(&self.version);
        let same = order.is_eq()
            && (self.dialect == Dialect::Lenient || version.build == self.version.build);
        match self.operator {
            Operator::Greater => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Exactly => same,
            Operator::AtMost => order.is_le(),
            Operator::Less => order.is_lt(),
            Operator::Not => !same,
            Operator::Compatible(std::cmp::Reverse(written)) => {
                let comparable = self.dialect == Dialect::Provider
                    || (written <= version.numbers.len()
                        && self.version.is_prerelease() == version.is_prerelease());
                comparable
                    && order.is_ge()
                    && (0..written - 1).all(|at| version.number(at) == self.version.number(at))
            }
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = self.version.numbers.len();
        let (symbol, numbers) = match self.operator {
            Operator::Greater => ("> ", all),
            Operator::AtLeast => (">= ", all),
            Operator::Exactly => ("", all),
            Operator::Compatible(written) => ("~> ", written.0),
            Operator::AtMost => ("<= ", all),
            Operator::Less => ("< ", all),
            Operator::Not => ("!= ", all),
        };
        f.write_str(symbol)?;
        self.version.write(f, numbers)
    }
}

/// Terms that must all hold. The default admits every release. It prints as a lock file has it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Constraints(std::collections::BTreeSet<Term>);

impl Constraints {
    /// Reads `required_version`, or a module's `version`.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::read(text, Dialect::Lenient)
    }

    pub fn parse_for_provider(text: &str) -> Result<Self, String> {
        Self::read(text, Dialect::Provider)
    }

    fn read(text: &str, dialect: Dialect) -> Result<Self, String> {
        let term = |part: &str| {
            Term::read(part, dialect).ok_or_else(|| {
                format!(
                    "{:?} is not a constraint such as \">= 1.2.0\". The operators are =, !=, >, >=, <, <= and ~>, \
                     and commas separate constraints.",
                    part.trim()
                )
            })
        };
        text.split(',').map(term).collect::<Result<_, _>>().map(Self)
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn names_a_prerelease(&self) -> bool {
        self.0.iter().any(|term| term.version.is_prerelease())
    }

    /// A prerelease must also be asked for exactly.
    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().all(|term| term.holds(version))
            && (!version.is_prerelease()
                || self.0.iter().any(|term| term.operator == Operator::Exactly))
    }
}

impl fmt::Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Term::to_string).collect::<Vec<_>>().join(", "))
    }
}
