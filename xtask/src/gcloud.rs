//! Runs the real gcloud on the embedded cloud. `parity/gcloud.txt` holds the commands.

use std::ffi::OsString;
use std::fs;

use crate::Result;
use crate::client::{Client, check_each};
use crate::tools::{Tools, build_terrane, conda, repository};

const PACKAGE: &str = "google-cloud-sdk=588.0.0";

/// `names` are those of the sections to run. Without any, all run.
pub fn test(names: &[OsString]) -> Result<()> {
    let (tools, terrane) = (Tools::install()?, build_terrane()?);
    let sdk = conda("gcloud", &[PACKAGE.into()], |_| Ok(()))?;
    let script = fs::read_to_string(repository().join("parity/gcloud.txt"))?;
    let sections = script.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'));
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    let sections: Vec<_> = sections.filter(|(name, _)| is_wanted(name)).collect();
    check_each("gcloud", &sections, |name, steps| {
        let client = Client::new(&tools, &terrane, &format!("gcloud-{name}"))?;
        let mut faults = Vec::new();
        for step in format!("\n{steps}").split("\n$ ").skip(1) {
            let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
            let output = (client.exec()?)
                .args(["sh", "-ec", &format!("PATH=\"$SDK/bin:$PATH\"; {line}")])
                .envs([("SDK", &*sdk), ("REPOSITORY", repository())])
                .env("CLOUDSDK_CORE_PROJECT", "acme-app")
                .env("CLOUDSDK_COMPUTE_REGION", "us-central1")
                .env("CLOUDSDK_COMPUTE_ZONE", "us-central1-a")
                .env("CLOUDSDK_CORE_DISABLE_PROMPTS", "1")
                .output()?;
            let [stdout, stderr] =
                [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
            let holds = match expected.trim().strip_prefix("! ") {
                Some(words) => !output.status.success() && stderr.contains(words),
                None if expected.trim().is_empty() => output.status.success(),
                None => {
                    output.status.success()
                        && stdout.split_whitespace().eq(expected.split_whitespace())
                }
            };
            let said = stderr.split_once('\n').unwrap_or_default().1;
            faults.extend((!holds).then(|| format!("$ {line}\n{stdout}{said}")));
        }
        Ok(faults)
    })
}
