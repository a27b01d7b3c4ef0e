//! The provider contract from end to end, against a fake provider that speaks protocol 6.
//! The `parity` feature also holds Terraform to the expectations of `contract`.

mod contract;
mod failures;
#[cfg(feature = "parity")]
mod official;

use std::path::PathBuf;

use serde_json::Value;

use crate::sandbox::{Command, Output, Sandbox, TERRANE};

terrane_plugin::host_fake_provider!();

const REQUIRED: &str = r#"terraform {
  required_providers {
    fake = { source = "example.com/test/fake" }
  }
}"#;

/// An initialised folder that has the fake provider.
struct Folder {
    sandbox: Sandbox,
    cli_config: PathBuf,
}

impl Folder {
    fn new(config: &str) -> Self {
        Self::with_binary(TERRANE, config)
    }

    fn with_binary(binary: &str, config: &str) -> Self {
        let sandbox = Sandbox::with_binary(binary);
        let (root, os) = (sandbox.root(), std::env::consts::OS.replace("macos", "darwin"));
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
        let package = root.join(format!("mirror/example.com/test/fake/1.0.0/{os}_{arch}"));
        terrane_plugin::fake::install(&package, "plain", &root.join("journal"));
        let mirror = format!("filesystem_mirror {{ path = {:?} }}", root.join("mirror"));
        sandbox.write("cli.tfrc", format!("provider_installation {{\n{mirror}\n}}\n"));
        sandbox.write("required.tf", REQUIRED);
        sandbox.write("main.tf", config);
        let folder = Self { cli_config: root.join("cli.tfrc"), sandbox };
        folder.succeeds("init");
        folder
    }

    fn command(&self, arguments: &str) -> Command {
        self.sandbox.write("journal", "");
        self.sandbox.command(arguments.split(' ')).env("TF_CLI_CONFIG_FILE", &self.cli_config)
    }

    #[track_caller]
    fn succeeds(&self, arguments: &str) -> Output {
        let output = self.command(arguments).run();
        assert_eq!(output.code, 0, "{arguments}: {}", output.stderr);
        output
    }

    #[track_caller]
    fn fails(&self, arguments: &str, complaint: &str) -> Output {
        let output = self.command(&format!("{arguments} -no-color")).run();
        assert!(output.code == 1 && output.stderr.contains(complaint), "{arguments}: {output:?}");
        output
    }

    #[track_caller]
    fn apply(&self) -> Output {
        self.succeeds("apply -auto-approve")
    }

    /// Saves a plan as `p`, and gives its changes.
    #[track_caller]
    fn plan(&self) -> Value {
        self.succeeds("plan -out=p");
        let journal = self.sandbox.read("journal").unwrap();
        let plan: Value = serde_json::from_str(&self.succeeds("show -json p").stdout).unwrap();
        self.sandbox.write("journal", journal);
        plan["resource_changes"].clone()
    }

    /// The last command's calls that start with one of these words.
    fn calls(&self, words: &str) -> Vec<String> {
        let journal = self.sandbox.read("journal").unwrap();
        let is_wanted =
            |line: &&str| words.split(' ').any(|word| line.split(' ').next() == Some(word));
        journal.lines().filter(is_wanted).map(String::from).collect()
    }

    fn state(&self) -> Value {
        serde_json::from_str(&self.sandbox.read("terraform.tfstate").unwrap()).unwrap()
    }

    /// The first object of the first resource in the state.
    fn object(&self) -> Value {
        self.state()["resources"][0]["instances"][0].clone()
    }
}
