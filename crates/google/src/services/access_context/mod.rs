//! Access Context Manager: access policies, levels and perimeters.

mod entries;

use serde_json::Value as Json;
use terrane_value::Value;

pub use entries::{level_condition, perimeter_resource, perimeter_rule};

use crate::attributes::Attributes;
use crate::error::{Error, Result, elements};
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, escape, last_segment};
use crate::operation::{Api, long_running};
use crate::runtime::{Context, Declaration, Field, Incomplete, Lifecycle, Rest, Step, field};

static CONTEXT: Api =
    Api { base: "https://accesscontextmanager.googleapis.com/v1/", wait: long_running };

const POLICY: Pattern = Pattern("accessPolicies/{name}");
const IDENTITY_TYPES: &[&str] =
    &["IDENTITY_TYPE_UNSPECIFIED", "ANY_IDENTITY", "ANY_USER_ACCOUNT", "ANY_SERVICE_ACCOUNT"];
const RESTRICTIONS: &[&str] = &[
    "SOURCE_RESTRICTION_UNSPECIFIED",
    "SOURCE_RESTRICTION_ENABLED",
    "SOURCE_RESTRICTION_DISABLED",
];

pub static ACCESS_POLICY_POLICY: Parent =
    Parent { fetch: Fetch::PostWithBody, ..Parent::new(&CONTEXT, POLICY, "name") };

pub fn policy() -> Declaration {
    let rest = Rest::at(&CONTEXT, POLICY)
        .id(Pattern("{name}"))
        .named_by_google(|policy, made| policy.with_entry("name", number_of(made).into()))
        .before_send(|context, policy, mut body| {
            if context.loading {
                body["name"] = POLICY.name(policy)?.into();
            }
            Ok(body)
        })
        .update(Step::patch_with_mask());
    Declaration::resource_with_late_defaults(rest)
        .each(&["parent", "scopes"], Field::replaces)
        .fields([field("name").decode(|name, _| name.as_str().map(last_segment).into())])
}

fn number_of(policy: &Json) -> &str {
    last_segment(policy["name"].as_str().unwrap_or_default())
}

pub fn policy_data() -> Declaration {
    Declaration::data(|context, config| {
        let parent = config.text("parent");
        let url = CONTEXT.url(&format!("accessPolicies?parent={}", escape(parent)));
        let policies = context.client.list(&url, "accessPolicies")?;
        let has_scopes = |policy: &&Json| {
            let scopes = elements(&policy["scopes"]).iter().map(Json::as_str);
            scopes.eq(config.items("scopes").iter().map(Value::as_str))
        };
        let policy = (policies.iter().find(has_scopes)).ok_or_else(|| {
            Error::absent(format!("{parent} has no access policy of that scope."))
        })?;
        Ok(config
            .with_entry("id", number_of(policy).into())
            .with_entry("name", number_of(policy).into())
            .with_entry("title", policy["title"].as_str().unwrap_or_default().into()))
    })
}

pub fn level() -> Declaration {
    in_policy(Pattern("{+parent}/accessLevels")).fields([field("basic")
        .conflicts(&["custom"])
        .fields([
            field("combining_function").one_of(&["AND", "OR"]).default_when_absent("AND"),
            field("conditions").fields([device_policy()]),
        ])])
}

fn device_policy() -> Field {
    field("device_policy").fields([
        field("require_screen_lock").wire("requireScreenlock"),
        field("allowed_device_management_levels").one_of(&[
            "MANAGEMENT_UNSPECIFIED",
            "NONE",
            "BASIC",
            "COMPLETE",
        ]),
        field("allowed_encryption_statuses").one_of(&[
            "ENCRYPTION_UNSPECIFIED",
            "ENCRYPTION_UNSUPPORTED",
            "UNENCRYPTED",
            "ENCRYPTED",
        ]),
        field("os_constraints.os_type").one_of(&[
            "OS_UNSPECIFIED",
            "DESKTOP_MAC",
            "DESKTOP_WINDOWS",
            "DESKTOP_LINUX",
            "DESKTOP_CHROME_OS",
            "ANDROID",
            "IOS",
        ]),
    ])
}

pub fn perimeter() -> Declaration {
    let identity_type = |path| {
        let is_unspecified = |prior: &Value, new: &Value| {
            prior.is_blank() && new.as_str() == Some(IDENTITY_TYPES[0])
        };
        field(path).one_of(IDENTITY_TYPES).same_if(is_unspecified)
    };
    let config = |name| {
        field(name).at_least_one_of(&["access_levels", "resources", "restricted_services"]).fields(
            [
                identity_type("ingress_policies.ingress_from.identity_type"),
                identity_type("egress_policies.egress_from.identity_type"),
                field("egress_policies.egress_from.source_restriction").one_of(RESTRICTIONS),
            ],
        )
    };
    in_policy(Pattern("{+parent}/servicePerimeters")).fields([
        field("perimeter_type")
            .replaces()
            .one_of(&["PERIMETER_TYPE_REGULAR", "PERIMETER_TYPE_BRIDGE"])
            .default_when_absent("PERIMETER_TYPE_REGULAR"),
        config("status"),
        config("spec"),
    ])
}

fn in_policy(collection: Pattern) -> Declaration {
    let rest = Rest::at(&CONTEXT, Pattern("{+name}"))
        .collection(collection)
        .import_with(|name, blank| {
            Ok(blank.with_entry("name", name.into()).with_entry("parent", policy_of(name)?.into()))
        })
        .update(Step::patch_with_mask());
    Declaration::resource_with_late_defaults(InTurn(rest))
        .fields([field("name").replaces(), field("parent").local().replaces()])
}

/// `accessPolicies/NUMBER` for the name of a level or a perimeter.
fn policy_of(name: &str) -> Result<&str> {
    let policy = name.rsplitn(3, '/').nth(2).filter(|policy| POLICY.parse_full(policy).is_some());
    policy.ok_or_else(|| {
        Error::new(format!(
            "{name:?} does not have the form accessPolicies/POLICY/COLLECTION/NAME."
        ))
    })
}

/// Google aborts one of two changes that are made at once within a policy.
struct InTurn(Rest);

impl InTurn {
    fn run<T>(context: &Context, object: &Value, work: impl FnOnce() -> T) -> T {
        context.client.coordination.in_turn(object.text("parent"), work)
    }
}

impl Lifecycle for InTurn {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        Self::run(context, planned, || self.0.create(context, planned))
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        self.0.read(context, current)
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        Self::run(context, planned, || Lifecycle::update(&self.0, context, prior, planned))
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        Self::run(context, prior, || self.0.delete(context, prior))
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        self.0.import_id(context, planned)
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        self.0.import(context, id, blank)
    }
}
