//! What a network's private zones make of a name.

use super::{Addresses, Topology};
use crate::world::{items, text, texts};
use crate::{Object, Step, Verdict};

const LONGEST_CHAIN: usize = 8;

/// The names whose public addresses differ from those of Google's other hosts.
const VIRTUAL_HOSTS: [(&str, &str); 2] = [
    ("private.googleapis.com.", "199.36.153.8/30"),
    ("restricted.googleapis.com.", "199.36.153.4/30"),
];
/// Stands for the addresses that public DNS gives to Google's APIs.
const PUBLIC_HOSTS: &str = "142.250.0.0/15";

/// Whether Google's APIs are known to answer at these public addresses.
pub(super) fn serve_apis(addresses: &Addresses) -> bool {
    Addresses::of(VIRTUAL_HOSTS.iter().map(|(_, range)| *range).chain([PUBLIC_HOSTS]))
        .covers(addresses)
}

impl Topology<'_> {
    /// The addresses of one of Google's hosts, and the step at which a private zone gave them. An
    /// error is a step that ends the trace.
    pub(super) fn resolve(
        &self,
        network: &Object,
        host: &str,
    ) -> Result<(Addresses, Option<Step>), Step> {
        let sees = |networks: &serde_json::Value| {
            let linked =
                items(networks).iter().filter_map(|it| self.estate.linked(text(&it["networkUrl"])));
            linked.into_iter().any(|it| it.name == network.name)
        };
        let doubt = |object: &Object, what| {
            Step::new(
                Verdict::Unknown,
                format!("{what} may answer for {host}, which is not modelled"),
            )
            .by(&object.name, None)
        };
        if let Some(policy) = self
            .estate
            .all("dns.googleapis.com/ResponsePolicy")
            .find(|it| sees(&it.body["networks"]))
        {
            return Err(doubt(policy, "a response policy"));
        }
        let mut policies =
            self.estate.all("dns.googleapis.com/Policy").filter(|it| sees(&it.body["networks"]));
        if let Some(policy) = policies.find(|it| !it.body["alternativeNameServerConfig"].is_null())
        {
            return Err(doubt(policy, "another name server"));
        }
        let zones = self.estate.all("dns.googleapis.com/ManagedZone");
        let zones = zones.filter(|it| sees(&it.body["privateVisibilityConfig"]["networks"]));
        let (mut name, mut last) = (format!("{host}."), None);
        for _ in 0..LONGEST_CHAIN {
            let holds = |zone: &&Object| {
                format!(".{name}")
                    .ends_with(&format!(".{}", text(&zone.body["dnsName"]).trim_start_matches('.')))
            };
            let Some(zone) =
                zones.clone().filter(holds).max_by_key(|it| text(&it.body["dnsName"]).len())
            else {
                let range = VIRTUAL_HOSTS
                    .iter()
                    .find(|(it, _)| *it == name)
                    .map_or(PUBLIC_HOSTS, |(_, range)| range);
                return Ok((Addresses::of([range]), last));
            };
            if !zone.body["forwardingConfig"].is_null() || !zone.body["peeringConfig"].is_null() {
                return Err(doubt(zone, "a forwarding or peering zone"));
            }
            let Some(record) = self.record(zone, &name) else {
                let why = format!(
                    "the private zone for {} has no record for {name}",
                    text(&zone.body["dnsName"])
                );
                return Err(Step::new(Verdict::No, why)
                    .by(&zone.name, None)
                    .mended_by(format!("Add a record for {name} to that zone.")));
            };
            let data: Vec<_> = texts(&record.body["rrdatas"]).collect();
            let why = format!("private DNS sends {name} to {}", data.join(", "));
            last = Some(Step::new(Verdict::Yes, why).by(&record.name, None));
            match data[..] {
                [] => return Err(doubt(record, "a routing policy")),
                [alias] if record.body["type"] == "CNAME" => name = alias.to_owned(),
                _ => return Ok((Addresses::of(data), last)),
            }
        }
        Err(Step::new(Verdict::No, format!("the private records for {host} form a loop")))
    }

    /// The record for the name itself, or else the nearest wildcard.
    fn record(&self, zone: &Object, name: &str) -> Option<&Object> {
        let records = self.estate.all("dns.googleapis.com/ResourceRecordSet");
        let records = records.filter(|it| it.name.starts_with(&format!("{}/", zone.name)));
        let records = records.filter(|it| matches!(text(&it.body["type"]), "A" | "CNAME"));
        let wildcards = name.match_indices('.').map(|(dot, _)| format!("*{}", &name[dot..]));
        let mut names = [name.to_owned()].into_iter().chain(wildcards);
        names.find_map(|name| records.clone().find(|it| it.body["name"] == name))
    }
}
