//! Fetches a module's package: from git, an archive, a page that points to one, or a folder.

use std::fs;
use std::path::{Path, PathBuf};

use reqwest::Url;

use super::git;
use super::source::{Remote, Source, take_parameter};
use crate::Result;
use crate::archive::{self, Format};
use crate::digest::Digests;
use crate::disk::{self, Stage, cannot};
use crate::http::{Access, Document, Http, shown};

const MAX_POINTERS: usize = 10;
/// By the end of the name, longer ones first. Those without a format are known but not supported.
const ARCHIVES: &[(&str, Option<Format>)] = &[
    ("zip", Some(Format::Zip)),
    ("tar.gz", Some(Format::TarGzip)),
    ("tgz", Some(Format::TarGzip)),
    ("tar", Some(Format::Tar)),
    ("tar.bz2", None),
    ("tar.tbz2", None),
    ("tbz2", None),
    ("tar.xz", None),
    ("txz", None),
];

/// Makes the stage's package.
pub fn fetch(http: &Http, remote: &Remote, stage: &Stage) -> Result<()> {
    follow(http, remote, stage, MAX_POINTERS)
}

fn follow(http: &Http, remote: &Remote, stage: &Stage, pointers_left: usize) -> Result<()> {
    let mut url =
        Url::parse(&remote.url).map_err(|error| format!("The URL is malformed: {error}."))?;
    let getter = remote.getter.clone().unwrap_or_else(|| url.scheme().to_owned());
    match (&*getter, url.scheme()) {
        ("git", _) => return git::clone(url, stage),
        ("http" | "https", "http" | "https") | ("file", "file") => {}
        _ => {
            return Err(format!(
                "Terrane cannot fetch modules with the {getter:?} getter. It takes them from registries, git, HTTP and folders."
            ));
        }
    }
    let checksum = take_parameter(&mut url, "checksum");
    let format = archive_format(&mut url)?;
    let on_disk = (getter == "file").then(|| url.to_file_path()).transpose();
    match (format, on_disk.map_err(|()| "A file: URL must hold an absolute path.")?) {
        (Some(format), Some(file)) => unpack(&file, format, checksum, stage),
        (Some(format), None) => {
            http.download(&url, &stage.download())?;
            unpack(&stage.download(), format, checksum, stage)
        }
        (None, _) if checksum.is_some() => Err("Only an archive can have a checksum.".to_owned()),
        (None, Some(dir)) if dir.is_dir() => stage.link(&dir),
        (None, Some(dir)) => Err(format!("{} is not a folder.", dir.display())),
        (None, None) if pointers_left == 0 => {
            Err(format!("Over {MAX_POINTERS} pages point to each other."))
        }
        (None, None) => {
            url.query_pairs_mut().append_pair("terraform-get", "1");
            let Source { package: next, subdir } = pointer(&http.get(&url, Access::Anonymous)?)?;
            let Some(subdir) = subdir else { return follow(http, &next, stage, pointers_left - 1) };
            let whole = Stage::inside(&stage.package().with_file_name("whole"))?;
            follow(http, &next, &whole, pointers_left - 1)?;
            disk::copy_tree(
                &whole.package().join(find_subdir(&whole.package(), &subdir)?),
                &stage.package(),
            )
        }
    }
}

fn archive_format(url: &mut Url) -> Result<Option<Format>> {
    let by_name = || {
        ARCHIVES.iter().map(|(end, _)| *end).find(|end| url.path().ends_with(&format!(".{end}")))
    };
    let by_name = by_name().map(String::from);
    let Some(kind) = take_parameter(url, "archive").or(by_name).filter(|kind| kind != "false")
    else {
        return Ok(None);
    };
    let format = ARCHIVES.iter().find(|(end, _)| *end == kind).and_then(|(_, format)| *format);
    format
        .map(Some)
        .ok_or_else(|| format!("Terrane cannot unpack {kind:?} archives. Use zip, tar or tar.gz."))
}

fn unpack(file: &Path, format: Format, checksum: Option<String>, stage: &Stage) -> Result<()> {
    if let Some(checksum) = checksum {
        let expected = checksum.strip_prefix("sha256:").unwrap_or(&checksum);
        if expected.len() != 64 || expected.contains(':') {
            return Err("Terrane checks only checksums of the form sha256:HEX.".to_owned());
        }
        let actual = Digests::default().of_file(file)?;
        if !actual.eq_ignore_ascii_case(expected) {
            return Err(format!("The archive's checksum is {actual}, not {expected}."));
        }
    }
    archive::unpack(file, format, &stage.package()).map(drop)
}

/// Reads a page's `X-Terraform-Get` header, or its `<meta name="terraform-get">` element.
fn pointer(page: &Document) -> Result<Source<Remote>> {
    let html = String::from_utf8_lossy(&page.body);
    let attribute = |tag: &str, name: &str| {
        let value = &tag[tag.to_ascii_lowercase().find(&format!("{name}="))? + name.len() + 1..];
        let quote = value.chars().next().filter(|c| "\"'".contains(*c))?;
        Some(value.split(quote).nth(1)?.replace("&amp;", "&"))
    };
    let location = page.header("x-terraform-get").map(String::from).or_else(|| {
        let mut tags = html.split('<').filter_map(|tag| tag.split('>').next());
        attribute(
            tags.find(|tag| attribute(tag, "name").as_deref() == Some("terraform-get"))?,
            "content",
        )
    });
    let missing =
        || format!("{} is not an archive, and has no X-Terraform-Get header.", shown(&page.url));
    pointed_to(page, &location.ok_or_else(missing)?)
}

/// The package that a server names. It may not name a folder or an archive of this machine.
pub fn pointed_to(answer: &Document, location: &str) -> Result<Source<Remote>> {
    let source = match ["/", "./", "../"].iter().any(|start| location.starts_with(start)) {
        true => Source::parse_remote(answer.link(location)?.as_str())?,
        false => Source::parse_remote(location)?,
    };
    let Remote { getter, url } = &source.package;
    if getter.as_deref() != Some("git") && Url::parse(url).is_ok_and(|url| url.scheme() == "file") {
        return Err(format!("{} points to a file of this machine.", shown(&answer.url)));
    }
    Ok(source)
}

/// The folder that a subdirectory names in a package. A part with a `*` must match one name.
pub fn find_subdir(package: &Path, subdir: &Path) -> Result<PathBuf> {
    let absent = || format!("The package has no folder {subdir:?}, or several that match.");
    let mut found = PathBuf::new();
    for part in subdir {
        let Some((start, end)) = part.to_str().and_then(|part| part.split_once('*')) else {
            found.push(part);
            continue;
        };
        let mut names = disk::names_in(&package.join(&found))?;
        names.retain(|name| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)));
        let [name] = &names[..] else { return Err(absent()) };
        found.push(name);
    }
    let real = fs::canonicalize(package.join(&found))
        .ok()
        .filter(|real| real.is_dir())
        .ok_or_else(absent)?;
    if !real.starts_with(fs::canonicalize(package).map_err(cannot("read", package))?) {
        return Err(format!("The folder {subdir:?} is a link that leads outside the package."));
    }
    Ok(found)
}
