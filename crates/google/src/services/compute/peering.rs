//! Peerings between networks, and the routes that they exchange.

use serde_json::{Value as Json, json};

use super::{COMPUTE, NETWORK, name};
use crate::error::Result;
use crate::names::{Pattern, without_host};
use crate::runtime::{Declaration, Edit, Field, Part, check, field, same_link};

const HOLDER: Pattern = Pattern("projects/{project}/global/networks/{network}");
const EXCHANGES: &[&str] = &[
    "export_custom_routes",
    "import_custom_routes",
    "export_subnet_routes_with_public_ip",
    "import_subnet_routes_with_public_ip",
];

pub fn peering() -> Declaration {
    let network = |name| {
        let is_link = |value: &_| {
            let wanted = "a network's id or self link";
            check::text(value, wanted, |link| NETWORK.parse_full(link).is_some())
        };
        field(name).replaces().check(is_link).compare_as(|link| without_host(link).into())
    };
    Declaration::resource(Part {
        import: Pattern("{project}/{network}/{name}"),
        ..Part::new(&COMPUTE, HOLDER, "/peerings", Pattern("{network}/{name}"), send)
    })
    .fields([
        name(),
        network("network").local(),
        network("peer_network").wire("network"),
        field("export_custom_routes").default_to(false),
        field("import_custom_routes").default_to(false),
        field("export_subnet_routes_with_public_ip").default_to(true).replaces(),
        field("import_subnet_routes_with_public_ip").replaces(),
        field("stack_type").one_of(&["IPV4_ONLY", "IPV4_IPV6"]).default_when_absent("IPV4_ONLY"),
        field("update_strategy")
            .one_of(&["INDEPENDENT", "CONSENSUS"])
            .default_when_absent("INDEPENDENT"),
    ])
    .each(EXCHANGES, Field::send_empty)
}

pub fn routes_config() -> Declaration {
    let id = Pattern("projects/{project}/global/networks/{network}/networkPeerings/{peering}");
    let part = Part::new(&COMPUTE, HOLDER, "/peerings", id, update);
    Declaration::resource(Part { key: "peering", adopts: true, ..part })
        .fields([
            field("network").local().same_if(same_link),
            field("peering").wire("name"),
            field("id").local().follows(&["network", "peering"]),
        ])
        .each(EXCHANGES, Field::send_empty)
}

fn send(edit: &Edit) -> Result<Json> {
    let post = |method, body| edit.context.client.post(&format!("{}/{method}", edit.url), &body);
    match (edit.prior, edit.planned) {
        (_, None) => post("removePeering", json!({ "name": edit.key })),
        (Some(_), _) => update(edit),
        (None, _) => {
            let mut peering = edit.body()?;
            peering["exchangeSubnetRoutes"] = true.into();
            post("addPeering", json!({ "networkPeering": peering }))
        }
    }
}

fn update(edit: &Edit) -> Result<Json> {
    let body = json!({ "networkPeering": edit.body()? });
    edit.context.client.patch(&format!("{}/updatePeering", edit.url), &body)
}
