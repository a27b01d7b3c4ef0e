//! Constant results were recorded from Terraform 1.15.5.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use crate::testing::TestScope;

#[test]
fn paths_are_worked_out_as_text() {
    TestScope::new().check(&[
        (
            r#"[basename("a/b/"), basename(""), basename("//"), basename("a/..")]"#,
            r#"["b", ".", "/", ".."]"#,
        ),
        (
            r#"[dirname("a//b/../c/d"), dirname("a"), dirname("/../a"), dirname("../../a/")]"#,
            r#"["a/c", ".", "/", "../../a"]"#,
        ),
        (r#"[abspath("/a/./b/../c//"), pathexpand("a/../~")]"#, r#"["/a/c", "a/../~"]"#),
        (r#"pathexpand("~/a/../b") == "${pathexpand("~")}/b""#, "true"),
        (r#"abspath("a/../b") == "${abspath("")}/b""#, "true"),
    ]);
    TestScope::new().check_errors(&[(r#"pathexpand("~other")"#, "your own home")]);
}

/// A scope in which `d` is a directory of these files, each holding its own name.
fn scope_with(files: &[&str]) -> (TestScope, TempDir) {
    let directory = TempDir::new().unwrap();
    for name in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, name).unwrap();
    }
    (TestScope::new().with("d", &format!("{:?}", directory.path())), directory)
}

#[test]
fn reads_files() {
    let (scope, directory) = scope_with(&["a"]);
    fs::write(directory.path().join("binary"), [0xff]).unwrap();
    scope.check(&[
        (r#"file("${d}/missing/../a")"#, r#""a""#),
        (r#"file(sensitive("${d}/a"))"#, r#"sensitive("a")"#),
        (r#"filebase64("${d}/binary")"#, r#""/w==""#),
        (r#"[fileexists("${d}/a"), fileexists("${d}/b")]"#, "[true, false]"),
        (r#"filemd5("${d}/a")"#, r#"md5("a")"#),
        (r#"filesha1("${d}/a")"#, r#"sha1("a")"#),
        (r#"filesha256("${d}/a")"#, r#"sha256("a")"#),
        (r#"filesha512("${d}/a")"#, r#"sha512("a")"#),
        (r#"filebase64sha256("${d}/a")"#, r#"base64sha256("a")"#),
        (r#"filebase64sha512("${d}/a")"#, r#"base64sha512("a")"#),
    ]);
    scope.check_errors(&[
        (r#"file("${d}/binary")"#, "not UTF-8"),
        (r#"filemd5("${d}/b")"#, "there is no file"),
        ("file(d)", "cannot be read"),
        ("fileexists(d)", "not a regular file"),
    ]);
}

#[test]
fn selects_files_by_pattern() {
    let (scope, directory) =
        scope_with(&[".h", "a.tf", "a.tf.json", "éa.md", "s/b.tf", "s/t/c.md"]);
    symlink("s/t", directory.path().join("link")).unwrap();
    symlink("nowhere", directory.path().join("s/broken")).unwrap();
    scope.check(&[
        (r#"fileset(d, "*")"#, r#"toset([".h", "a.tf", "a.tf.json", "éa.md"])"#),
        (r#"fileset(d, "s/**")"#, r#"toset(["s/b.tf", "s/t/c.md"])"#),
        (r#"fileset(d, "**/*.{tf,md}")"#, r#"toset(["a.tf", "link/c.md", "s/b.tf", "s/t/c.md"])"#),
        (r#"fileset(d, "**/**/*.tf")"#, r#"toset(["s/b.tf"])"#),
        (r#"fileset(d, "a.tf{,.json}")"#, r#"toset(["a.tf.json"])"#),
        (r#"fileset("${d}/s/", "../[^b-z].t?")"#, r#"toset(["../a.tf"])"#),
        (r#"fileset(d, "[!a]\\.tf")"#, r#"toset(["a.tf"])"#),
        (r#"length(fileset("${d}/missing", "**"))"#, "0"),
    ]);
    scope.check_errors(&[
        (r#"fileset(d, "{s/t,link}/*")"#, "unfinished"),
        (r#"fileset(d, "s/*")"#, "there is no file"),
    ]);
}

#[test]
fn refuses_links_that_multiply() {
    let (scope, directory) = scope_with(&[]);
    for name in ["a", "b"] {
        symlink(".", directory.path().join(name)).unwrap();
    }
    scope.check_errors(&[(r#"fileset(d, "**/x")"#, "more than 10000 links")]);
}
