//! The images that Google and its partners publish.
//!
//! Publishers add families and builds all the time. So a family is served when it starts as one of
//! the publisher's current ones does, and an image when its name carries a build number.

use serde_json::{Value, json};

use crate::names::{is_label, is_number, stable_hash};
use crate::services::compute::V1;

/// The build that is the newest of each family.
const BUILD: &str = "v20260114";
const COS_BUILD: &str = "18867-294-76";

pub struct Publisher {
    project: &'static str,
    size_gb: u32,
    /// How the names of its families may start, between spaces. Empty allows any.
    starts: &'static str,
    /// The families that a list shows.
    listed: &'static str,
}

const fn publisher(
    project: &'static str,
    size_gb: u32,
    starts: &'static str,
    listed: &'static str,
) -> Publisher {
    Publisher { project, size_gb, starts, listed }
}

static PUBLISHERS: &[Publisher] = &[
    publisher("almalinux-cloud", 20, "almalinux-", "almalinux-8 almalinux-9 almalinux-10"),
    publisher("bitnami-launchpad", 10, "", ""),
    publisher("centos-cloud", 20, "centos-stream-9 centos-stream-1", "centos-stream-9"),
    publisher("click-to-deploy-images", 10, "", ""),
    publisher("cloud-hpc-image-public", 20, "hpc-", "hpc-rocky-linux-8 hpc-rocky-linux-9"),
    publisher("confidential-space-images", 11, "confidential-space", "confidential-space"),
    publisher("confidential-vm-images", 10, "", ""),
    publisher("cos-cloud", 10, "cos-", "cos-stable cos-beta cos-dev cos-121-lts cos-arm64-stable"),
    publisher(
        "debian-cloud",
        10,
        "debian-11 debian-12 debian-13 debian-14",
        "debian-11 debian-12 debian-12-arm64 debian-13 debian-13-arm64",
    ),
    publisher("deeplearning-platform-release", 50, "", "common-cpu"),
    publisher("fedora-cloud", 10, "fedora-", ""),
    publisher("fedora-coreos-cloud", 10, "fedora-coreos-", "fedora-coreos-stable"),
    publisher("freebsd-org-cloud-dev", 22, "freebsd-", ""),
    publisher("gce-uefi-images", 10, "", ""),
    publisher("gke-node-images", 10, "", ""),
    publisher("kinvolk-public", 10, "flatcar-", "flatcar-stable"),
    publisher("ml-images", 50, "", ""),
    publisher("opensuse-cloud", 10, "opensuse-", "opensuse-leap"),
    publisher("oracle-linux-cloud", 20, "oracle-linux-", "oracle-linux-8 oracle-linux-9"),
    publisher("rhel-cloud", 20, "rhel-7-els rhel-8 rhel-9 rhel-1", "rhel-8 rhel-9 rhel-10"),
    publisher("rhel-sap-cloud", 20, "rhel-", ""),
    publisher("rocky-linux-accelerator-cloud", 20, "rocky-linux-", ""),
    publisher(
        "rocky-linux-cloud",
        20,
        "rocky-linux-8 rocky-linux-9 rocky-linux-1",
        "rocky-linux-8 rocky-linux-9 rocky-linux-9-optimized-gcp rocky-linux-10",
    ),
    publisher("schedmd-slurm-public", 50, "", ""),
    publisher("suse-byos-cloud", 10, "sle", ""),
    publisher("suse-cloud", 10, "sle", "sles-15 sles-16"),
    publisher("suse-sap-cloud", 10, "sles-", ""),
    publisher("tdx-guest-images", 10, "", ""),
    publisher("ubuntu-os-accelerator-images", 10, "ubuntu-", ""),
    publisher(
        "ubuntu-os-cloud",
        10,
        "ubuntu-2004 ubuntu-2204 ubuntu-2404 ubuntu-25 ubuntu-26 ubuntu-minimal-2",
        "ubuntu-2204-lts ubuntu-2204-lts-arm64 ubuntu-2404-lts-amd64 ubuntu-2404-lts-arm64 \
         ubuntu-minimal-2204-lts ubuntu-minimal-2404-lts-amd64",
    ),
    publisher("ubuntu-os-gke-cloud", 10, "ubuntu-", ""),
    publisher("ubuntu-os-pro-cloud", 10, "ubuntu-", "ubuntu-pro-2204-lts"),
    publisher(
        "windows-cloud",
        50,
        "windows-2016 windows-2019 windows-202",
        "windows-2019 windows-2022 windows-2022-core windows-2025",
    ),
    publisher("windows-sql-cloud", 50, "sql-", "sql-std-2022-win-2022"),
];

/// How a family starts, and how its images start instead.
static STEMS: &[(&str, &str)] = &[
    ("debian-11", "debian-11-bullseye"),
    ("debian-12", "debian-12-bookworm"),
    ("debian-13", "debian-13-trixie"),
    ("ubuntu-2004-lts", "ubuntu-2004-focal"),
    ("ubuntu-2204-lts", "ubuntu-2204-jammy"),
    ("ubuntu-2404-lts", "ubuntu-2404-noble"),
    ("windows-2019", "windows-server-2019-dc"),
    ("windows-2022", "windows-server-2022-dc"),
    ("windows-2025", "windows-server-2025-dc"),
];

impl Publisher {
    pub fn of(project: &str) -> Option<&'static Self> {
        PUBLISHERS.iter().find(|publisher| publisher.project == project)
    }

    /// The newest image of a family.
    pub fn newest(&self, family: &str) -> Option<Value> {
        if !self.starts.split(' ').any(|start| family.starts_with(start)) || has_build(family) {
            return None;
        }
        let stem = STEMS.iter().find_map(|(of, stem)| swap_start(family, of, stem));
        let build = if self.project == "cos-cloud" { COS_BUILD } else { BUILD };
        self.image(&format!("{}-{build}", stem.as_deref().unwrap_or(family)))
    }

    pub fn image(&self, name: &str) -> Option<Value> {
        if !is_label(name) || !has_build(name) {
            return None;
        }
        let stem =
            name.split('-').take_while(|part| !has_build(part)).collect::<Vec<_>>().join("-");
        let family = STEMS.iter().find_map(|(family, of)| swap_start(&stem, of, family));
        let family = family.unwrap_or(stem);
        let root = format!("{V1}projects/{}/global", self.project);
        let is_arm = name.contains("arm64") || name.contains("aarch64");
        let mut features = vec!["UEFI_COMPATIBLE", "VIRTIO_SCSI_MULTIQUEUE", "GVNIC"];
        features.extend(self.project.starts_with("windows").then_some("WINDOWS"));
        features.extend((!is_arm).then_some("SEV_CAPABLE"));
        Some(json!({
            "kind": "compute#image",
            "id": (stable_hash(name) >> 1).to_string(),
            "creationTimestamp": "2026-01-14T00:00:00.000-08:00",
            "name": name,
            "family": family,
            "status": "READY",
            "sourceType": "RAW",
            "architecture": if is_arm { "ARM64" } else { "X86_64" },
            "diskSizeGb": self.size_gb.to_string(),
            "guestOsFeatures": features.iter().map(|f| json!({"type": f})).collect::<Value>(),
            "licenses": [format!("{root}/licenses/{family}")],
            "labelFingerprint": "42WmSpB8rSM=",
            "storageLocations": ["asia", "eu", "us"],
            "selfLink": format!("{root}/images/{name}"),
        }))
    }

    /// In order of name.
    pub fn list(&self) -> Vec<Value> {
        let mut images: Vec<_> =
            self.listed.split_whitespace().filter_map(|family| self.newest(family)).collect();
        images.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
        images
    }
}

fn swap_start(name: &str, start: &str, with: &str) -> Option<String> {
    Some(format!("{with}{}", name.strip_prefix(start)?))
}

/// Versions and years have four digits at most, and builds more.
fn has_build(name: &str) -> bool {
    name.split('-').map(|part| part.trim_start_matches('v')).any(|n| n.len() > 4 && is_number(n))
}
