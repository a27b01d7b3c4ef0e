//! The many ways in which a configuration may name an image.

use terrane_value::Value;

use super::COMPUTE;
use crate::error::{Error, Result, found};
use crate::names::{escape_path, without_host};
use crate::runtime::Context;

/// A word in an image's name, and the public project in which it is sought. The first match counts.
static PUBLISHERS: &[(&str, &str)] = &[
    ("centos", "centos-cloud"),
    ("fedora-coreos", "fedora-coreos-cloud"),
    ("coreos", "coreos-cloud"),
    ("debian", "debian-cloud"),
    ("opensuse", "opensuse-cloud"),
    ("rhel", "rhel-cloud"),
    ("rocky-linux", "rocky-linux-cloud"),
    ("sles", "suse-cloud"),
    ("ubuntu", "ubuntu-os-cloud"),
    ("windows-sql", "windows-sql-cloud"),
    ("windows", "windows-cloud"),
];

/// What a name says. It may leave open the project, and whether it means a family.
struct Named<'a> {
    project: Option<&'a str>,
    is_family: Option<bool>,
    name: &'a str,
}

fn parse(given: &str) -> Option<Named<'_>> {
    let parts: Vec<_> = without_host(given).split('/').collect();
    let (project, is_family, name) = match parts[..] {
        ["projects", project, "global", "images", name] => (Some(project), Some(false), name),
        ["projects", project, "global", "images", "family", name] => {
            (Some(project), Some(true), name)
        }
        ["global", "images", name] => (None, Some(false), name),
        ["global", "images", "family", name] | ["family", name] => (None, Some(true), name),
        [project, name] => (Some(project), None, name),
        [name] => (None, None, name),
        _ => return None,
    };
    Some(Named { project, is_family, name })
}

/// The name of the image or family that `given` means. Google is asked only where that is open.
pub fn resolve(context: &Context, project: &str, given: &str) -> Result<String> {
    let absent = || Error::absent(format!("Could not find image or family {given}."));
    let named = parse(given).ok_or_else(absent)?;
    let public = PUBLISHERS.iter().find(|(word, _)| given.contains(word)).map(|(_, at)| *at);
    let public = public.filter(|_| named.project.is_none() && !given.starts_with("global/"));
    let mut candidates = Vec::new();
    for is_family in [false, true].into_iter().filter(|is| named.is_family != Some(!is)) {
        let family = if is_family { "family/" } else { "" };
        for project in [named.project.unwrap_or(project)].into_iter().chain(public) {
            candidates.push(format!("projects/{project}/global/images/{family}{}", named.name));
        }
    }
    if candidates.len() == 1 {
        return Ok(candidates.remove(0));
    }
    for candidate in candidates {
        if found(context.client.get(&COMPUTE.url(&escape_path(&candidate)?)))?.is_some() {
            return Ok(candidate);
        }
    }
    Err(absent())
}

fn both<'a>(prior: &'a Value, new: &'a Value) -> Option<(Named<'a>, Named<'a>)> {
    let (prior, new) = (parse(prior.as_str()?)?, parse(new.as_str()?)?);
    let alias = |project| PUBLISHERS.iter().find(|(word, _)| *word == project).map(|(_, at)| *at);
    let fits = new.project.is_none_or(|given| prior.project == Some(alias(given).unwrap_or(given)));
    fits.then_some((prior, new))
}

/// Whether the new name may mean the image or family that the prior one does.
pub fn same_source(prior: &Value, new: &Value) -> bool {
    both(prior, new).is_some_and(|(prior, new)| {
        prior.name == new.name && (new.is_family.is_none() || new.is_family == prior.is_family)
    })
}

/// Whether the image of which a disk was made is the one named, or is of the family named.
pub fn same_image(prior: &Value, new: &Value) -> bool {
    both(prior, new).is_some_and(|(prior, new)| {
        new.is_family != Some(true) && prior.name == new.name
            || new.is_family != Some(false) && is_of_family(prior.name, new.name)
    })
}

/// An image does not say its family here, so the publishers' habits of naming decide.
fn is_of_family(image: &str, family: &str) -> bool {
    let architecture = |name: &str| ["-arm64", "-amd64"].into_iter().find(|end| name.contains(end));
    let stem = family.trim_end_matches("-arm64").trim_end_matches("-amd64");
    if image.contains(stem) {
        return architecture(image) == architecture(family);
    }
    let words: Vec<_> = image.split('-').collect();
    let lts = |start: String| format!("{start}-lts{}", architecture(image).unwrap_or_default());
    match words[..] {
        ["ubuntu", "minimal", version, ..] => family == lts(format!("ubuntu-minimal-{version}")),
        ["ubuntu", version, ..] => family == lts(format!("ubuntu-{version}")),
        ["cos", version, ..] => family == format!("cos-{version}-lts"),
        ["fedora", "coreos", ..] => family.starts_with("fedora-"),
        ["sles", ..] => family.starts_with("sles-") && image.ends_with("-x86-64"),
        ["sql", ..] => {
            let words: Vec<_> = words.iter().copied().filter(|word| *word != "server").collect();
            let ["sql", version, edition, "windows", ref system @ .., "dc", _] = words[..] else {
                return false;
            };
            let edition = match edition {
                "standard" => "std",
                "enterprise" => "ent",
                "express" => "exp",
                other => other,
            };
            family == format!("sql-{edition}-{version}-win-{}", system.join("-"))
        }
        _ => image.replacen("-dc-", "-", 1).contains(&family.replacen(
            "windows-",
            "windows-server-",
            1,
        )),
    }
}
