use super::Alarm::{Assertion, Expectation, Finding};
use super::{Blueprint, Edit};

pub const TURN: Blueprint = Blueprint { name: "turn", check: "check", has_plugins: false };

/// An expectation with the relays' address between its two parts.
macro_rules! relays {
    ($before:literal, $after:literal) => {
        Expectation(concat!(
            $before,
            " module.turn.google_compute_region_instance_group_manager.relay ",
            $after
        ))
    };
}

const ALL_TCP: Edit = ("firewall.tf", "= local.ports", r#"= ["0-65535"]"#);
const NO_TCP: Edit = ("firewall.tf", "= local.ports", "= [5349]");

#[test]
fn the_example_is_clean() {
    TURN.is_clean();
}

#[test]
fn each_rule_of_the_network_is_watched() {
    TURN.notices(&[
        (&[ALL_TCP], relays!("no internet reach", "22")),
        (&[ALL_TCP], relays!("no internet reach", "8088")),
        (&[("main.tf", "access_config {}", "")], relays!("yes internet reach", "3478/udp")),
        (
            &[("firewall.tf", "-${var.relay_ports.last}", "")],
            relays!("yes internet reach", "65535/udp"),
        ),
        (&[("firewall.tf", r#""10.0.0.0/8", "#, "")], relays!("no", "reach 10.0.0.200 443")),
        (
            &[(
                "example/main.tf",
                "= google_compute_network.main.id\n}\n\nresource \"google_compute_router_nat\"",
                "= \"default\"\n}\n\nresource \"google_compute_router_nat\"",
            )],
            Expectation("yes google_container_node_pool.workers reach internet 3478/udp"),
        ),
        (&[NO_TCP, ("firewall.tf", "[3478]", "[3479]")], Finding("health-check-blocked", "3478")),
        (
            &[("turnserver.conf.tftpl", "denied-peer-ip=10.", "# 10.")],
            Assertion("would relay into a private range"),
        ),
    ]);
}

#[test]
fn each_safeguard_of_the_secret_is_watched() {
    let shared = "service_account = google_service_account.nodes.email\nturn_pool_instance_count";
    let leak = "secret = sensitive(\"hush-hush\")\nenable-oslogin";
    TURN.notices(&[
        (&[("main.tf", "enable-oslogin", leak)], Finding("secret-in-metadata", "template.relay")),
        (
            &[("example/main.tf", "turn_pool_instance_count", shared)],
            Expectation(
                "no google_container_node_pool.workers do secretmanager.versions.access on google_secret_manager_secret.turn",
            ),
        ),
        (
            &[("main.tf", "secretmanager.secretAccessor", "secretmanager.viewer")],
            relays!("yes", "do secretmanager.versions.access on google_secret_manager_secret.turn"),
        ),
    ]);
}
