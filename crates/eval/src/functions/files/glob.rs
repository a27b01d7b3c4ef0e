//! The patterns of `fileset`: `*`, `?`, `[a-z]`, `{a,b}`, `\` and `**` as a whole component.
//!
//! The corners are those of doublestar 1.1, which Terraform uses, because the result keys
//! `for_each`: braces neither nest nor span a `/`, and only `^` negates a class.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Stops links that lead round in circles from multiplying without end.
const MAX_LINKS: usize = 10_000;
const TOO_MANY_LINKS: &str = "\"**\" leads through more than 10000 links to directories";
const MALFORMED: &str = "the pattern has an unfinished class, alternative or escape";

type Outcome<T> = Result<T, &'static str>;

/// The paths under `start` that the components of a pattern select, relative to it.
/// A directory that cannot be read has no matches.
pub(super) fn find(start: &Path, components: &[&str]) -> Outcome<Vec<PathBuf>> {
    let mut walk = Walk { start, found: Vec::new(), seen: HashSet::new(), links: 0 };
    walk.visit(PathBuf::new(), components)?;
    Ok(walk.found)
}

struct Walk<'a> {
    start: &'a Path,
    found: Vec<PathBuf>,
    /// Each path with the number of components left, since several `**` reach one path many ways.
    seen: HashSet<(PathBuf, usize)>,
    links: usize,
}

impl Walk<'_> {
    fn visit(&mut self, path: PathBuf, components: &[&str]) -> Outcome<()> {
        let on_disk = self.start.join(&path);
        let Some((&component, rest)) = components.split_first() else {
            self.found.extend(on_disk.symlink_metadata().is_ok().then_some(path));
            return Ok(());
        };
        if !component.contains(['*', '?', '[', '{', '\\']) {
            return self.visit(path.join(component), rest);
        }
        if !self.seen.insert((path.clone(), components.len())) {
            return Ok(());
        }
        for entry in fs::read_dir(on_disk).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let (mut component, mut rest) = (component, rest);
            if component == "**" {
                if entry.path().is_dir() {
                    self.links += usize::from(entry.path().is_symlink());
                    if self.links > MAX_LINKS {
                        return Err(TOO_MANY_LINKS);
                    }
                    self.visit(path.join(&name), components)?;
                }
                match rest.split_first() {
                    Some((next, after)) => (component, rest) = (next, after),
                    None if entry.path().exists() => {}
                    None => continue,
                }
            }
            if Matcher::default().matches(component, &name.to_string_lossy())? {
                self.visit(path.join(name), rest)?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Matcher {
    /// The rest of the pattern and the length of the rest of the name, at each choice made so far.
    tried: HashSet<(String, usize)>,
}

impl Matcher {
    /// A fault in the pattern counts only when a name gets that far without a `*`.
    fn matches(&mut self, mut pattern: &str, mut name: &str) -> Outcome<bool> {
        while let (Some((wanted, rest)), Some((given, name_rest))) = (first(pattern), first(name)) {
            if matches!(wanted, '*' | '{') && !self.tried.insert((pattern.to_owned(), name.len())) {
                return Ok(false);
            }
            let is_match;
            (is_match, pattern) = match wanted {
                '*' => {
                    // Terraform advances by the size of the first character, and so misses some
                    // names that begin outside ASCII.
                    let starts = (0..name.len()).step_by(given.len_utf8());
                    let mut tails = starts.filter_map(|at| name.get(at..));
                    return Ok(rest.is_empty() || tails.any(|t| self.matches(rest, t) == Ok(true)));
                }
                '{' => return self.alternatives(rest, name),
                '[' => {
                    let (class, rest) = split_unescaped(rest, ']').ok_or(MALFORMED)?;
                    (class_contains(class, given).ok_or(MALFORMED)?, rest)
                }
                '\\' => first(rest).map(|(c, rest)| (c == given, rest)).ok_or(MALFORMED)?,
                _ => (wanted == '?' || wanted == given, rest),
            };
            if !is_match {
                return Ok(false);
            }
            name = name_rest;
        }
        Ok(name.is_empty() && matches!(pattern, "" | "*" | "**"))
    }

    fn alternatives(&mut self, after_brace: &str, name: &str) -> Outcome<bool> {
        let (options, rest) = split_unescaped(after_brace, '}').ok_or(MALFORMED)?;
        let mut options = Some(options);
        while let Some(left) = options {
            let split = split_unescaped(left, ',');
            options = split.map(|(_, others)| others);
            let option = split.map_or(left, |(option, _)| option);
            if self.matches(&format!("{option}{rest}"), name)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn first(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    Some((chars.next()?, chars.as_str()))
}

fn split_unescaped(text: &str, separator: char) -> Option<(&str, &str)> {
    let (at, _) = text.match_indices(separator).find(|&(at, _)| !text[..at].ends_with('\\'))?;
    Some((&text[..at], &text[at + 1..]))
}

/// `None` when the class is malformed.
fn class_contains(class: &str, given: char) -> Option<bool> {
    let bound = |text| match first(text)? {
        ('-', _) => None,
        ('\\', rest) => first(rest),
        plain => Some(plain),
    };
    let negated = first(class)?.0 == '^';
    let mut rest = &class[usize::from(negated)..];
    let mut found = false;
    while !rest.is_empty() {
        let (low, after) = bound(rest)?;
        let high;
        (high, rest) = after.strip_prefix('-').map_or(Some((low, after)), bound)?;
        found |= (low..=high).contains(&given);
    }
    Some(found != negated)
}
