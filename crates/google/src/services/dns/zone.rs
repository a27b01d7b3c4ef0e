//! `google_dns_managed_zone`, its policy and its keys.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{DNS, description, forwarding_path, network_url, record_set};
use crate::attributes::Attributes;
use crate::error::{Result, found};
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, relative, without_host};
use crate::runtime::{Context, Declaration, Field, Rest, Step, check, field};

pub(super) const ZONE_OF: Pattern = Pattern("projects/{project}/managedZones/{managed_zone}");

pub static ZONE_POLICY: Parent =
    Parent { fetch: Fetch::PostWithBody, ..Parent::new(&DNS, ZONE_OF, "managed_zone") };

const ALGORITHMS: [&str; 5] =
    ["rsasha1", "rsasha256", "rsasha512", "ecdsap256sha256", "ecdsap384sha384"];
/// Their numbers in the DNSSEC registry.
const ALGORITHM_NUMBERS: [u8; 5] = [5, 8, 10, 13, 14];

pub fn zone() -> Declaration {
    let rest = Rest::at(&DNS, Pattern("projects/{project}/managedZones/{name}"))
        .update(Step::custom(update))
        .delete_with(delete);
    Declaration::resource(rest)
        .fields([
            description().check(check::not_empty),
            field("visibility")
                .default_to("public")
                .one_of(&["private", "public"])
                .decode(|given, _| given.as_str().unwrap_or("public").into()),
            field("cloud_logging_config")
                .server_default()
                .fields([field("enable_logging").send_empty()]),
            field("dnssec_config")
                .server_default()
                .at_least_one_of(&["default_key_specs", "kind", "non_existence", "state"])
                .fields([
                    field("kind").default_to("dns#managedZoneDnsSecConfig"),
                    field("non_existence").one_of(&["nsec", "nsec3"]),
                    field("state").one_of(&["off", "on", "transfer"]),
                    field("default_key_specs").server_default().fields([
                        field("algorithm").one_of(&ALGORITHMS),
                        field("key_type").one_of(&["keySigning", "zoneSigning"]),
                        field("kind").default_to("dns#dnsKeySpec"),
                    ]),
                ]),
            forwarding_path("forwarding_config"),
            network_url("peering_config.target_network.network_url"),
            network_url("private_visibility_config.networks.network_url"),
            field("managed_zone_id").wire("id"),
            field("force_destroy").local().default_to(false),
            field("reverse_lookup")
                .wire("reverseLookupConfig")
                .encode(|_, _| json!({}))
                .decode(|config, _| config.is_object().into()),
            field("service_directory_config.namespace.namespace_url")
                .compare_as(|url| without_host(url).to_owned())
                .decode(|url, _| url.as_str().and_then(relative).into())
                .encode(|given, _| match given.as_str().and_then(relative) {
                    Some(name) => {
                        format!("https://servicedirectory.googleapis.com/v1/{name}").into()
                    }
                    None => given,
                }),
        ])
        .each(
            &["name", "dns_name", "visibility", "reverse_lookup", "service_directory_config"],
            Field::replaces,
        )
}

pub fn zone_data() -> Declaration {
    zone().into_data(|_, config| Ok(config))
}

/// A PUT must repeat what Google set.
fn update(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let url = rest.url(planned)?;
    let (mut current, mut body) = (context.client.get(&url)?, Rest::body(context, planned)?);
    for name in ["id", "creationTime", "nameServers"] {
        body[name] = current[name].take();
    }
    context.client.put(&url, &body).map(drop)
}

fn delete(rest: &Rest, context: &Context, zone: &Value) -> Result<()> {
    let url = rest.url(zone)?;
    if zone.flag("force_destroy") {
        let mut sets = context.client.list(&format!("{url}/rrsets"), "rrsets")?;
        let text = |set: &Json, name| set[name].as_str().unwrap_or_default().to_owned();
        sets.retain(|set| {
            text(set, "name") != zone.text("dns_name")
                || !record_set::is_apex_type(&text(set, "type"))
        });
        // Google's default quota for the deletions of one change is at least this.
        for deletions in sets.chunks(100) {
            record_set::change(context, &url, json!({"deletions": deletions}))?;
        }
    }
    context.client.delete(&url).map(drop)
}

pub fn keys_data() -> Declaration {
    Declaration::data(|context, config| {
        let zone = ZONE_OF.parse_into(config.text("managed_zone"), config)?;
        let zone = context.settings.locate(ZONE_OF, &zone)?;
        let url = DNS.url(&ZONE_OF.path(&zone)?) + "/dnsKeys";
        let mut keys = found(context.client.list(&url, "dnsKeys"))?.unwrap_or_default();
        for key in keys.iter_mut().filter(|key| key.is_object()) {
            key["dsRecord"] = delegation_signer(key).into();
        }
        let of_type =
            |wanted: &str| keys.iter().filter(|key| key["type"] == wanted).collect::<Vec<_>>();
        let json = json!({
            "id": ZONE_OF.name(&zone)?,
            "project": zone.text("project"),
            "managedZone": config.text("managed_zone"),
            "keySigningKeys": of_type("keySigning"),
            "zoneSigningKeys": of_type("zoneSigning"),
        });
        context.decode(&json, config)
    })
}

/// The DS record that the parent zone needs (RFC 4034, section 5.3).
fn delegation_signer(key: &Json) -> Option<String> {
    let algorithm =
        ALGORITHM_NUMBERS[ALGORITHMS.iter().position(|name| key["algorithm"] == *name)?];
    let digest = &key["digests"][0];
    let (_, digest_type) = [("sha1", 1), ("sha256", 2), ("sha384", 4)]
        .into_iter()
        .find(|(name, _)| digest["type"] == *name)?;
    Some(format!("{} {algorithm} {digest_type} {}", key["keyTag"], digest["digest"].as_str()?))
}
