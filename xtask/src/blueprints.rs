//! Takes each blueprint's example through its life with Terraform and the official provider.

use std::ffi::OsString;
use std::process::Command;

use crate::Result;
use crate::client::{Client, check_each, stdout};
use crate::tools::{Tools, build_terrane, repository, run};

/// Each with the flags for the other projects that its example looks up.
const BLUEPRINTS: [(&str, &[&str]); 3] =
    [("itar-hpc", &["-project=acme-keys"]), ("turn", &[]), ("workload-identity", &[])];

/// `names` are the blueprints to run. Without any, all run.
pub fn test(names: &[OsString]) -> Result<()> {
    let (tools, terrane) = (Tools::install()?, build_terrane()?);
    let mut blueprints = BLUEPRINTS.to_vec();
    blueprints.retain(|(name, _)| names.is_empty() || names.iter().any(|wanted| wanted == name));
    check_each("blueprints", &blueprints, |name, projects| {
        let client = Client::new(&tools, &terrane, &format!("blueprint-{name}"))?;
        let source = repository().join("blueprints").join(name).join(".");
        run(Command::new("cp").arg("-R").arg(source).arg(&client.dir))?;
        let terraform = |arguments: &[&str]| {
            stdout(
                client.exec_with(projects)?.args(["terraform", "-chdir=example"]).args(arguments),
            )
        };
        terraform(&["get"])?;
        // The code of a plan that is not empty is 2.
        for step in [
            ["apply", "-auto-approve"],
            ["plan", "-detailed-exitcode"],
            ["destroy", "-auto-approve"],
        ] {
            terraform(&[&step[..], &["-no-color", "-parallelism=50"]].concat())?;
        }
        Ok(Vec::new())
    })
}
