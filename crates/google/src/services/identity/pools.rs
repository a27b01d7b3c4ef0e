//! Workload identity pools and their providers.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::{Result, elements};
use crate::iam::{Fetch, Parent};
use crate::names::Pattern;
use crate::operation::{Api, long_running};
use crate::runtime::{Context, Declaration, Field, Rest, Step, check, field};

static IAM: Api = Api { base: "https://iam.googleapis.com/v1/", wait: long_running };

const POOL: Pattern = Pattern(
    "projects/{project}/locations/global/workloadIdentityPools/{workload_identity_pool_id}",
);
const PROVIDER: Pattern = Pattern(
    "projects/{project}/locations/global/workloadIdentityPools/{workload_identity_pool_id}/\
     providers/{workload_identity_pool_provider_id}",
);

pub static POOL_POLICY: Parent =
    Parent { fetch: Fetch::PostWithBody, ..Parent::new(&IAM, POOL, "workload_identity_pool_id") };

fn rest(name: Pattern, id_parameter: &'static str) -> Rest {
    Rest::at(&IAM, name)
        .id_parameter(id_parameter)
        .before_read(|_, _, object, json| Ok((json["state"] != "DELETED").then_some(object)))
        .update(Step::patch_with_mask())
}

fn id(name: &str) -> Field {
    field(name)
        .local()
        .replaces()
        .matching(
            r"[0-9a-z-]{4,32}(\.svc\.id\.goog)?",
            "4 to 32 lower-case letters, digits and hyphens",
        )
        .check(|value| check::text(value, "free of the prefix gcp-", |id| !id.starts_with("gcp-")))
}

pub fn pool() -> Declaration {
    let rest = rest(POOL, "workloadIdentityPoolId")
        .after_create(|rest, context, pool| match pool.items("attestation_rules") {
            [] => Ok(()),
            _ => set_rules(rest, context, pool, pool),
        })
        .fetch_with(fetch_pool)
        .update(Step::custom(set_rules).of(&["attestation_rules"]));
    Declaration::resource(rest).fields([
        id("workload_identity_pool_id"),
        field("mode").one_of(&["FEDERATION_ONLY", "TRUST_DOMAIN", "SYSTEM_TRUST_DOMAIN"]),
        field("attestation_rules").output().decode(|rules, _| rules.clone()),
        field("inline_certificate_issuance_config")
            .exactly_one_of(&["ca_pools", "use_default_shared_ca"]),
        field("inline_certificate_issuance_config.key_algorithm").one_of(&[
            "RSA_2048",
            "RSA_3072",
            "RSA_4096",
            "ECDSA_P256",
            "ECDSA_P384",
        ]),
        trust_bundles(),
    ])
}

/// Google keeps them in a map, by domain.
fn trust_bundles() -> Field {
    field("inline_trust_config.additional_trust_bundles")
        .encode(|bundles, _| {
            let keyed = elements(&bundles).iter().filter_map(|bundle| {
                let mut bundle = bundle.as_object()?.clone();
                Some((bundle.remove("trustDomain")?.as_str()?.to_owned(), Json::from(bundle)))
            });
            keyed.collect()
        })
        .decode(|bundles, _| {
            let listed =
                bundles.as_object().into_iter().flatten().filter_map(|(domain, bundle)| {
                    let mut bundle = bundle.as_object()?.clone();
                    bundle.insert("trustDomain".into(), domain.as_str().into());
                    Some(bundle)
                });
            listed.collect()
        })
}

fn fetch_pool(rest: &Rest, context: &Context, pool: &Value) -> Result<Json> {
    let url = rest.url(pool)?;
    let mut json = context.client.get(&url)?;
    // Only a trust domain can have rules.
    if json["mode"].as_str().is_some_and(|mode| mode.ends_with("TRUST_DOMAIN")) {
        let rules = context.client.list(&(url + ":listAttestationRules"), "attestationRules")?;
        json["attestationRules"] = rules.into();
    }
    Ok(json)
}

fn set_rules(rest: &Rest, context: &Context, _: &Value, pool: &Value) -> Result<()> {
    let rule = |rule: &Value| json!({"googleCloudResource": rule.text("google_cloud_resource")});
    let rules: Json = pool.items("attestation_rules").iter().map(rule).collect();
    rest.post(context, pool, ":setAttestationRules", &json!({"attestationRules": rules}))
}

pub fn provider() -> Declaration {
    Declaration::resource(rest(PROVIDER, "workloadIdentityPoolProviderId"))
        .fields([
            field("workload_identity_pool_id").local().replaces(),
            id("workload_identity_pool_provider_id"),
            field("oidc.jwks_json").compare_as(|text| {
                text.parse::<Json>().map_or(text.to_owned(), |json| json.to_string())
            }),
        ])
        .exactly_one_of(&["aws", "oidc", "saml", "x509"])
}
