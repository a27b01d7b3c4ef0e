//! Machine types, predefined and custom.

use http::Method as Verb;
use serde_json::{Value, json};

use crate::kind::{Grade, Kind, Method};
use crate::services::compute::kind;
use crate::services::locations::Region;

pub static MACHINE_TYPE: Kind = Kind {
    grade: Grade::Stored,
    methods: &[
        Method::object(Verb::GET, "", |_, call| super::get(call, describe)),
        Method::collection(Verb::GET, |_, call| super::list(call, names(), describe)),
    ],
    ..kind("MachineType", "projects/*/zones/*/machineTypes")
};

/// The series, the class, MiB for each vCPU, and the counts of vCPUs.
static PREDEFINED: &[(&str, &str, u32, &[u32])] = &[
    ("c2", "standard", 4096, &[4, 8, 16, 30, 60]),
    ("c2d", "highcpu", 2048, C2D),
    ("c2d", "highmem", 8192, C2D),
    ("c2d", "standard", 4096, C2D),
    ("c3", "highcpu", 2048, C3),
    ("c3", "highmem", 8192, C3),
    ("c3", "standard", 4096, C3),
    ("c3d", "highcpu", 2048, C3D),
    ("c3d", "highmem", 8192, C3D),
    ("c3d", "standard", 4096, C3D),
    ("c4", "highcpu", 2048, C4),
    ("c4", "highmem", 7936, C4),
    ("c4", "standard", 3840, C4),
    ("c4a", "highcpu", 2048, C4A),
    ("c4a", "highmem", 8192, C4A),
    ("c4a", "standard", 4096, C4A),
    ("c4d", "highcpu", 1920, C4D),
    ("c4d", "highmem", 8064, C4D),
    ("c4d", "standard", 3968, C4D),
    ("e2", "highcpu", 1024, &[2, 4, 8, 16, 32]),
    ("e2", "highmem", 8192, &[2, 4, 8, 16]),
    ("e2", "standard", 4096, &[2, 4, 8, 16, 32]),
    ("g2", "standard", 4096, &[4, 8, 12, 16, 24, 32, 48, 96]),
    ("g4", "standard", 3840, &[6, 12, 24, 48, 96, 192, 384]),
    ("h3", "standard", 4096, &[88]),
    ("m1", "megamem", 15292, &[96]),
    ("m1", "ultramem", 24601, &[40, 80, 160]),
    ("m2", "hypermem", 21740, &[416]),
    ("m2", "megamem", 14493, &[416]),
    ("m2", "ultramem", 28987, &[208, 416]),
    ("m3", "megamem", 15616, &[64, 128]),
    ("m3", "ultramem", 31232, &[32, 64, 128]),
    ("n1", "highcpu", 922, &[2, 4, 8, 16, 32, 64, 96]),
    ("n1", "highmem", 6656, &[2, 4, 8, 16, 32, 64, 96]),
    ("n1", "megamem", 15292, &[96]),
    ("n1", "standard", 3840, &[1, 2, 4, 8, 16, 32, 64, 96]),
    ("n1", "ultramem", 24601, &[40, 80, 160]),
    ("n2", "highcpu", 1024, N4D),
    ("n2", "highmem", 8192, &[2, 4, 8, 16, 32, 48, 64, 80, 96, 128]),
    ("n2", "standard", 4096, &[2, 4, 8, 16, 32, 48, 64, 80, 96, 128]),
    ("n2d", "highcpu", 1024, &[2, 4, 8, 16, 32, 48, 64, 80, 96, 128, 224]),
    ("n2d", "highmem", 8192, N4D),
    ("n2d", "standard", 4096, &[2, 4, 8, 16, 32, 48, 64, 80, 96, 128, 224]),
    ("n4", "highcpu", 2048, N4),
    ("n4", "highmem", 8192, N4),
    ("n4", "standard", 4096, N4),
    ("n4a", "highcpu", 2048, N4A),
    ("n4a", "highmem", 8192, N4A),
    ("n4a", "standard", 4096, N4A),
    ("n4d", "highcpu", 2048, N4D),
    ("n4d", "highmem", 8192, N4D),
    ("n4d", "standard", 4096, N4D),
    ("t2a", "standard", 4096, &[1, 2, 4, 8, 16, 32, 48]),
    ("t2d", "standard", 4096, &[1, 2, 4, 8, 16, 32, 48, 60]),
];
const C2D: &[u32] = &[2, 4, 8, 16, 32, 56, 112];
const C3: &[u32] = &[4, 8, 22, 44, 88, 176, 192];
const C3D: &[u32] = &[4, 8, 16, 30, 60, 90, 180, 360];
const C4: &[u32] = &[2, 4, 8, 16, 24, 32, 48, 96, 144, 192, 288];
const C4A: &[u32] = &[1, 2, 4, 8, 16, 32, 48, 64, 72, 96];
const C4D: &[u32] = &[2, 4, 8, 16, 32, 48, 64, 96, 192, 384];
const N4: &[u32] = &[2, 4, 8, 16, 32, 48, 64, 80];
const N4A: &[u32] = &[1, 2, 4, 8, 16, 32, 48, 64];
const N4D: &[u32] = &[2, 4, 8, 16, 32, 48, 64, 80, 96];

/// The name, vCPUs and MiB of the types that share a core.
static SHARED: &[(&str, u32, u32)] = &[
    ("e2-medium", 2, 4096),
    ("e2-micro", 2, 1024),
    ("e2-small", 2, 2048),
    ("f1-micro", 1, 614),
    ("g1-small", 1, 1740),
];

/// Series whose shapes are still growing, so that any well-formed name in them is taken.
static OPEN_SERIES: &[&str] = &[
    "a2", "a3", "a4", "a4x", "c4n", "ct3", "ct3p", "ct4p", "ct5l", "ct5lp", "ct5p", "ct6e", "h4d",
    "m4", "m4n", "tpu7x", "x4", "z3", "z4d",
];

/// The series, the most vCPUs, and the least and most MiB for each without `-ext`.
static CUSTOM: &[(&str, u32, u32, u32)] = &[
    ("e2", 32, 512, 8192),
    ("g2", 96, 4096, 4608),
    ("n1", 96, 921, 6656),
    ("n2", 128, 512, 8192),
    ("n2d", 96, 512, 8192),
    ("n4", 80, 2048, 8192),
    ("n4a", 64, 2048, 8192),
    ("n4d", 96, 512, 8192),
];

pub fn exists(zone: &str, name: &str) -> bool {
    Region::of_zone(zone).is_some() && is_known(name)
}

pub fn is_known(name: &str) -> bool {
    shape(name).is_some()
}

/// `n2` for `n2-standard-4`.
pub fn series(name: &str) -> &str {
    match name.split('-').next().unwrap_or_default() {
        "custom" => "n1",
        series => series,
    }
}

pub fn architecture(name: &str) -> &'static str {
    if matches!(series(name), "t2a" | "c4a" | "n4a" | "a4x") { "ARM64" } else { "X86_64" }
}

pub fn cpu_platform(name: &str) -> &'static str {
    match series(name) {
        "t2a" => "Ampere Altra",
        "c4a" | "n4a" => "Google Axion",
        "n2d" | "t2d" | "c2d" => "AMD Milan",
        "c3d" => "AMD Genoa",
        "c4d" | "n4d" | "h4d" | "g4" => "AMD Turin",
        "n1" | "f1" | "g1" => "Intel Haswell",
        "e2" => "Intel Broadwell",
        "n4" | "c4" | "m4" => "Intel Emerald Rapids",
        "c3" | "h3" | "z3" | "a3" | "x4" => "Intel Sapphire Rapids",
        _ => "Intel Cascade Lake",
    }
}

/// The persistent disk types that a machine cannot use, by how their names start, and the type
/// that its disks have by default.
pub fn disk_support(name: &str) -> (Option<&'static str>, &'static str) {
    match series(name) {
        "n4" | "n4a" | "n4d" | "c4" | "c4a" | "c4d" | "x4" | "m4" | "h4d" | "a4" | "a4x" | "g4" => {
            (Some("pd-"), "hyperdisk-balanced")
        }
        "c3" | "c3d" | "h3" | "z3" | "m3" | "a3" | "g2" => (Some("pd-standard"), "pd-balanced"),
        _ => (None, "pd-standard"),
    }
}

/// The vCPUs and MiB of a type.
fn shape(name: &str) -> Option<(u32, u32)> {
    if let Some((_, cpus, memory)) = SHARED.iter().find(|(shared, ..)| *shared == name) {
        return Some((*cpus, *memory));
    }
    let parts: Vec<_> = name.split('-').collect();
    match parts[..] {
        ["custom", ref rest @ ..] | [_, "custom", ref rest @ ..] => custom(series(name), rest),
        [series, _, size, ..] if OPEN_SERIES.contains(&series) => {
            let units: u32 =
                size.trim_end_matches(['g', 't']).parse().ok().filter(|n| (1..2000).contains(n))?;
            // A size that ends in a letter counts accelerators.
            let cpus = units * if size.ends_with(['g', 't']) { 12 } else { 1 };
            Some((cpus, cpus * 7253))
        }
        [series, class, cpus, ref options @ ..] => {
            let has_options = series.starts_with("c3") || series.starts_with("c4");
            let fits = options.iter().all(|part| has_options && ["lssd", "metal"].contains(part));
            let (.., each, counts) = PREDEFINED.iter().find(|p| (p.0, p.1) == (series, class))?;
            let cpus = counts.iter().find(|count| fits && count.to_string() == cpus)?;
            Some((*cpus, cpus * each))
        }
        _ => None,
    }
}

fn custom(series: &str, parts: &[&str]) -> Option<(u32, u32)> {
    let (_, most_cpus, least, most) = CUSTOM.iter().find(|custom| custom.0 == series)?;
    let (cpus, memory, is_extended) = match parts {
        [cpus, memory] => (*cpus, memory, false),
        [cpus, memory, "ext"] => (*cpus, memory, true),
        _ => return None,
    };
    let memory = memory.parse::<u32>().ok().filter(|memory| memory % 256 == 0)?;
    let cpus = match cpus {
        "micro" | "small" | "medium" if series == "e2" => 2,
        "1" if series == "n1" => 1,
        _ => cpus.parse().ok().filter(|n: &u32| n.is_multiple_of(2) || series == "n4a")?,
    };
    let fits = (1..=*most_cpus).contains(&cpus)
        && memory >= cpus * least
        && (is_extended || memory <= cpus * most);
    fits.then_some((cpus, memory))
}

fn names() -> impl Iterator<Item = String> {
    let predefined = PREDEFINED.iter().flat_map(|(series, class, _, counts)| {
        counts.iter().map(move |cpus| format!("{series}-{class}-{cpus}"))
    });
    predefined.chain(SHARED.iter().map(|(name, ..)| (*name).to_owned()))
}

fn describe(name: &str) -> Option<Value> {
    let (cpus, memory) = shape(name)?;
    let is_shared = SHARED.iter().any(|(shared, ..)| *shared == name);
    Some(json!({
        "description": format!("{cpus} vCPUs, {} GB RAM", f64::from(memory) / 1024.0),
        "architecture": architecture(name),
        "guestCpus": cpus,
        "memoryMb": memory,
        "imageSpaceGb": 0,
        "isSharedCpu": is_shared,
        "maximumPersistentDisks": if is_shared { 16 } else { 128 },
        "maximumPersistentDisksSizeGb": if is_shared { "3072" } else { "263168" },
    }))
}
