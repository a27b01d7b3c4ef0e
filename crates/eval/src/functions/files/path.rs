//! Paths as text, with Go's rules: `..` cancels the name before it without a look at the disk.

/// The shortest equivalent: no `.`, no empty names, and `..` only at the start.
pub(super) fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut kept = Vec::new();
    for name in names(path) {
        match (name, kept.last()) {
            ("..", Some(&last)) if last != ".." => drop(kept.pop()),
            ("..", _) if !root.is_empty() => {}
            _ => kept.push(name),
        }
    }
    if kept.is_empty() && root.is_empty() { ".".into() } else { [root, &kept.join("/")].concat() }
}

pub(super) fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

pub(super) fn base(path: &str) -> &str {
    let last = path.split('/').rfind(|name| !name.is_empty());
    last.unwrap_or(if path.is_empty() { "." } else { "/" })
}

pub(super) fn directory(path: &str) -> String {
    clean(path.trim_end_matches(|c| c != '/'))
}

/// The way from `base` to `target`. Both are clean, and either both or neither are absolute.
pub(super) fn relative(base: &str, target: &str) -> String {
    let shared = names(base).zip(names(target)).take_while(|(a, b)| a == b).count();
    let up = names(base).skip(shared).map(|_| "..");
    clean(&up.chain(names(target).skip(shared)).collect::<Vec<_>>().join("/"))
}
