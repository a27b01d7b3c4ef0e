//! Installs Terrane as users do, from a git URL and from its packages, and rehearses with each binary.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Result;
use crate::tools::{build_dir, cargo, repository, run};

pub fn test() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (git, packaged) = (scratch.path().join("git"), scratch.path().join("packaged"));
    let url = format!("file://{}", repository().canonicalize()?.display());
    run(install(&git)?.args(["--git", &url, "terrane"]))?;
    rehearse(&git)?;
    println!("install-check git ... ok");

    let mut command = install(&packaged)?;
    for package in unpacked(&packaged)? {
        // The packages need each other from a registry that does not have them yet.
        let path = packaged.join(format!("{package}-{}", env!("CARGO_PKG_VERSION")));
        match package.as_str() {
            "terrane" => command.arg("--path").arg(path),
            _ => command.arg(format!(
                "--config=patch.crates-io.{package}.path={}",
                serde_json::to_string(&path)?
            )),
        };
    }
    run(&mut command)?;
    rehearse(&packaged)?;
    println!("install-check packages ... ok");
    Ok(())
}

/// Unoptimised, since what is tried is whether the sources are whole.
fn install(root: &Path) -> Result<Command> {
    fs::create_dir_all(root)?;
    let mut command = Command::new(cargo());
    command.args(["install", "--quiet", "--locked", "--debug", "--root", "."]).current_dir(root);
    command
        .arg("--target-dir")
        .arg(build_dir()?.join("install"))
        .env("CARGO_PROFILE_DEV_DEBUG", "0");
    Ok(command)
}

/// Packages the workspace, unpacks it in `dir`, and gives the names of its packages.
fn unpacked(dir: &Path) -> Result<Vec<String>> {
    let mut package = Command::new(cargo());
    package.args(["package", "--quiet", "--workspace", "--exclude", "xtask", "--no-verify"]);
    run(package.arg("--target-dir").arg(dir).current_dir(repository()))?;
    let (suffix, mut names) = (format!("-{}.crate", env!("CARGO_PKG_VERSION")), Vec::new());
    for entry in fs::read_dir(dir.join("package"))? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(&suffix) {
            run(Command::new("tar").arg("xzf").arg(entry.path()).current_dir(dir))?;
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

/// With an empty environment, in a copy of the examples outside the checkout.
fn rehearse(root: &Path) -> Result<()> {
    run(Command::new("cp").arg("-R").arg(repository().join("examples")).arg(root))?;
    for (example, line, code) in [
        ("quickstart", "apply -local -auto-approve", 0),
        ("quickstart", "plan -local -detailed-exitcode", 0),
        ("quickstart", "destroy -local -auto-approve", 0),
        ("image-pull", "check -html=report.html", 2),
    ] {
        let mut terrane = Command::new(root.join("bin/terrane"));
        terrane.env_clear().current_dir(root.join("examples").join(example));
        let status = terrane.args(line.split(' ')).stdout(Stdio::null()).status()?;
        if status.code() != Some(code) {
            return Err(format!("in {example}, terrane {line} ended with {status}").into());
        }
    }
    Ok(())
}
