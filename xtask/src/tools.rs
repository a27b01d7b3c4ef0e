//! The real Terraform, OpenTofu, providers and gcloud, installed once into the user's cache folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;

const PROGRAMS: [&str; 2] = ["terraform=1.15.5", "opentofu=1.11.5"];
const PROVIDERS: [&str; 10] = [
    "cloudinit=2.4.0",
    "external=2.4.0",
    "google=7.33.0",
    "kubernetes=3.1.0",
    "local=2.9.0",
    "null=3.3.0",
    "random=3.9.0",
    "template=2.2.0",
    "time=0.14.0",
    "tls=4.3.0",
];

const WITHOUT_INIT: &str = "overrides.tfrc";

pub struct Tools(PathBuf);

impl Tools {
    pub fn install() -> Result<Self> {
        let providers = PROVIDERS.map(|provider| format!("terraform-provider-{provider}"));
        let packages = [&PROGRAMS.map(String::from)[..], &providers].concat();
        conda("reference", &packages, |dir| {
            // OpenTofu looks for the same providers under its own host name.
            let mirror = dir.join("plugins");
            run(Command::new("cp")
                .arg("-Rl")
                .args(["registry.terraform.io", "registry.opentofu.org"])
                .current_dir(&mirror))?;
            let mirror =
                format!("filesystem_mirror {{ path = {} }}", serde_json::to_string(&mirror)?);
            fs::write(dir.join("cli.tfrc"), installation(&mirror))?;
            let providers = PROVIDERS.iter().filter_map(|provider| provider.split_once('='));
            Ok(fs::write(dir.join(WITHOUT_INIT), overrides(dir, providers)?)?)
        })
        .map(Self)
    }

    /// A CLI configuration under which Terraform needs no `init`, and so does not hash the large
    /// Google provider at every command.
    pub fn config_without_init(&self) -> PathBuf {
        self.0.join(WITHOUT_INIT)
    }

    /// A command that finds these tools and their providers.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Result<Command> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = [self.0.join("bin")].into_iter().chain(env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .env("PATH", env::join_paths(path)?)
            .env("TF_CLI_CONFIG_FILE", self.0.join("cli.tfrc"))
            .env("CHECKPOINT_DISABLE", "1");
        Ok(command)
    }
}

fn installation(body: &str) -> String {
    format!("provider_installation {{\n{body}\n}}\n")
}

/// A CLI configuration that uses these providers, by name and version, from a [`conda`] folder.
pub fn overrides<'a>(
    dir: &Path,
    providers: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<String> {
    let mut lines = String::new();
    for (name, version) in providers {
        let platforms =
            dir.join("plugins/registry.terraform.io/hashicorp").join(name).join(version);
        let folder = fs::read_dir(platforms)?.next().ok_or("a provider has no build")??.path();
        lines += &format!("\"hashicorp/{name}\" = {}\n", serde_json::to_string(&folder)?);
    }
    Ok(installation(&format!("dev_overrides {{\n{lines}}}")))
}

/// Installs conda-forge's `packages` into a folder of their own, and then calls `finish` on it,
/// unless that was done before.
pub fn conda(
    name: &str,
    packages: &[String],
    finish: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let dir = cache()?.join(name);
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
        .args(packages))?;
    finish(&dir)?;
    fs::write(stamp, wanted)?;
    Ok(dir)
}

pub fn cache() -> Result<PathBuf> {
    let home = || Some(Path::new(&env::var_os("HOME")?).join(".cache"));
    let cache =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home).ok_or("HOME is not set")?;
    Ok(cache.join("terrane-parity"))
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new(".."))
}

/// Where the checks against real tools leave what they ran.
pub fn results() -> PathBuf {
    repository().join("target/parity")
}

/// Builds the debug binary, and gives its path.
pub fn build_terrane() -> Result<PathBuf> {
    // With the tests' features, so that one build of the dependencies serves both.
    let as_tested = ["--workspace", "--features", "terrane/parity", "--test", "suite"];
    run(Command::new(cargo()).args(["build", "--quiet", "--bin", "terrane"]).args(as_tested))?;
    Ok(env::current_exe()?.with_file_name("terrane"))
}

pub fn build_release() -> Result<PathBuf> {
    run(Command::new(cargo()).args(["build", "--quiet", "--release", "--bin", "terrane"]))?;
    Ok(build_dir()?.join("release/terrane"))
}

pub fn build_dir() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).unwrap_or(repository()).into())
}

pub fn cargo() -> std::ffi::OsString {
    env::var_os("CARGO").unwrap_or("cargo".into())
}

pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().map_err(|error| format!("cannot run {program}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{program} failed: {status}").into()) }
}
