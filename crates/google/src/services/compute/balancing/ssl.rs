//! SSL certificates, self-managed and managed, and SSL policies.

use terrane_provider::Problem;
use terrane_value::Path;

use super::super::generated_name::{create_named, name_prefix};
use super::super::{COMPUTE, name};
use super::Scope::{self, Global};
use super::scoped;
use crate::attributes::Attributes;
use crate::runtime::{Declaration, Draft, Rest, Step, field};

pub fn ssl_certificate(scope: Scope) -> Declaration {
    Declaration::resource(
        Rest::at(&COMPUTE, scoped!(scope, "sslCertificates")).create_with(create_named),
    )
    .fields([
        name(),
        name_prefix(),
        field("private_key").input(),
        field("private_key_wo").wire("privateKey").input().needs(&["private_key_wo_version"]),
        field("private_key_wo_version").local().needs(&["private_key_wo"]),
        field("certificate_id").wire("id"),
    ])
    .exactly_one_of(&["private_key", "private_key_wo"])
    .replaces_except(&[])
}

pub fn managed_ssl_certificate() -> Declaration {
    Declaration::resource(Rest::at(&COMPUTE, scoped!(Global, "sslCertificates")))
        .fields([
            field("type").default_to("MANAGED").one_of(&["MANAGED"]),
            field("managed.domains")
                .at_most(100)
                .compare_as(|domain| domain.trim_end_matches('.').to_owned()),
            field("certificate_id").wire("id"),
        ])
        .replaces_except(&[])
}

pub fn ssl_policy(scope: Scope) -> Declaration {
    Declaration::resource(Rest::at(&COMPUTE, scoped!(scope, "sslPolicies")).update(Step::patch()))
        .fields([
            field("min_tls_version")
                .default_to("TLS_1_0")
                .one_of(&["TLS_1_0", "TLS_1_1", "TLS_1_2", "TLS_1_3"]),
            field("profile").default_to("COMPATIBLE").one_of(&[
                "COMPATIBLE",
                "MODERN",
                "RESTRICTED",
                "CUSTOM",
                "FIPS_202205",
            ]),
            field("enabled_features").follows(&["profile", "custom_features"]),
        ])
        .replaces_except(&["custom_features", "min_tls_version", "profile"])
        .adjust(only_the_custom_profile_lists_features)
}

fn only_the_custom_profile_lists_features(draft: &mut Draft) -> Result<(), Problem> {
    let (profile, features) =
        (draft.planned.attr("profile"), draft.planned.attr("custom_features"));
    if profile.is_known()
        && features.is_known()
        && (profile.as_str() == Some("CUSTOM")) == features.is_blank()
    {
        let detail = "The profile CUSTOM needs custom_features, and no other profile takes them.";
        return Err(Problem::error("Invalid combination of arguments", detail)
            .at(Path::root().attr("profile")));
    }
    Ok(())
}
