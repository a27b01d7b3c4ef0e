//! Keeps secrets out of a provider's complaints, which often quote the value that they refuse.

use terrane_provider::{Block, Problem};
use terrane_value::Value;

/// A shorter text is as likely to be a word of the message.
const SHORTEST: usize = 6;

/// Hides each string of `object` that is marked, or that `block` calls sensitive.
pub fn redact(problems: &mut [Problem], block: &Block, object: &Value) {
    if problems.is_empty() {
        return;
    }
    let (object, mut secrets) = (block.mark_sensitive(object), Vec::new());
    collect(&object, false, &mut secrets);
    // One may be part of another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    for secret in secrets {
        let escaped = format!("{secret:?}");
        for text in problems.iter_mut().flat_map(|it| [&mut it.summary, &mut it.detail]) {
            for form in [secret, &escaped[1..escaped.len() - 1]] {
                *text = text.replace(form, "(sensitive value)");
            }
        }
    }
}

fn collect<'a>(value: &'a Value, is_secret: bool, secrets: &mut Vec<&'a str>) {
    let is_secret = is_secret || !value.marks().is_empty();
    secrets.extend(value.as_str().filter(|text| is_secret && text.len() >= SHORTEST));
    value.children().for_each(|child| collect(child, is_secret, secrets));
}
