//! Every kind of finding.

use crate::Rule;
use crate::Severity::{Error, Warning};

macro_rules! rules {
    ($($name:ident $severity:ident $id:literal $title:literal;)*) => {
        $(pub static $name: Rule = Rule { id: $id, severity: $severity, title: $title };)*
        pub static ALL: &[&Rule] = &[$(&$name),*];
    };
}

rules! {
    APPLY_FAILS Error "apply-fails" "The apply fails";
    CAN_BECOME_OWNER Warning "can-become-owner" "An account can make itself an owner";
    CANNOT_PULL Error "cannot-pull" "Nodes cannot pull images";
    DESTROY_REFUSED Warning "destroy-refused" "Google would refuse to destroy this";
    DESTROYS_DATA Warning "destroys-data" "The change destroys data";
    EXPECTATION Error "expectation" "An expectation does not hold";
    GRANT_LOST Error "grant-lost" "A grant is lost as a side effect";
    GRANTS_FIGHT Error "grants-fight" "Grants undo each other";
    HALF_IDENTITY Error "half-workload-identity" "Workload identity is only half set up";
    HEALTH_CHECK_BLOCKED Error "health-check-blocked" "A health check is blocked";
    ITAR Error "itar" "An ITAR control fails";
    NEVER_SETTLES Error "never-settles" "The plan never settles";
    NO_STORAGE_SCOPE Warning "no-storage-scope" "Nodes have no storage scope";
    NO_WAY_OUT Warning "no-way-out" "A machine has no way out";
    OPEN_PORT Warning "open-port" "An administration or database port is open to the internet";
    PROXY_BLOCKED Error "proxy-blocked" "A load balancer cannot reach its backends";
    PUBLIC_BUCKET Warning "public-bucket" "A bucket is public";
    RACE Error "race" "The apply works only in a lucky order";
    REFUSED Error "refused" "Google would refuse this";
    RENAME_DESTROYS Error "rename-destroys" "A rename destroys an account or data";
    RENAME_RECREATES Warning "rename-recreates" "A rename deletes and creates again";
    SECRET_IN_METADATA Error "secret-in-metadata" "A secret is in metadata";
    SHADOWED_RULE Warning "shadowed-rule" "A firewall rule never takes effect";
    SILENCE_INVALID Warning "silence-invalid" "A comment silences nothing";
    TUNNEL_BLOCKED Error "tunnel-blocked" "An IAP tunnel is blocked";
    UNUSED_RULE Warning "unused-rule" "A firewall rule matches no machine";
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_rule_has_one_entry_in_the_manual() {
        let manual = include_str!("../../../docs/findings.md");
        let mut entries: Vec<_> =
            manual.lines().filter_map(|line| line.strip_prefix("### ")).collect();
        let mut ids: Vec<_> = super::ALL.iter().map(|rule| rule.id).collect();
        entries.sort_unstable();
        ids.sort_unstable();
        assert_eq!(entries, ids);
    }
}
