//! Compute's side of a project, and the default network that comes with it.

use serde_json::json;

use super::firewalls::FIREWALL;
use super::networks::{AUTO_MODE_BLOCK, NETWORK};
use super::{API, kind};
use crate::call::Project;
use crate::kind::Kind;
use crate::refusal::Result;
use crate::resource::{self, GET};
use crate::schema::Type::Text;
use crate::schema::field;
use crate::services::iam;
use crate::store::Tx;

pub static PROJECT: Kind = Kind {
    fields: &[
        field("name", Text),
        field("defaultServiceAccount", Text),
        field("defaultNetworkTier", Text).default("PREMIUM"),
        field("xpnProjectStatus", Text).default("UNSPECIFIED_XPN_PROJECT_STATUS"),
    ],
    methods: &[GET],
    index: |_, _, _| {},
    ..kind("Project", "projects")
};

/// The default network waits for the first Compute request, so other APIs never pay for it.
pub fn prepare(tx: &Tx, project: &Project) -> Result<()> {
    let root = API.full_name(&format!("projects/{}", project.id));
    if tx.rival(&root)? {
        return Ok(());
    }
    let account = iam::default_compute_account(project);
    let body = json!({"name": project.id, "defaultServiceAccount": account});
    resource::insert(tx, &PROJECT, project, &root, None, &body)?;

    let body = json!({
        "name": "default",
        "description": "Default network for the project",
        "autoCreateSubnetworks": true,
    });
    resource::insert(
        tx,
        &NETWORK,
        project,
        &format!("{root}/global/networks/default"),
        None,
        &body,
    )?;

    let open = |protocol, ports| json!({"IPProtocol": protocol, "ports": [ports]});
    let icmp = || json!({"IPProtocol": "icmp"});
    let everything = vec![open("tcp", "0-65535"), open("udp", "0-65535"), icmp()];
    let internal = AUTO_MODE_BLOCK.to_string();
    for (id, description, source, allowed) in [
        ("icmp", "Allow ICMP from anywhere", "0.0.0.0/0", vec![icmp()]),
        ("internal", "Allow internal traffic on the default network", &internal, everything),
        ("rdp", "Allow RDP from anywhere", "0.0.0.0/0", vec![open("tcp", "3389")]),
        ("ssh", "Allow SSH from anywhere", "0.0.0.0/0", vec![open("tcp", "22")]),
    ] {
        let id = format!("default-allow-{id}");
        let body = json!({
            "name": id,
            "description": description,
            "priority": 65534,
            "sourceRanges": [source],
            "allowed": allowed,
        });
        resource::insert(
            tx,
            &FIREWALL,
            project,
            &format!("{root}/global/firewalls/{id}"),
            None,
            &body,
        )?;
    }
    Ok(())
}
