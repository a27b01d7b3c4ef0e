//! Providers from a registry, and the lock file.

use serde_json::Value;

use super::registry::{OTHER_PLATFORM, new_key, package, sha256, sign, zip};
use super::server::{Reply, Server};
use super::{LOCK_FILE, Project, files_in};

const PROGRAM: &str =
    ".terraform/providers/HOST/acme/widget/1.0.0/PLATFORM/terraform-provider-widget_v1.0.0";
const VERSIONS: &str = "/providers/acme/widget/versions";

#[test]
fn the_newest_allowed_version_stays_locked_until_an_upgrade() {
    let mut project = Project::with_widget();
    project.registry.provider("widget", "1.1.0-beta");
    project.registry.provider("widget", "2.0.0");
    assert!(project.passes("init").contains("widget v1.0.0 (signed, key ID"));
    assert_eq!(project.read(PROGRAM), project.expand("PLATFORM"));
    let locks = project.locks();
    assert_eq!((locks.matches("\"h1:").count(), locks.matches("\"zh:").count()), (1, 3));

    let annotated = format!("# A note.\r\n{locks}\n\n");
    project.write(LOCK_FILE, &annotated);
    project.registry.provider("widget", "1.2.0");
    project.registry.requests();
    project.passes("init");
    assert!(project.registry.requests().is_empty());
    project.forget_installation();
    project.require("widget", ">= 1.0, < 2");
    project.passes("init -lockfile=readonly");
    project.passes("init");
    assert_eq!(project.locks(), annotated);

    project.require("widget", "~> 1.1");
    project.fails("init", "terrane init -upgrade");
    project.passes("init -upgrade");
    assert!(project.locks().contains("version     = \"1.2.0\"\n  constraints = \"~> 1.1\""));
    project.require("widget", "> 2");
    project.fails("init -upgrade", "the newest is 2.0.0");
    project.require("gadget", "1");
    project.fails("init", "It is not in its registry");
}

#[test]
fn a_package_that_fails_a_check_leaves_nothing() {
    fn file(project: &Project, name: &str, content: Vec<u8>) {
        project
            .registry
            .serve(&project.expand(&format!("/files/widget/1.0.0/{name}")), Reply::ok(content));
    }
    fn publish(project: &mut Project, files: &[(&str, &str)]) {
        project.registry.provider_from("widget", "1.0.0", zip(files));
    }
    type Tamper = fn(&mut Project);
    let cases: [(Tamper, &str); 7] = [
        (
            |p| file(p, "PLATFORM.zip", package("widget", "1.0.0", "other")),
            "checksum that was announced",
        ),
        (|p| file(p, "sums", format!("{}  a.zip\n", sha256(b"")).into()), "not signed by any key"),
        (|p| file(p, "sums.sig", b"text".into()), "not an OpenPGP signature"),
        (
            |p| {
                let sums = p.registry.provider("widget", "1.0.0");
                file(p, "sums.sig", sign(&new_key(), &sums));
            },
            "not signed by any key",
        ),
        (
            |p| {
                p.registry.provider("widget", "0.9.0");
                for name in ["sums", "sums.sig"] {
                    let older = Reply::status(302).header("Location", &format!("../0.9.0/{name}"));
                    p.registry.serve(&format!("/files/widget/1.0.0/{name}"), older);
                }
            },
            "signed list lacks",
        ),
        (
            |p| publish(p, &[("terraform-provider-widget", ""), ("../../../../out", "")]),
            "outside its folder",
        ),
        (|p| publish(p, &[("README", "")]), "no program named"),
    ];
    for (spoil, expected) in cases {
        let mut project = Project::with_widget();
        spoil(&mut project);
        project.fails("init", expected);
        assert_eq!(files_in(project.sandbox.root()), [project.path("providers.tf")]);
    }
}

#[test]
fn the_lock_file_outranks_the_registry() {
    let mut project = Project::with_widget();
    project.passes("init");
    project.write(PROGRAM, "damaged");
    project.passes("init");
    assert_eq!(project.read(PROGRAM), project.expand("PLATFORM"));

    project.forget_installation();
    project.registry.provider_from("widget", "1.0.0", package("widget", "1.0.0", "republished"));
    project.fails("init", "none of the checksums in the lock file");
    project.fails("init -upgrade", "none of the checksums in the lock file");
    assert!(files_in(&project.path(".terraform")).is_empty());
}

#[test]
fn a_read_only_lock_file_is_never_written() {
    let project = Project::with_widget();
    project.fails("init -lockfile=readonly", "Provider dependency changes detected");
    project.fails("init -lockfile=readonly -upgrade", "conflicts");
    project.passes("init");
    let only_zh: String =
        project.locks().split_inclusive('\n').filter(|line| !line.contains("h1:")).collect();
    project.write(LOCK_FILE, &only_zh);
    assert!(project.passes("init -lockfile=readonly").contains("Provider lock file not updated"));
    assert_eq!(project.locks(), only_zh);
}

#[test]
fn a_token_goes_to_its_own_host_alone() {
    let (project, elsewhere) = (Project::with_widget(), Server::start());
    project.registry.interpose(VERSIONS, Reply::status(401));
    project.fails("init", "No token was sent: give one for HOST");
    project.registry.requests();
    project.configure("credentials \"HOST\" { token = \"secret\" }");
    project.registry.redirect(VERSIONS, &elsewhere);
    project.passes("init");
    for request in project.registry.requests() {
        let expected = (!request.path.starts_with("/files/")).then_some("Bearer secret");
        assert_eq!(request.authorization.as_deref(), expected, "{request:?}");
    }
    assert_eq!(
        elsewhere.requests().iter().map(|request| &request.authorization).collect::<Vec<_>>(),
        [&None]
    );
}

#[test]
fn passing_failures_are_retried_and_lasting_ones_named() {
    let project = Project::with_widget();
    for status in [503, 429] {
        project.registry.interpose(VERSIONS, Reply::status(status).header("Retry-After", "0"));
    }
    project.passes("init");
    let plain = format!("http://{}/", project.registry.host);
    for (reply, expected) in [
        (Reply::status(500).header("Retry-After", "0"), "answered 500"),
        (Reply::status(302).header("Location", VERSIONS), "redirects over 10 times"),
        (Reply::status(302).header("Location", &plain), "without TLS"),
        (Reply::ok("<html>"), "is malformed"),
    ] {
        project.registry.serve(VERSIONS, reply);
        project.fails("init -upgrade", expected);
    }
    let stranger = rcgen::generate_simple_self_signed([]).unwrap();
    project.aside.write("authority.pem", stranger.cert.pem());
    project.fails("init -upgrade", "certificate");
}

#[test]
fn a_host_block_stands_in_for_discovery() {
    let project = Project::with_widget();
    project.registry.serve("/.well-known/terraform.json", Reply::status(404));
    project.fails("init", "does not offer");
    project.configure(
        "host \"HOST\" { services = { \"providers.v1\" = \"https://HOST/providers/\" } }",
    );
    project.passes("init");
}

#[test]
fn the_state_keeps_a_provider_and_a_rehearsal_drops_none() {
    let project = Project::with_widget();
    project.write("providers.tf", "");
    project.write(
        "terraform.tfstate",
        r#"{"version": 4, "serial": 1, "lineage": "l", "terraform_version": "1.15.5", "resources": [{
            "mode": "managed", "type": "widget_a", "name": "a", "provider": "provider[\"HOST/acme/widget\"]",
            "instances": [{"schema_version": 0, "attributes": {}}]}]}"#,
    );
    project.passes("init");
    assert!(project.path(PROGRAM).is_file());
    assert!(
        project
            .passes("providers")
            .contains(&project.expand("by state:\n\n    provider[HOST/acme/widget]"))
    );

    let locks = project.locks();
    project.sandbox.remove("terraform.tfstate");
    project.configure("provider_installation {}");
    project.write(
        "main.tf",
        "terraform {\n backend \"gcs\" {}\n}\nresource \"google_project\" \"a\" {}",
    );
    project.passes("init -local");
    assert_eq!(project.locks(), locks);
    project.write("main.tf", "");
    project.passes("init");
    assert!(!project.locks().contains("widget"));
}

#[test]
fn providers_lock_adds_other_platforms() {
    let project = Project::with_widget();
    project.passes(&format!("providers lock -platform={OTHER_PLATFORM}"));
    assert!(!project.path(".terraform").exists());
    project.passes("providers lock HOST/acme/widget");
    assert_eq!(project.locks().matches("\"h1:").count(), 2);
    assert!(project.passes("providers lock").contains("no change"));
    project.passes("init -lockfile=readonly");
    project.fails("providers lock -platform=aix_ppc", "no package for aix_ppc");
    project.fails("providers lock -platform=../x_y", "not a platform");
    project.fails("providers lock HOST/acme/gadget", "does not need");
}

#[test]
fn json_output_is_a_stream_of_messages() {
    let output = Project::with_widget().passes("init -json");
    let messages: Vec<Value> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(messages[0]["type"], "version");
    assert_eq!(messages.last().unwrap()["message_code"], "output_init_success_message");
}
