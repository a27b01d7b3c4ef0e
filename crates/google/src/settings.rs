//! The provider block, apart from credentials and endpoints, which are the transport's.

use terrane_value::{Type, Value};

use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::{Pattern, last_segment};
use crate::runtime::{Field, check, field};

const STRATEGY: &str = "terraform_attribution_label_addition_strategy";

pub fn fields() -> Vec<Field> {
    vec![
        field("credentials").conflicts(&["access_token", "external_credentials"]),
        field("access_token").conflicts(&["external_credentials"]),
        field("project").check(check::not_empty),
        field("region").check(check::not_empty),
        field("zone").check(check::not_empty),
        field(STRATEGY).one_of(&["CREATION_ONLY", "PROACTIVE"]),
    ]
}

/// The defaults that environment variables give, or empty text.
#[derive(Clone)]
pub struct Environment {
    project: String,
    region: String,
    zone: String,
}

impl Environment {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let first = |names: &[&str]| {
            let mut values = names.iter().filter_map(|name| variable(name));
            values.find(|value| !value.is_empty()).unwrap_or_default()
        };
        Self {
            project: first(&[
                "GOOGLE_PROJECT",
                "GOOGLE_CLOUD_PROJECT",
                "GCLOUD_PROJECT",
                "CLOUDSDK_CORE_PROJECT",
            ]),
            region: first(&["GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"]),
            zone: first(&["GOOGLE_ZONE", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE"]),
        }
    }
}

/// While planning, any of these may be unknown. Text that is not set is empty.
pub struct Settings {
    pub project: Value,
    pub region: Value,
    pub zone: Value,
    pub deletion_policy: Value,
    pub default_labels: Value,
    pub attribution: Option<Attribution>,
    /// Where ours is better than the official provider, it must do as that does, and warn.
    pub follows_official: bool,
    pub beta: bool,
}

/// Which resources get the label that says Terraform made them. `None` stands for not known yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Attribution {
    Never,
    OnCreation,
    Always,
}

impl Settings {
    pub fn new(config: &Value, environment: &Environment, options: crate::Options) -> Self {
        let or = |name, fallback: &str| match config.attr(name) {
            given if given.is_blank() => fallback.into(),
            given => given.as_str().map_or(Value::unknown(Type::String), Value::from),
        };
        let (add, strategy) =
            (config.attr("add_terraform_attribution_label"), config.attr(STRATEGY));
        let attribution = match (add.as_bool(), strategy.as_str()) {
            (Some(false), _) => Some(Attribution::Never),
            _ if !add.is_known() || !strategy.is_known() => None,
            (_, Some("PROACTIVE")) => Some(Attribution::Always),
            _ => Some(Attribution::OnCreation),
        };
        let region = or("region", &environment.region);
        Self {
            project: or("project", &environment.project),
            region: region.as_str().map(last_segment).map_or(region.clone(), Value::from),
            zone: or("zone", &environment.zone),
            deletion_policy: or("deletion_policy", ""),
            default_labels: config.attr("default_labels").clone(),
            attribution,
            follows_official: options.follows_official,
            beta: options.beta,
        }
    }

    /// The provider's value for a resource's `project`, `region` or `zone`.
    pub fn location(&self, name: &str) -> Option<Value> {
        Some(match name {
            "project" => self.project.clone(),
            "zone" => self.zone.clone(),
            "region" if !self.region.is_blank() => self.region.clone(),
            "region" => match self.zone.as_str().and_then(|zone| zone.rsplit_once('-')) {
                Some((region, _)) => region.into(),
                None => self.zone.clone(),
            },
            _ => return None,
        })
    }

    /// Gives `object` the project, region and zone that `pattern` needs, as bare names.
    pub fn locate(&self, pattern: Pattern, object: &Value) -> Result<Value> {
        let mut object = object.clone();
        for name in pattern.attributes() {
            let Some(fallback) = self.location(name) else { continue };
            let value = match object.text(name) {
                "" if fallback.is_blank() => return Err(not_set(name)),
                "" if !fallback.is_known() => {
                    let message = format!("The provider's {name} is not known until apply.");
                    return Err(Error::new(message));
                }
                "" => fallback,
                given if name != "project" && given.contains('/') => last_segment(given).into(),
                _ => continue,
            };
            object = object.with_entry(name, value);
        }
        Ok(object)
    }

    pub fn deletion_policy_or(&self, fallback: &str) -> Value {
        if self.deletion_policy.is_blank() { fallback.into() } else { self.deletion_policy.clone() }
    }
}

pub fn not_set(name: &str) -> Error {
    let variable = name.to_uppercase();
    Error::new(format!(
        "No {name} is set. Set {name:?} here or in the provider block, or set GOOGLE_{variable}."
    ))
}
