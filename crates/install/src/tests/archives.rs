use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;

use flate2::write::GzEncoder;
use tar::EntryType;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use crate::archive::{Format, unpack};
use crate::disk::names_in;

#[derive(Clone, Copy)]
enum Entry<'a> {
    File(&'a str, &'a [u8]),
    Link(&'a str, &'a str),
    Other(EntryType, &'a str, &'a str),
}
use Entry::{File, Link, Other};

fn zip(entries: &[Entry]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().unix_permissions(0o4777).compression_level(Some(1));
    for entry in entries {
        match *entry {
            File(name, content) => {
                zip.start_file(name, options).unwrap();
                zip.write_all(content).unwrap();
            }
            Link(name, target) => {
                zip.add_symlink(name, target, SimpleFileOptions::default()).unwrap()
            }
            Other(..) => unreachable!("only tar has such entries"),
        }
    }
    zip.finish().unwrap().into_inner()
}

fn tar_gzip(entries: &[Entry]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for entry in entries {
        let (kind, name, target, content) = match *entry {
            File(name, content) => (EntryType::Regular, name, "", content),
            Link(name, target) => (EntryType::Symlink, name, target, &[][..]),
            Other(kind, name, target) => (kind, name, target, &[][..]),
        };
        // The setters refuse the very names that are under test.
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(0o4777);
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, content).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

/// Unpacks into `out`, and makes sure that nothing has appeared beside it.
fn run(format: Format, entries: &[Entry]) -> (TempDir, crate::Result<Vec<String>>) {
    let top = TempDir::new().unwrap();
    let bytes = if format == Format::Zip { zip(entries) } else { tar_gzip(entries) };
    fs::write(top.path().join("archive"), bytes).unwrap();
    let result = unpack(&top.path().join("archive"), format, &top.path().join("out"));
    assert_eq!(names_in(top.path()).unwrap(), ["archive", "out"]);
    (top, result)
}

#[test]
fn files_and_inner_links_are_kept_without_special_permissions() {
    for format in [Format::Zip, Format::TarGzip] {
        let (top, result) =
            run(format, &[Link("b/c/link", "../../a/file"), File("./a/file", b"text")]);
        result.unwrap();
        let link = top.path().join("out/b/c/link");
        assert_eq!(fs::read(&link).unwrap(), b"text");
        assert_eq!(link.metadata().unwrap().permissions().mode() & 0o7122, 0o100);
    }
}

#[test]
fn nothing_lies_or_leads_outside() {
    let scratch = TempDir::new().unwrap();
    let absolute = scratch.path().join("file").display().to_string();
    let cases: &[(&[Entry], &str)] = &[
        (&[File("../file", b"")], "outside its folder"),
        (&[File("a/../../file", b"")], "outside its folder"),
        (&[File(&absolute, b"")], "outside its folder"),
        (&[Link("link", "..")], "leads outside"),
        (&[Link("a/link", "../../file")], "leads outside"),
        (&[Link("link", &absolute)], "leads outside"),
        (&[Link("a/up", ".."), Link("link", "a/up/..")], "leads outside"),
        (&[Link("a/up", ".."), Link("a/up/link", "../..")], "the link \"a/up\""),
        (&[Link("link", "."), File("link/file", b"")], "the link \"link\""),
    ];
    for format in [Format::Zip, Format::TarGzip] {
        for (entries, expected) in cases {
            let error = run(format, entries).1.unwrap_err();
            assert!(error.contains(expected), "{format:?}: {error}");
        }
    }
    assert!(names_in(scratch.path()).unwrap().is_empty());
}

#[test]
fn a_hard_link_is_a_copy_and_a_device_is_refused() {
    let (top, result) =
        run(Format::TarGzip, &[File("a", b"text"), Other(EntryType::Link, "b", "a")]);
    result.unwrap();
    assert_eq!(fs::read(top.path().join("out/b")).unwrap(), b"text");
    let refusal = |entry| run(Format::TarGzip, &[entry]).1.unwrap_err();
    assert!(refusal(Other(EntryType::Link, "b", "../archive")).contains("leads outside"));
    assert!(refusal(Other(EntryType::Fifo, "b", "")).contains("not a file"));
}

#[test]
fn an_archive_that_swells_is_refused() {
    let megabyte = vec![0; 1 << 20];
    let names: Vec<_> = (0..64).map(|number| number.to_string()).collect();
    let copies = names.iter().map(|name| Other(EntryType::Link, name, "zeros"));
    let entries: Vec<_> = [File("zeros", &megabyte)].into_iter().chain(copies).collect();
    let error = run(Format::TarGzip, &entries).1.unwrap_err();
    assert!(error.contains("expands to over"), "{error}");
}
