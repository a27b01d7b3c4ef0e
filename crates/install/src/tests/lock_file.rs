use tempfile::TempDir;

use crate::providers::{LOCK_FILE, Locks};

fn read(text: &str) -> Result<Locks, String> {
    let root = TempDir::new().unwrap();
    std::fs::write(root.path().join(LOCK_FILE), text).unwrap();
    Locks::read(root.path()).map_err(|error| error.detail.clone())
}

#[test]
fn the_layout_is_terraforms() {
    let text = r#"# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "example.com/a/one" {
  version     = "3.3.0"
  constraints = ">= 3.0.0, ~> 3.1"
  hashes = [
    "h1:i6oZOXatQdMCqCJMYVQ/OZSPiiJ7vCYB9PF/BIEeXK8=",
    "zh:00",
  ]
}

provider "example.com/a/two" {
  version = "1.0.0-beta"
}
"#;
    assert_eq!(read(text).unwrap().to_string(), text);
}

#[test]
fn a_damaged_file_is_refused_with_its_line() {
    let entry = |body: &str| format!("provider \"example.com/a/b\" {{\n{body}\n}}\n");
    for (text, expected) in [
        ("<<<<<<< HEAD\n".to_owned(), ":1"),
        (entry(""), "\"version\""),
        (entry("version = \"one\""), ":2"),
        (entry("version = var.v"), "literal string"),
        (entry("version = \"1.0.0\"\nhashes = []"), "one or more checksums"),
        (entry("version = \"1.0.0\"").repeat(2), "locked twice"),
        (entry("version = \"1.0.0\"").replace("example.com/", ""), "written in full"),
    ] {
        let error = read(&text).unwrap_err();
        assert!(error.contains(expected), "{text}: {error}");
    }
}
