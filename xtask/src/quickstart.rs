//! Takes the quickstart through its life with older releases of the official provider.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Result;
use crate::client::{Client, check_each, stdout};
use crate::lifecycle::{Exceptions, changes};
use crate::tools::{Tools, build_terrane, conda, overrides, repository, run};

const RELEASES: [(&str, &str); 3] = [("4.84", "4.84.0"), ("5.42", "5.42.0"), ("6.49", "6.49.2")];
const UPDATE: [&str; 2] = [r#"-var=web_ports=["443","80"]"#, "-var=api_key=another"];
/// The state of the run. A copy of it as first applied stays as `terraform.tfstate`.
const STATE: &str = "-state=cloud/current.tfstate";

/// What the provider itself changes after an import: its own label, and a default it never reads.
const NOT_IMPORTED: [&str; 2] = ["goog-terraform-provisioned", "secret_data_wo_version"];

/// `names` are the releases to run, such as `4.84`. Without any, all run.
pub fn test(names: &[OsString]) -> Result<()> {
    let (tools, terrane) = (Tools::install()?, build_terrane()?);
    let mut releases = Vec::new();
    for (name, version) in RELEASES {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            let package = format!("terraform-provider-google={version}");
            let dir = conda(&format!("google-{name}"), &[package], |dir| {
                Ok(fs::write(dir.join("cli.tfrc"), overrides(dir, [("google", version)])?)?)
            })?;
            releases.push((name, dir.join("cli.tfrc")));
        }
    }
    check_each("quickstart", &releases, |name, config| {
        life(&Client::new(&tools, &terrane, &format!("quickstart-{name}"))?, config)
    })
}

fn life(client: &Client, config: &Path) -> Result<Vec<String>> {
    let file = |name| client.dir.join(name);
    run(Command::new("cp")
        .arg("-R")
        .arg(repository().join("examples/quickstart/."))
        .arg(file("")))?;
    let terraform = |arguments: &[&str]| {
        stdout(client.exec()?.env("TF_CLI_CONFIG_FILE", config).arg("terraform").args(arguments))
    };
    let mut faults = Vec::new();
    let mut expect_empty = |step: &str, flags: &[&str]| -> Result<()> {
        terraform(&[&["plan", "-out=plan.out"], flags].concat())?;
        let lines = changes(&serde_json::from_slice(&terraform(&["show", "-json", "plan.out"])?)?);
        let is_fault = |line: &&String| {
            let is_excused = NOT_IMPORTED.iter().any(|name| line.contains(name));
            step != "import" || line.starts_with(' ') && !is_excused
        };
        faults.extend(lines.iter().filter(is_fault).map(|line| format!("{step}: {line}")));
        Ok(())
    };
    terraform(&["get"])?;
    terraform(&["apply", "-auto-approve", STATE])?;
    expect_empty("re-plan", &[STATE])?;

    let applied = fs::read(file("cloud/current.tfstate"))?;
    // A version's own id names the project by number, and the configuration does not.
    let ids = json!({"google_secret_manager_secret_version": "{secret}/versions/{version}"});
    let exceptions: Exceptions = serde_json::from_value(json!({"import": ids}))?;
    let blocks = exceptions.import_blocks(&serde_json::from_slice::<Value>(&applied)?);
    fs::write(file("imports.tf.json"), json!({"import": blocks}).to_string())?;
    expect_empty("import", &[])?;
    fs::remove_file(file("imports.tf.json"))?;

    terraform(&[&["apply", "-auto-approve", STATE], &UPDATE[..]].concat())?;
    expect_empty("re-plan after the update", &[&[STATE], &UPDATE[..]].concat())?;
    terraform(&["destroy", "-auto-approve", STATE])?;
    let left =
        String::from_utf8(stdout(client.terrane()?.args(["cloud", "list", "-data=cloud"]))?)?;
    let left = left.lines().filter(|line| line.rsplit('/').next().is_some_and(is_of_quickstart));
    faults.extend(left.map(|line| format!("left after destroy: {line}")));

    fs::write(file("terraform.tfstate"), applied)?;
    // The built-in provider takes over. The code is 2 if the plan is not empty.
    fs::create_dir(file(".terrane"))?;
    fs::copy(file("terraform.tfstate"), file(".terrane/terraform.tfstate"))?;
    let flags = ["-local", "-given=terraform.tfstate", "-detailed-exitcode", "-no-color"];
    stdout(client.terrane()?.arg("plan").args(flags))?;
    Ok(faults)
}

fn is_of_quickstart(id: &str) -> bool {
    id.starts_with("quickstart") && id != "quickstart-project"
}
