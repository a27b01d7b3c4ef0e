//! `init`, `get` and `providers`, against a registry on loopback.

mod mirrors;
mod modules;
#[cfg(feature = "parity")]
mod parity;
mod providers;
mod registry;
mod server;

use std::fs;
use std::path::{Path, PathBuf};

use terrane_install::providers::{LOCK_FILE, Platform};

use self::registry::Registry;
use crate::sandbox::{Command, Output, Sandbox};

/// A root module and its registry. In any text, `HOST` stands for the registry's host and
/// `PLATFORM` for this machine's.
struct Project {
    sandbox: Sandbox,
    /// Holds the CLI configuration and the trusted certificate.
    aside: Sandbox,
    registry: Registry,
}

impl Project {
    fn new() -> Project {
        let project =
            Project { sandbox: Sandbox::new(), aside: Sandbox::new(), registry: Registry::start() };
        project.aside.write("authority.pem", &server::TLS.0);
        project.configure("");
        project
    }

    /// One that needs `acme/widget`, of which 1.0.0 is published.
    fn with_widget() -> Project {
        let mut project = Project::new();
        project.registry.provider("widget", "1.0.0");
        project.require("widget", "~> 1.0");
        project
    }

    fn expand(&self, text: &str) -> String {
        text.replace("HOST", &self.registry.host)
            .replace("PLATFORM", &Platform::current().to_string())
    }

    fn configure(&self, text: &str) {
        self.aside.write("cli.tfrc", self.expand(text));
    }

    fn write(&self, name: &str, text: &str) {
        self.sandbox.write(&self.expand(name), self.expand(text));
    }

    fn require(&self, name: &str, constraints: &str) {
        let entry =
            format!("{name} = {{ source = \"HOST/acme/{name}\", version = \"{constraints}\" }}");
        self.write(
            "providers.tf",
            &format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n"),
        );
    }

    fn path(&self, name: &str) -> PathBuf {
        self.sandbox.root().join(self.expand(name))
    }

    fn read(&self, name: &str) -> String {
        self.sandbox.read(&self.expand(name)).unwrap_or_else(|| panic!("there is no {name}"))
    }

    fn locks(&self) -> String {
        self.read(LOCK_FILE)
    }

    /// As in a fresh checkout.
    fn forget_installation(&self) {
        fs::remove_dir_all(self.path(".terraform")).unwrap();
    }

    /// Runs the binary of `tool` in this project's folder.
    fn command_of(&self, tool: &Sandbox, line: &str) -> Command {
        let chdir = format!("-chdir={}", self.sandbox.root().display());
        let words = [chdir]
            .into_iter()
            .chain(self.expand(line).split(' ').map(String::from).collect::<Vec<_>>());
        (tool.command(words))
            .env("TF_CLI_CONFIG_FILE", self.aside.root().join("cli.tfrc"))
            .env("SSL_CERT_FILE", self.aside.root().join("authority.pem"))
            .env("SSL_CERT_DIR", self.aside.root())
            .env("NO_PROXY", "127.0.0.1")
    }

    fn command(&self, line: &str) -> Command {
        self.command_of(&self.sandbox, line)
    }

    #[track_caller]
    fn passes(&self, line: &str) -> String {
        passed(self.command(line).run())
    }

    #[track_caller]
    fn fails(&self, line: &str, expected: &str) {
        let output = self.command(line).run();
        let words = output.stderr.split_whitespace().filter(|word| !word.contains('│'));
        let said = words.collect::<Vec<_>>().join(" ");
        assert!(
            output.code == 1 && said.contains(&self.expand(expected)),
            "{line}: no {expected:?} in {output:#?}"
        );
    }
}

#[track_caller]
fn passed(output: Output) -> String {
    assert_eq!(output.code, 0, "{}{}", output.stdout, output.stderr);
    output.stdout
}

/// The files and links below a folder, in order, without git's own.
fn files_in(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    let inside = |path: PathBuf| {
        if path.is_dir() && !path.is_symlink() { files_in(&path) } else { vec![path] }
    };
    let mut files: Vec<_> =
        entries.filter(|path| !path.ends_with(".git")).flat_map(inside).collect();
    files.sort();
    files
}
