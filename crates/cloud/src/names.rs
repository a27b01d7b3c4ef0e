//! The parts and forms of Google's resource names.

/// A full resource name without its host.
pub fn relative(full_name: &str) -> &str {
    full_name.splitn(4, '/').last().unwrap_or_default()
}

pub fn last_segment(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or_default()
}

/// A name without its last segment.
pub fn collection_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(collection, _)| collection)
}

pub fn is_number(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `name` is a label of RFC 1035, which is what most of Google's names must be.
pub fn is_label(name: &str) -> bool {
    name.len() <= 63
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.ends_with('-')
        && name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
}

/// FNV-1a, for numbers that must be the same in every cloud and every release.
pub fn stable_hash(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, b| (hash ^ u64::from(b)).wrapping_mul(0x100_0000_01b3))
}
