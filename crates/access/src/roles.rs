//! Which roles hold which permissions. The table of predefined roles is `roles.txt`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use crate::world::texts;
use crate::{Verdict, World};

const MODELLED: &str = "%modelled";

static TABLE: LazyLock<BTreeMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut table = BTreeMap::<_, Vec<_>>::new();
    let mut name = "";
    for line in include_str!("../roles.txt").lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        if !line.starts_with(' ') {
            name = words.next().unwrap_or(name);
        }
        if !name.is_empty() {
            table.entry(name).or_default().extend(words);
        }
    }
    table
});

static PERMISSIONS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let mut permissions = BTreeSet::new();
    for pattern in &TABLE[MODELLED] {
        let parts: Vec<_> = pattern.split('.').collect();
        for collection in parts[1].split(',') {
            let verbs = parts[2].split(',');
            permissions.extend(verbs.map(|verb| format!("{}.{collection}.{verb}", parts[0])));
        }
    }
    permissions
});

/// The predefined roles in the table, in order: `roles/browser` and so on.
pub fn predefined() -> impl Iterator<Item = String> {
    TABLE.keys().filter(|name| !name.starts_with('%')).map(|name| format!("roles/{name}"))
}

/// The modelled permissions of a predefined role, in order, if the table has the role. Google's
/// role may hold others too.
pub fn permissions_of(role: &str) -> Option<Vec<&'static str>> {
    let entry = entry(role)?;
    Some(PERMISSIONS.iter().map(String::as_str).filter(|p| includes(entry, p)).collect())
}

/// Every modelled permission, in order.
pub fn modelled() -> impl Iterator<Item = &'static str> {
    PERMISSIONS.iter().map(String::as_str)
}

pub fn is_modelled(permission: &str) -> bool {
    PERMISSIONS.contains(permission)
}

/// The full name of a custom role.
pub fn custom_name(role: &str) -> Option<String> {
    (!role.starts_with("roles/")).then(|| format!("//iam.googleapis.com/{role}"))
}

pub fn holds(world: &dyn World, role: &str, permission: &str) -> Verdict {
    let Some(name) = custom_name(role) else {
        let known = entry(role).filter(|_| is_modelled(permission));
        return known.map_or(Verdict::Unknown, |entry| includes(entry, permission).into());
    };
    let Some(custom) = world.object(&name).filter(|it| !world.is_assumed(&it.name)) else {
        return Verdict::Unknown;
    };
    if custom.body["deleted"] == true || custom.body["stage"] == "DISABLED" {
        Verdict::No
    } else if texts(&custom.body["includedPermissions"]).any(|held| held == permission) {
        Verdict::Yes
    } else {
        // A permission outside the table may be one that Google names otherwise.
        !Verdict::yes_or_unknown(is_modelled(permission))
    }
}

fn entry(role: &str) -> Option<&'static [&'static str]> {
    TABLE.get(role.strip_prefix("roles/").filter(|id| !id.starts_with('%'))?).map(Vec::as_slice)
}

fn includes(patterns: &[&str], permission: &str) -> bool {
    let fits = |pattern: &str| {
        let mut parts = pattern.split('.').zip(permission.split('.'));
        parts.all(|(choices, part)| choices == "*" || choices.split(',').any(|c| c == part))
    };
    patterns.iter().fold(false, |held, pattern| match pattern.split_at(1) {
        ("+", other) => held || includes(&TABLE[other], permission),
        ("-", removed) => held && !fits(removed),
        _ => held || fits(pattern),
    })
}
