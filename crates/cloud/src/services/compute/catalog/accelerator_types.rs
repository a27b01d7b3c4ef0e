//! GPUs and TPUs.

use http::Method as Verb;
use serde_json::{Value, json};

use crate::kind::{Grade, Kind, Method};
use crate::services::compute::kind;

pub static ACCELERATOR_TYPE: Kind = Kind {
    grade: Grade::Stored,
    methods: &[
        Method::object(Verb::GET, "", |_, call| super::get(call, describe)),
        Method::collection(Verb::GET, |_, call| {
            super::list(call, TYPES.iter().map(|(name, _)| (*name).to_owned()), describe)
        }),
    ],
    ..kind("AcceleratorType", "projects/*/zones/*/acceleratorTypes")
};

/// Each with the most cards that one machine takes.
static TYPES: &[(&str, i64)] = &[
    ("ct3", 4),
    ("ct3p", 4),
    ("ct5l", 8),
    ("ct5lp", 8),
    ("ct5p", 4),
    ("ct6e", 8),
    ("nvidia-a100-80gb", 8),
    ("nvidia-b200", 8),
    ("nvidia-gb200", 4),
    ("nvidia-gb300", 4),
    ("nvidia-h100-80gb", 8),
    ("nvidia-h100-mega-80gb", 8),
    ("nvidia-h200-141gb", 8),
    ("nvidia-l4", 8),
    ("nvidia-rtx-pro-6000", 8),
    ("nvidia-tesla-a100", 16),
    ("nvidia-tesla-p100", 4),
    ("nvidia-tesla-p4", 4),
    ("nvidia-tesla-t4", 4),
    ("nvidia-tesla-v100", 8),
    ("tpu7x", 4),
];

/// Nothing for a type that does not exist. `-vws` adds a workstation licence to a card.
pub fn most_cards(name: &str) -> Option<i64> {
    let card = name.strip_suffix("-vws").unwrap_or(name);
    TYPES.iter().find(|(known, _)| *known == card).map(|(_, most)| *most)
}

fn describe(name: &str) -> Option<Value> {
    Some(json!({"description": name, "maximumCardsPerInstance": most_cards(name)?}))
}
