//! Disk types.

use http::Method as Verb;
use serde_json::{Value, json};

use crate::kind::{Grade, Kind, Method};
use crate::services::compute::kind;

pub static DISK_TYPE: Kind = Kind {
    grade: Grade::Stored,
    methods: &[
        Method::object(Verb::GET, "", |_, call| super::get(call, describe)),
        Method::collection(Verb::GET, |_, call| {
            super::list(call, TYPES.iter().map(|each| each.name.to_owned()), describe)
        }),
    ],
    ..kind("DiskType", "projects/*/zones|regions/*/diskTypes")
};

/// Sizes are in GB.
pub struct DiskType {
    pub name: &'static str,
    pub least: i64,
    pub most: i64,
    pub default: i64,
}

const fn sized(name: &'static str, least: i64, most: i64, default: i64) -> DiskType {
    DiskType { name, least, most, default }
}

static TYPES: &[DiskType] = &[
    sized("hyperdisk-balanced", 4, 65536, 100),
    sized("hyperdisk-balanced-high-availability", 4, 65536, 100),
    sized("hyperdisk-extreme", 64, 65536, 1000),
    sized("hyperdisk-ml", 4, 65536, 100),
    sized("hyperdisk-throughput", 2048, 32768, 2048),
    sized("local-ssd", 375, 375, 375),
    sized("pd-balanced", 1, 65536, 100),
    sized("pd-extreme", 500, 65536, 1000),
    sized("pd-ssd", 1, 65536, 100),
    sized("pd-standard", 1, 65536, 500),
];

pub fn named(name: &str) -> Option<&'static DiskType> {
    TYPES.iter().find(|each| each.name == name)
}

fn describe(name: &str) -> Option<Value> {
    let DiskType { least, most, default, .. } = named(name)?;
    Some(json!({
        "description": name,
        "validDiskSize": format!("{least}GB-{most}GB"),
        "defaultDiskSizeGb": default.to_string(),
    }))
}
