use super::Alarm::{Assertion, Expectation, Finding};
use super::{Blueprint, Edit};

const ITAR: Blueprint =
    Blueprint { name: "itar-hpc", check: "check -profile=itar", has_plugins: false };

/// An expectation in which each `[NAME]` stands for the address of that machine.
macro_rules! expects {
    ($($words:literal $([$machine:literal])?)*) => {
        Expectation(concat!($(
            $words $(, "module.enclave.google_compute_instance.this[\"", $machine, "\"]")?
        ),*))
    };
}

/// The organisation policies refuse many mistakes before anything else can see them.
const NO_POLICIES: Edit =
    ("example/main.tf", "hpc_num_instances", "org_policies = false\nhpc_num_instances");
const PUBLIC_ADDRESS: Edit =
    ("machines.tf", "network_interface {", "network_interface {\naccess_config {}");
const IAP_RANGE: &str = r#"["35.235.240.0/20"]"#;

#[test]
fn the_example_is_clean() {
    ITAR.is_clean();
}

#[test]
fn each_rule_of_the_network_is_watched() {
    let with_iap = r#"[local.dmz_range, "35.235.240.0/20"]"#;
    let to_database = "dmz-to-db = { to = \"db\", ranges = [local.dmz_range] }\ndmz-to-hpc";
    ITAR.notices(&[
        (&[PUBLIC_ADDRESS], Finding("refused", "compute.vmExternalIpAccess")),
        (
            &[NO_POLICIES, PUBLIC_ADDRESS, ("firewall.tf", IAP_RANGE, r#"["0.0.0.0/0"]"#)],
            expects!("no internet reach "["dmz-1"] " 22"),
        ),
        (&[("firewall.tf", "deny {", "allow {")], expects!("no "["hpc-1"] " reach internet 443")),
        (
            &[("firewall.tf", "[local.dmz_range]", with_iap)],
            expects!("no iap reach "["hpc-1"] " 22"),
        ),
        (
            &[
                ("firewall.tf", "dmz-to-hpc", to_database),
                ("firewall.tf", "[local.hpc_range]", "[local.db_range]"),
            ],
            expects!("no "["dmz-1"] " reach "["db-1"] " 22"),
        ),
        (
            &[("firewall.tf", r#", ports = ["5432"]"#, "")],
            expects!("no "["hpc-1"] " reach "["db-1"] " 22"),
        ),
        (
            &[("firewall.tf", "hpc-to-hpc", "# hpc-to-hpc")],
            expects!("yes "["hpc-1"] " reach "["hpc-2"] " 50000"),
        ),
        (
            &[("apis.tf", r#""*.googleapis.com.""#, r#""www.googleapis.com.""#)],
            expects!("yes "["hpc-1"] " reach google-apis 443"),
        ),
    ]);
}

#[test]
fn each_limit_on_access_is_watched() {
    let for_anyone = "tunnelResourceAccessor\"\nmembers = [\"allAuthenticatedUsers\"] #";
    ITAR.notices(&[
        (
            &[("entry.tf", "tunnelResourceAccessor\"\n  members", for_anyone)],
            expects!("no user:visitor@example.com do iap.tunnelInstances.accessViaIAP on "["dmz-1"]),
        ),
        (
            &[("policies.tf", r#"["compute.googleapis.com", "oslogin"#, r#"["oslogin"#)],
            expects!("yes user:engineer@example.com do compute.instances.osLogin on "["dmz-1"]),
        ),
        (
            &[
                ("policies.tf", r#""sqladmin", "storage","#, r#""sqladmin","#),
                ("policies.tf", r#""RESTRICTED-SERVICES""#, r#""storage.googleapis.com""#),
            ],
            expects!("no "["hpc-1"] " do storage.objects.create on //storage.googleapis.com/b/anyone-elses"),
        ),
        (
            &[("policies.tf", r#""getAccessToken", "#, "")],
            Expectation(
                r#"no user:deployer@example.com do iam.serviceAccounts.getAccessToken on module.enclave.google_service_account.tier["hpc"]"#,
            ),
        ),
    ]);
}

#[test]
fn each_safeguard_of_the_machines_is_watched() {
    ITAR.notices(&[
        (&[("machines.tf", "secure_boot = true", "secure_boot = false")], Assertion("Shielded")),
        (&[("machines.tf", r#"? ["SEV"]"#, "? []")], Assertion("not Confidential")),
        (
            &[("machines.tf", r#"port-enable     = "false""#, r#"port-enable = "true""#)],
            Finding("itar", "compute-features"),
        ),
    ]);
}

#[test]
fn each_safeguard_of_the_data_is_watched() {
    let abroad = "region = \"europe-west1\"\nmembers";
    ITAR.notices(&[
        (
            &[NO_POLICIES, ("machines.tf", "kms_key_self_link", "# kms_key_self_link")],
            Finding("itar", "customer-managed-keys"),
        ),
        (
            &[
                NO_POLICIES,
                ("variables.tf", r#"region, "us-""#, r#"region, """#),
                ("example/main.tf", "region          = var.region\n  members", abroad),
            ],
            Finding("itar", "control locations"),
        ),
        (&[("keys.tf", "depends_on", "# depends_on")], Finding("race", "google_kms_key_ring.this")),
    ]);
}
