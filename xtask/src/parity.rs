//! Runs the tests that need the real Terraform, OpenTofu and providers, and installs those first.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;

const TOOLS: [&str; 2] = ["terraform=1.15.5", "opentofu=1.11.5"];
const PROVIDERS: [&str; 9] = [
    "cloudinit=2.4.0",
    "external=2.4.0",
    "google=7.33.0",
    "local=2.9.0",
    "null=3.3.0",
    "random=3.9.0",
    "template=2.2.0",
    "time=0.14.0",
    "tls=4.3.0",
];

/// `filters` go to the test binary.
pub fn test(filters: &[std::ffi::OsString]) -> Result<()> {
    let dir = install()?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([dir.join("bin")].into_iter().chain(env::split_paths(&inherited)))?;
    run(Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["test", "--workspace", "--features", "terrane/parity", "--test", "suite", "--"])
        .args(filters)
        .env("PATH", path)
        .env("TF_CLI_CONFIG_FILE", dir.join("cli.tfrc")))
}

/// Installs once per set of versions, into the user's cache folder.
fn install() -> Result<PathBuf> {
    let home = || Some(Path::new(&env::var_os("HOME")?).join(".cache"));
    let cache =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home).ok_or("HOME is not set")?;
    let dir = cache.join("terrane-parity");
    let providers = PROVIDERS.map(|provider| format!("terraform-provider-{provider}"));
    let packages = [&TOOLS.map(String::from)[..], &providers].concat();
    let (stamp, wanted) = (dir.join("installed"), packages.join("\n"));
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(dir);
    }
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    run(Command::new("micromamba")
        .args(["create", "-y", "-q", "-c", "conda-forge", "-p"])
        .arg(&dir)
        .args(&packages))?;
    // OpenTofu looks for the same providers under its own host name.
    let mirror = dir.join("plugins");
    run(Command::new("cp")
        .arg("-Rl")
        .args(["registry.terraform.io", "registry.opentofu.org"])
        .current_dir(&mirror))?;
    let path = serde_json::to_string(&mirror)?;
    fs::write(
        dir.join("cli.tfrc"),
        format!("provider_installation {{\n  filesystem_mirror {{\n    path = {path}\n  }}\n}}\n"),
    )?;
    fs::write(stamp, wanted)?;
    Ok(dir)
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().map_err(|error| format!("cannot run {program}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{program} failed: {status}").into()) }
}
