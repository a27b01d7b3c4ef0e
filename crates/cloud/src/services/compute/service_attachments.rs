//! Private Service Connect's published services, and the connections of their endpoints.

use serde_json::{Value, json};

use super::balancing::{attach, check_location, check_scope};
use super::forwarding_rules::{FORWARDING_RULE, GLOBAL_FORWARDING_RULE};
use super::subnetworks::SUBNETWORK;
use super::{API, DESCRIPTION, FINGERPRINT, NAME, kind};
use crate::call::Project;
use crate::fields::{items, or_default, text};
use crate::kind::{Draft, Kind};
use crate::listing::LIST;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{AnyLink, Known, List, Text};
use crate::schema::{UNLIMITED, field};
use crate::store::{self, Record, Tx, View};
use crate::{links, services};

const STATUS: &str = "pscConnectionStatus";

pub static SERVICE_ATTACHMENT: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("connectionPreference", Known).required(),
        field("natSubnets", List(&AnyLink(&[&SUBNETWORK]), UNLIMITED)).needs("use").required(),
        field("domainNames", List(&Text, 1)),
        field("enableProxyProtocol", Known).default("false"),
        field("reconcileConnections", Known).default("false"),
        field("propagatedConnectionLimit", Known).default("250"),
    ],
    methods: &[CREATE, GET, LIST, MERGE_PATCH, DELETE],
    lock: FINGERPRINT,
    rules,
    after_write: |tx, _, attachment, _| {
        let reconciles = attachment.body["reconcileConnections"] == true;
        set_statuses(tx, attachment, |endpoint| match text(&endpoint.body[STATUS]) {
            "PENDING" => decide(tx, &attachment.body, &endpoint.name, &endpoint.body).map(Some),
            "ACCEPTED" | "REJECTED" if reconciles => {
                decide(tx, &attachment.body, &endpoint.name, &endpoint.body).map(Some)
            }
            _ => Ok(None),
        })
    },
    before_delete: |tx, attachment| set_statuses(tx, attachment, |_| Ok(Some("CLOSED"))),
    render,
    ..kind("ServiceAttachment", "projects/*/regions/*/serviceAttachments")
};

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_location(view, draft)?;
    let id = json!({"high": draft.project.number, "low": draft.body["id"]});
    or_default(&mut draft.body["pscServiceAttachmentId"], id);
    let target = draft.body.get("targetService").or(draft.body.get("producerForwardingRule"));
    let Some(target) = target.map(|url| text(url).to_owned()) else {
        return draft.refuse("targetService", "A value is required.");
    };
    // Any other target, such as a Secure Web Proxy, is not served and is kept as text.
    let mut network = None;
    if target.contains("/forwardingRules/") {
        let kinds = [&FORWARDING_RULE, &GLOBAL_FORWARDING_RULE];
        let rule = attach(view, draft, &kinds, "targetService", &target)?.body;
        draft.body["targetService"] = rule["selfLink"].clone();
        if !text(&rule["loadBalancingScheme"]).starts_with("INTERNAL") {
            return draft.refuse("targetService", "Must be the rule of an internal load balancer.");
        }
        if !rule["region"].is_null() {
            check_scope(draft, "targetService", &rule["selfLink"])?;
        }
        network = rule.get("network").cloned();
    }
    for (i, link) in items(&draft.body["natSubnets"]).iter().enumerate() {
        let path = format!("natSubnets[{i}]");
        check_scope(draft, &path, link)?;
        let Some(subnetwork) = links::follow(view, &[&SUBNETWORK], link)? else { continue };
        let users = view.referring(&subnetwork.name, &draft.kind.full_name())?;
        let why = if subnetwork.body["purpose"] != "PRIVATE_SERVICE_CONNECT" {
            "A NAT subnetwork must have the purpose PRIVATE_SERVICE_CONNECT."
        } else if network.as_ref().is_some_and(|network| *network != subnetwork.body["network"]) {
            "A NAT subnetwork must be in the network of the target service."
        } else if let Some(other) = users.iter().find(|user| user.name != draft.name) {
            view.find(&other.name)?;
            "The subnetwork is already used by another service attachment."
        } else {
            continue;
        };
        return Err(Refusal::field(path, link, why));
    }
    Ok(())
}

/// Connects a new endpoint, which is a forwarding rule, to the attachment that it targets.
pub fn connect(view: &View, draft: &mut Draft) -> Result<()> {
    let url = text(&draft.body["target"]);
    let (kind, name) = links::locate(view, draft.project, &[&SERVICE_ATTACHMENT], url, "target")?;
    draft.body["target"] = API.link(&name).into();
    if draft.old.is_some() {
        return match draft.changes("target") {
            true => draft.refuse("target", "The target of an endpoint cannot be changed."),
            false => Ok(()),
        };
    }
    check_scope(draft, "target", &draft.body["target"])?;
    draft.body["pscConnectionId"] = draft.body["id"].clone();
    // What a producer outside this cloud publishes cannot be known.
    draft.body[STATUS] = if services::project_around(view, &name)?.is_some() {
        let attachment = view.find(&name)?.ok_or_else(|| (kind.missing)(relative(&name)))?;
        decide(view, &attachment.body, draft.name, &draft.body)?.into()
    } else {
        "ACCEPTED".into()
    };
    Ok(())
}

/// What the attachment's lists make of an endpoint.
fn decide(view: &View, attachment: &Value, name: &str, endpoint: &Value) -> Result<&'static str> {
    let project: Project = services::project_around(view, name)?.unwrap_or_default();
    let own = [&project.id, &project.number, relative(name)];
    let network = API.linked(&endpoint["network"]);
    let names_it = |entry: &Value| {
        let entry = links::relative_name(text(entry), &project);
        own.contains(&entry.as_str()) || entry == relative(&network)
    };
    let accepts = |entry: &Value| {
        ["projectIdOrNum", "networkUrl", "endpointUrl"].iter().any(|key| names_it(&entry[key]))
    };
    Ok(if attachment["connectionPreference"] == "ACCEPT_AUTOMATIC" {
        "ACCEPTED"
    } else if items(&attachment["consumerRejectLists"]).iter().any(names_it) {
        "REJECTED"
    } else if items(&attachment["consumerAcceptLists"]).iter().any(accepts) {
        "ACCEPTED"
    } else {
        "PENDING"
    })
}

fn endpoints(view: &View, attachment: &Record) -> store::Result<Vec<Record>> {
    let mut endpoints = view.referring(&attachment.name, &FORWARDING_RULE.full_name())?;
    // These were connected to an earlier attachment of the same name.
    endpoints.retain(|endpoint| endpoint.body[STATUS] != "CLOSED");
    Ok(endpoints)
}

fn set_statuses(
    tx: &Tx,
    attachment: &Record,
    status: impl Fn(&Record) -> Result<Option<&'static str>>,
) -> Result<()> {
    for mut endpoint in endpoints(tx, attachment)? {
        if let Some(status) = status(&endpoint)?.filter(|new| endpoint.body[STATUS] != *new) {
            endpoint.body[STATUS] = status.into();
            resource::put(tx, &FORWARDING_RULE, &endpoint.name, None, endpoint.body)?;
        }
    }
    Ok(())
}

fn render(tx: &Tx, attachment: &mut Record) -> store::Result<()> {
    let describe = |Record { body, .. }: Record| {
        json!({
            "endpoint": body["selfLink"],
            "consumerNetwork": body["network"],
            "pscConnectionId": body["pscConnectionId"],
            "status": body[STATUS],
        })
    };
    let connected: Vec<_> = endpoints(tx, attachment)?.into_iter().map(describe).collect();
    if !connected.is_empty() {
        attachment.body["connectedEndpoints"] = connected.into();
    }
    Ok(())
}
