//! Artifact Registry: repositories, their IAM policies, and where they can be.

use serde_json::Value as Json;
use terrane_value::{Type, Value};

use crate::attributes::Attributes;
use crate::error::{Result, elements};
use crate::iam::Parent;
use crate::names::{Pattern, last_segment};
use crate::operation::{Api, long_running};
use crate::runtime::{Context, Declaration, Field, Rest, Step, check, field};

static REGISTRY: Api = Api {
    base: "https://artifactregistry.googleapis.com/v1/",
    // An update is answered with the repository, and the rest with operations.
    wait: |api, client, answer| match answer.get("format") {
        Some(_) => Ok(answer),
        None => long_running(api, client, answer),
    },
};

const REPOSITORY: Pattern =
    Pattern("projects/{project}/locations/{location}/repositories/{repository_id}");
const UNSPECIFIED: &str = "VERSION_POLICY_UNSPECIFIED";
const REMOTES: &[&str] = &[
    "apt_repository",
    "common_repository",
    "docker_repository",
    "maven_repository",
    "npm_repository",
    "python_repository",
    "yum_repository",
];

pub static REPOSITORY_POLICY: Parent = Parent {
    respell: |context, object| match object.text("repository").contains('/') {
        true => Ok(object),
        false => in_region(context, object),
    },
    ..Parent::new(
        &REGISTRY,
        Pattern("projects/{project}/locations/{location}/repositories/{repository}"),
        "repository",
    )
};

pub fn repository() -> Declaration {
    let rest = Rest::at(&REGISTRY, REPOSITORY)
        .id_parameter("repositoryId")
        .create_with(|rest, context, planned| {
            let repository = in_region(context, planned.clone())?;
            REGISTRY.finish(&context.client, rest.start_creating(context, &repository)?)?;
            Ok(repository)
        })
        .update(Step::patch_with_mask());
    Declaration::resource(rest).fields([
        field("repository_id").local().replaces(),
        field("location").local().replaces(),
        field("name").decode(|name, _| name.as_str().map(last_segment).into()),
        field("format").replaces().compare_as(str::to_uppercase),
        field("kms_key_name").replaces(),
        field("mode")
            .replaces()
            .one_of(&["STANDARD_REPOSITORY", "VIRTUAL_REPOSITORY", "REMOTE_REPOSITORY"])
            .default_to("STANDARD_REPOSITORY"),
        cleanup_policies(),
        field("maven_config").same_if(|prior, new| is_plain(prior) && is_plain(new)).fields([
            field("allow_snapshot_overwrites").replaces(),
            field("version_policy")
                .replaces()
                .one_of(&[UNSPECIFIED, "RELEASE", "SNAPSHOT"])
                .default_when_absent(UNSPECIFIED),
        ]),
        remote_config(),
        field("virtual_repository_config.upstream_policies").unordered(),
        field("vulnerability_scanning_config")
            .server_default()
            .fields([field("enablement_config").one_of(&["INHERITED", "DISABLED"])]),
    ])
}

/// A location that is not set is the provider's region.
fn in_region(context: &Context, object: Value) -> Result<Value> {
    if !object.text("location").is_empty() {
        return Ok(object);
    }
    let located = context.settings.locate(Pattern("{region}"), &object)?;
    Ok(object.with_entry("location", located.attr("region").clone()))
}

fn is_plain(maven: &Value) -> bool {
    maven.children().all(|config| {
        !config.flag("allow_snapshot_overwrites")
            && ["", UNSPECIFIED].contains(&config.text("version_policy"))
    })
}

/// Google keeps them in a map by id.
fn cleanup_policies() -> Field {
    let age = |name| {
        let wanted = "a whole number followed by s, m, h or d";
        field(name)
            .check(move |age| {
                check::text(age, wanted, |age| age.is_empty() || seconds(age).is_some())
            })
            .compare_as(in_seconds)
            .encode(|age, _| age.as_str().map(in_seconds).into())
    };
    field("cleanup_policies")
        .encode(|list, _| {
            let entry = |mut policy: Json| {
                let id = policy.as_object_mut()?.remove("id")?;
                Some((id.as_str()?.to_owned(), policy))
            };
            elements(&list).iter().cloned().filter_map(entry).collect()
        })
        .decode(|map, _| {
            let with_id = |(id, policy): (&String, &Json)| {
                let mut policy = policy.as_object().cloned().unwrap_or_default();
                policy.insert("id".into(), id.as_str().into());
                policy
            };
            map.as_object().into_iter().flatten().map(with_id).collect()
        })
        .fields([
            field("action").one_of(&["DELETE", "KEEP"]),
            field("condition.tag_state").one_of(&["TAGGED", "UNTAGGED", "ANY"]).default_to("ANY"),
            age("condition.older_than"),
            age("condition.newer_than"),
        ])
}

fn seconds(age: &str) -> Option<u64> {
    let mut units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86400)].into_iter();
    units
        .find_map(|(unit, length)| age.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(length))
}

fn in_seconds(age: &str) -> String {
    seconds(age).map_or_else(|| age.to_owned(), |seconds| format!("{seconds}s"))
}

fn remote_config() -> Field {
    let public = |remote: &str, choices| {
        field(&format!("{remote}.public_repository"))
            .one_of(choices)
            .conflicts(&["custom_repository"])
    };
    let base = |remote: &str, choices| {
        field(&format!("{remote}.public_repository.repository_base")).one_of(choices)
    };
    let centos = &["CENTOS", "CENTOS_DEBUG", "CENTOS_VAULT", "CENTOS_STREAM", "ROCKY", "EPEL"];
    field("remote_repository_config")
        .replaces_if(|prior, new| !new.is_known() || prior.len() != new.len())
        .conflicts(&["virtual_repository_config"])
        .exactly_one_of(REMOTES)
        .fields([
            field("disable_upstream_validation").input(),
            public("docker_repository", &["DOCKER_HUB"]),
            public("maven_repository", &["MAVEN_CENTRAL"]),
            public("npm_repository", &["NPMJS"]),
            public("python_repository", &["PYPI"]),
            base("apt_repository", &["DEBIAN", "UBUNTU", "DEBIAN_SNAPSHOT"]),
            base("yum_repository", centos),
        ])
        .each(REMOTES, Field::replaces)
        .each(&["description", "upstream_credentials"], Field::replaces)
}

pub fn locations_data() -> Declaration {
    Declaration::data(|context, config| {
        let project = Pattern("projects/{project}");
        let located = context.settings.locate(project, config)?;
        let url = REGISTRY.url(&project.path(&located)?) + "/locations";
        let listed = context.client.list(&url, "locations")?;
        let mut ids: Vec<_> = listed.iter().filter_map(|l| l["locationId"].as_str()).collect();
        ids.sort_unstable();
        Ok(located
            .with_entry("id", project.name(&located)?.into())
            .with_entry("locations", Value::list(Type::String, ids.into_iter().map(Value::from))))
    })
}
