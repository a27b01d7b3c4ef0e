//! Updating an instance, which takes another method for nearly each argument.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::instance_disks::block_of;
use super::json::{take, text};
use super::properties::SCRIPT;
use super::{COMPUTE, request};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements};
use crate::names::{escape, escape_path};
use crate::runtime::{Context, Rest, Step};

const NICS: &str = "network_interface";
const NEED_A_STOP: &[&str] = &[
    "machine_type",
    "min_cpu_platform",
    "service_account",
    "enable_display",
    "shielded_instance_config",
    "advanced_machine_features",
];

pub fn declare(rest: Rest) -> Rest {
    // A step that names no fields would miss `desired_status`, which is never sent.
    rest.update(Step::custom(update).of(&[
        "advanced_machine_features",
        "attached_disk",
        "boot_disk",
        "can_ip_forward",
        "deletion_protection",
        "description",
        "desired_status",
        "enable_display",
        "machine_type",
        "metadata",
        SCRIPT,
        "min_cpu_platform",
        NICS,
        "params",
        "resource_policies",
        "scheduling",
        "service_account",
        "shielded_instance_config",
        "tags",
    ]))
    .update(Step::set_labels())
}

/// Whether an interface goes to another network or subnetwork.
pub fn moves(prior: &Value, planned: &Value) -> bool {
    ["network", "subnetwork", "subnetwork_project"]
        .iter()
        .any(|part| prior.attr(part) != planned.attr(part))
}

pub fn reach_first_status(rest: &Rest, context: &Context, instance: &Value) -> Result<()> {
    match instance.text("desired_status") {
        "TERMINATED" => rest.post(context, instance, "/stop", &json!({})),
        "SUSPENDED" => rest.post(context, instance, "/suspend", &json!({})),
        _ => Ok(()),
    }
}

struct Update<'a> {
    context: &'a Context<'a>,
    url: String,
    prior: &'a Value,
    planned: &'a Value,
    /// The two as Google's JSON.
    old: Json,
    new: Json,
}

fn update(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let (old, new) = (request(rest, context, prior)?, request(rest, context, planned)?);
    let update = Update { context, url: rest.url(planned)?, prior, planned, old, new };
    let mut status = text(&update.current()?["status"]).to_owned();
    let wanted = Some(planned.text("desired_status")).filter(|wanted| !wanted.is_empty());
    let wanted = wanted.unwrap_or(&status).to_owned();
    let cause = update.cause_of_stop();
    if let Some(cause) = cause
        && status == "RUNNING"
        && wanted != "TERMINATED"
        && !planned.flag("allow_stopping_for_update")
    {
        return Err(Error::new(format!(
            "Changing {cause} on a started instance requires stopping it. Set \
             allow_stopping_for_update = true, or desired_status = \"TERMINATED\"."
        )));
    }
    if cause.is_some() && status != "TERMINATED" {
        update.post("/stop", &json!({}))?;
        "TERMINATED".clone_into(&mut status);
    }
    update.settings()?;
    update.hardware()?;
    update.disks()?;
    (0..planned.items(NICS).len()).try_for_each(|index| update.interface(index))?;
    update.go(&status, &wanted)
}

impl Update<'_> {
    fn changes(&self, name: &str) -> bool {
        self.context.root.child(name).is_some_and(|field| field.changes(self.prior, self.planned))
    }

    fn cause_of_stop(&self) -> Option<&'static str> {
        let mut nics = self.prior.items(NICS).iter().zip(self.planned.items(NICS));
        let affinities = |body: &Json| body["scheduling"]["nodeAffinities"].clone();
        (NEED_A_STOP.iter().copied().find(|name| self.changes(name)))
            .or(nics
                .any(|(prior, planned)| moves(prior, planned))
                .then_some("an interface's network"))
            .or((affinities(&self.old) != affinities(&self.new))
                .then_some("scheduling.node_affinities"))
    }

    fn current(&self) -> Result<Json> {
        self.context.client.get(&self.url)
    }

    fn post(&self, method: &str, body: &Json) -> Result<()> {
        let client = &self.context.client;
        COMPUTE.finish(client, client.post(&format!("{}{method}", self.url), body)?)
    }

    fn patch(&self, method: &str, body: &Json) -> Result<()> {
        let client = &self.context.client;
        COMPUTE.finish(client, client.patch(&format!("{}{method}", self.url), body)?)
    }

    fn go(&self, from: &str, to: &str) -> Result<()> {
        let none = json!({});
        match (from, to) {
            _ if from == to => Ok(()),
            ("SUSPENDED", "RUNNING") => self.post("/resume", &none),
            (_, "RUNNING") => {
                let is_locked = |disk: &&Json| disk["diskEncryptionKey"]["rawKey"].is_string();
                let key = |disk: &Json| json!({"source": disk["source"], "diskEncryptionKey": disk["diskEncryptionKey"]});
                match elements(&self.new["disks"])
                    .iter()
                    .filter(is_locked)
                    .map(key)
                    .collect::<Vec<_>>()
                {
                    keys if keys.is_empty() => self.post("/start", &none),
                    keys => self.post("/startWithEncryptionKey", &json!({"disks": keys})),
                }
            }
            (_, "TERMINATED") => self.post("/stop", &none),
            (_, "SUSPENDED") => {
                self.go(from, "RUNNING").and_then(|()| self.post("/suspend", &none))
            }
            _ => Ok(()),
        }
    }

    fn settings(&self) -> Result<()> {
        let whole = ["description", "can_ip_forward", "params", "advanced_machine_features"];
        let changed = whole.iter().filter(|name| self.changes(name));
        let changed: Vec<_> = changed.filter_map(|name| self.context.root.child(name)).collect();
        if !changed.is_empty() {
            let mut instance = self.current()?;
            changed.iter().for_each(|field| instance[&field.wire] = self.new[&field.wire].clone());
            COMPUTE.finish(&self.context.client, self.context.client.put(&self.url, &instance)?)?;
        }
        for (part, method) in [("metadata", "/setMetadata"), ("tags", "/setTags")] {
            if self.old[part] != self.new[part] {
                let fingerprint = &self.current()?[part]["fingerprint"];
                self.post(
                    method,
                    &json!({"items": self.new[part]["items"], "fingerprint": fingerprint}),
                )?;
            }
        }
        for (body, method) in
            [(&self.old, "/removeResourcePolicies"), (&self.new, "/addResourcePolicies")]
        {
            if let Some(policies) =
                body.get("resourcePolicies").filter(|_| self.changes("resource_policies"))
            {
                self.post(method, &json!({"resourcePolicies": policies}))?;
            }
        }
        if self.changes("scheduling") {
            self.post("/setScheduling", &self.new["scheduling"])?;
        }
        if self.changes("deletion_protection") {
            let protects = self.planned.flag("deletion_protection");
            self.post(
                &format!("/setDeletionProtection?deletionProtection={protects}"),
                &json!({}),
            )?;
        }
        Ok(())
    }

    fn hardware(&self) -> Result<()> {
        for (name, member, method) in [
            ("min_cpu_platform", "minCpuPlatform", "/setMinCpuPlatform"),
            ("machine_type", "machineType", "/setMachineType"),
        ] {
            if self.changes(name) {
                self.post(method, &json!({member: self.new[member]}))?;
            }
        }
        if self.changes("service_account") {
            let account = self.new["serviceAccounts"].get(0).cloned();
            self.post("/setServiceAccount", &account.unwrap_or_else(|| json!({})))?;
        }
        if self.changes("enable_display") {
            self.patch(
                "/updateDisplayDevice",
                &json!({"enableDisplay": self.planned.flag("enable_display")}),
            )?;
        }
        if self.changes("shielded_instance_config") {
            self.patch("/updateShieldedInstanceConfig", &self.new["shieldedInstanceConfig"])?;
        }
        Ok(())
    }

    fn disks(&self) -> Result<()> {
        fn attached(body: &Json) -> Vec<&Json> {
            elements(&body["disks"])
                .iter()
                .filter(|disk| block_of(disk) == "attachedDisk")
                .collect()
        }
        let device = |disk: &Json| format!("deviceName={}", escape(text(&disk["deviceName"])));
        let (old, new) = (attached(&self.old), attached(&self.new));
        for disk in old.iter().filter(|disk| !new.contains(disk)) {
            // Deleting a disk detaches it.
            if attached(&self.current()?).iter().any(|has| has["deviceName"] == disk["deviceName"])
            {
                self.post(&format!("/detachDisk?{}", device(disk)), &json!({}))?;
            }
        }
        for disk in new.iter().filter(|disk| !old.contains(disk)) {
            self.post("/attachDisk", disk)?;
        }

        let (old, new) = (&self.old["disks"][0], &self.new["disks"][0]);
        if old["autoDelete"] != new["autoDelete"] {
            let method = format!(
                "/setDiskAutoDelete?{}&autoDelete={}",
                device(new),
                new["autoDelete"] == true
            );
            self.post(&method, &json!({}))?;
        }
        let (was, is) = (&old["initializeParams"], &new["initializeParams"]);
        if was == is {
            return Ok(());
        }
        let (client, url) =
            (&self.context.client, COMPUTE.url(&escape_path(text(&new["source"]))?));
        if was["diskSizeGb"] != is["diskSizeGb"] {
            COMPUTE.finish(
                client,
                client.post(&format!("{url}/resize"), &json!({"sizeGb": is["diskSizeGb"]}))?,
            )?;
        }
        if was["labels"] != is["labels"] {
            let body = json!({"labels": is["labels"], "labelFingerprint": client.get(&url)?["labelFingerprint"]});
            COMPUTE.finish(client, client.post(&format!("{url}/setLabels"), &body)?)?;
        }
        Ok(())
    }

    fn interface(&self, index: usize) -> Result<()> {
        let (old, new) =
            (&self.old["networkInterfaces"][index], &self.new["networkInterfaces"][index]);
        let Some(prior) = self.prior.items(NICS).get(index).filter(|_| old != new) else {
            return Ok(());
        };
        let which = format!("networkInterface={}", escape(prior.text("name")));
        let current = || Ok::<_, Error>(self.current()?["networkInterfaces"][index].clone());
        let patch = |mut body: Json| {
            body["fingerprint"] = take(&mut current()?, "fingerprint");
            self.patch(&format!("/updateNetworkInterface?{which}"), &body)
        };
        let differs = |member: &&str| old[*member] != new[*member];
        if differs(&"accessConfigs") {
            for config in elements(&current()?["accessConfigs"]) {
                let name = escape(text(&config["name"]));
                self.post(&format!("/deleteAccessConfig?{which}&accessConfig={name}"), &json!({}))?;
            }
        }
        let ranges = elements(&new["aliasIpRanges"]);
        let parts = [
            "network",
            "subnetwork",
            "networkIP",
            "stackType",
            "igmpQuery",
            "ipv6Address",
            "internalIpv6PrefixLength",
        ];
        let changed = parts.into_iter().filter(differs).filter(|part| !new[*part].is_null());
        let mut body: Json = changed.map(|part| (part, new[part].clone())).collect();
        if moves(prior, &self.planned.items(NICS)[index]) {
            body["aliasIpRanges"] = ranges.into();
        } else if differs(&"aliasIpRanges") {
            // Google does not add and remove ranges in one request.
            let kept =
                elements(&old["aliasIpRanges"]).iter().filter(|range| ranges.contains(range));
            patch(json!({"aliasIpRanges": kept.collect::<Vec<_>>()}))?;
            body["aliasIpRanges"] = ranges.into();
        }
        if body != json!({}) {
            patch(body)?;
        }
        let mut added =
            elements(&new["accessConfigs"]).iter().filter(|_| differs(&"accessConfigs"));
        added.try_for_each(|config| self.post(&format!("/addAccessConfig?{which}"), config))
    }
}
