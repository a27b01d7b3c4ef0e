//! Workload identity pools and their providers. A deleted one keeps its id.

use http::Method as Verb;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{API, list_undeleted};
use crate::call::Call;
use crate::fields::{entries, or_default, text, unset};
use crate::kind::{Draft, Kind, Method};
use crate::names::{collection_of, relative};
use crate::policy::{POST_GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, GET, MASKED_PATCH};
use crate::schema::Type::{Checked, Known};
use crate::schema::{Field, field};
use crate::store::{Tx, View};

const RETENTION: SignedDuration = SignedDuration::from_hours(30 * 24);
const ATTESTATION: &str = "_attestationRules";
/// Anyone can get a token from these issuers, so a provider must say whose it takes.
const SHARED_ISSUERS: [&str; 3] = [
    "https://token.actions.githubusercontent.com",
    "https://gitlab.com",
    "https://app.terraform.io",
];

const NAME: Field = field("name", Known).output();
const DISPLAY_NAME: Field = field(
    "displayName",
    Checked(|s| (s.chars().count() <= 32).then_some(()).ok_or("At most 32 characters.")),
);
const DESCRIPTION: Field = field(
    "description",
    Checked(|s| (s.chars().count() <= 256).then_some(()).ok_or("At most 256 characters.")),
);
const LIST: Method = Method::collection(Verb::GET, list_undeleted);
const DELETE: Method = Method::object(Verb::DELETE, "", |tx, call| set_deleted(tx, call, true));
const UNDELETE: Method =
    Method::object(Verb::POST, ":undelete", |tx, call| set_deleted(tx, call, false));

pub static POOL: Kind = Kind {
    fields: &[
        NAME,
        DISPLAY_NAME,
        DESCRIPTION,
        field("inlineCertificateIssuanceConfig.keyAlgorithm", Known).default("ECDSA_P256"),
        field("inlineCertificateIssuanceConfig.lifetime", Known).default("86400s"),
        field("inlineCertificateIssuanceConfig.rotationWindowPercentage", Known).default("50"),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        MASKED_PATCH,
        DELETE,
        UNDELETE,
        Method::object(Verb::GET, ":listAttestationRules", |tx, call| {
            Ok(call.target(tx)?.body.get(ATTESTATION).cloned().unwrap_or(json!({})))
        })
        .needs("get"),
        Method::object(Verb::POST, ":setAttestationRules", |tx, call| {
            let rules = call.read(tx, "SetAttestationRulesRequest", &[])?;
            resource::change(tx, call, |pool| {
                pool[ATTESTATION] = rules;
                Ok(())
            })
        })
        .needs("update"),
        POST_GET_POLICY,
        SET_POLICY,
    ],
    identify: |view, call| identify(view, call, "workloadIdentityPoolId"),
    rules: |_, draft| keep(draft),
    missing,
    duplicate,
    ..Kind::new(&API, "WorkloadIdentityPool", "projects/*/locations/global/workloadIdentityPools")
};

pub static PROVIDER: Kind = Kind {
    permissions: "iam.workloadIdentityPoolProviders",
    parent: Some(&POOL),
    fields: &[
        NAME,
        DISPLAY_NAME,
        DESCRIPTION,
        field("aws.accountId", Known).required(),
        field(
            "oidc.issuerUri",
            Checked(|s| s.starts_with("https://").then_some(()).ok_or("Must be an HTTPS URL.")),
        )
        .required(),
    ],
    methods: &[CREATE, GET, LIST, MASKED_PATCH, DELETE, UNDELETE],
    identify: |view, call| identify(view, call, "workloadIdentityPoolProviderId"),
    rules: provider_rules,
    missing,
    duplicate,
    ..Kind::new(
        &API,
        "WorkloadIdentityPoolProvider",
        "projects/*/locations/global/workloadIdentityPools/*/providers",
    )
};

fn missing(name: &str) -> Refusal {
    Refusal::not_found(format!("Requested entity was not found: {name}."))
}

fn duplicate(name: &str) -> Refusal {
    Refusal::already_exists(format!(
        "Requested entity already exists: {name}. One that is deleted keeps its id for 30 days."
    ))
}

fn identify(view: &View, call: &Call, parameter: &str) -> Result<String> {
    let id = call.required(parameter)?;
    let own = id.strip_suffix(".svc.id.goog").unwrap_or(id);
    let is_plain = own.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    if view.is_loading() || is_plain && (4..=32).contains(&own.len()) && !id.starts_with("gcp-") {
        return Ok(id.to_owned());
    }
    let why = "Must be 4 to 32 lowercase letters, digits or hyphens, and not start with gcp-.";
    Err(Refusal::parameter(parameter, id, why))
}

/// What pools and providers share.
fn keep(draft: &mut Draft) -> Result<()> {
    let (id, number) = (&draft.project.id, &draft.project.number);
    let name = relative(draft.name).replacen(&format!("/{id}/"), &format!("/{number}/"), 1);
    draft.body["name"] = name.into();
    or_default(&mut draft.body["state"], "ACTIVE");
    if draft.body["disabled"] == false {
        unset(&mut draft.body, "disabled");
    }
    if draft.body["state"] == "DELETED" && !draft.changes("state") {
        return Err(Refusal::precondition("What is deleted cannot be changed."));
    }
    Ok(())
}

fn provider_rules(view: &View, draft: &mut Draft) -> Result<()> {
    keep(draft)?;
    let kinds = ["aws", "oidc", "saml", "x509"].iter().filter(|kind| draft.has(kind)).count();
    if kinds != 1 {
        return Err(Refusal::invalid("Exactly one of aws, oidc, saml and x509 must be set."));
    }
    let pool = collection_of(collection_of(draft.name));
    if draft.old.is_none() && view.find(pool)?.is_some_and(|p| p.body["state"] == "DELETED") {
        return Err(missing(relative(pool)));
    }
    let mapping = &draft.body["attributeMapping"];
    if (draft.has("oidc") || !mapping.is_null()) && mapping["google.subject"].is_null() {
        return draft.refuse("attributeMapping", "It must map google.subject.");
    }
    let is_key = |key: &str| key.starts_with("google.") || key.starts_with("attribute.");
    if let Some((key, _)) = entries(mapping).find(|(key, _)| !is_key(key)) {
        let why = format!("The key {key} starts with neither google. nor attribute.");
        return draft.refuse("attributeMapping", why);
    }
    let issuer = text(&draft.body["oidc"]["issuerUri"]).trim_end_matches('/');
    if draft.old.is_none() && SHARED_ISSUERS.contains(&issuer) && !draft.has("attributeCondition") {
        return Err(Refusal::invalid(
            "The attribute condition must reference one of the provider's claims.",
        ));
    }
    Ok(())
}

fn set_deleted(tx: &Tx, call: &Call, deleted: bool) -> Result<Value> {
    resource::change(tx, call, |body| {
        match (body["state"] == "DELETED", deleted) {
            (true, true) => return Err(missing(relative(&call.name()))),
            (false, false) => return Err(Refusal::precondition("It is not deleted.")),
            _ => body["state"] = if deleted { "DELETED" } else { "ACTIVE" }.into(),
        }
        unset(body, "expireTime");
        if let Some(end) = tx.now().checked_add(RETENTION).ok().filter(|_| deleted) {
            body["expireTime"] = format!("{end:.6}").into();
        }
        Ok(())
    })
}
