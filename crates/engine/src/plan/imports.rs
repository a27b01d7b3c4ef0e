//! `import` blocks.

use std::collections::HashMap;

use terrane_address::{ConfigResource, ObjectAddress, ResourceInstance, Target};
use terrane_config::graph::Part;
use terrane_config::{Import, Module};
use terrane_hcl::{Diagnostic, Expr, Span};
use terrane_plan::{Activity, Goal};
use terrane_provider::Schema;
use terrane_value::{Marks, Type, Value, convert, json};

use super::Planner;
use crate::driver::{Driver, Loaded};
use crate::expansion::Repeat;
use crate::resource::Prepared;
use crate::run::{Outcome, Run, for_all};
use crate::scope::Scope;
use crate::validate::missing_import_target;

pub type Declared<'a> = (&'a Module, &'a Import);

pub struct Wanted {
    /// Empty when there is an identity.
    pub id: String,
    identity: Option<Value>,
    header: Option<Span>,
}

impl Wanted {
    pub fn by_id(id: &str) -> Self {
        Self { id: id.into(), identity: None, header: None }
    }

    pub fn of(scope: &Scope<'_>, import: &Import, schema: &Schema) -> Outcome<Self> {
        let id = import.id.as_ref().map(|expr| id(scope, expr)).transpose()?.unwrap_or_default();
        let identity = import.identity.as_ref().map(|expr| identity(scope, expr, schema));
        Ok(Self { id, identity: identity.transpose()?, header: Some(import.header) })
    }
}

impl Planner<'_> {
    /// The imports into one block, whose instances are known by now.
    pub(super) fn wanted_imports(
        &self,
        prepared: &Prepared<'_>,
        block: &ConfigResource,
    ) -> Outcome<HashMap<ResourceInstance, Wanted>> {
        let mut wanted = HashMap::new();
        let declared = self.imports.get(block).filter(|_| self.options.goal == Goal::Converge);
        let sites = declared.into_iter().flatten().flat_map(|&(module, import)| {
            self.run.frames(module.id).iter().map(move |frame| (module, import, frame))
        });
        for_all(sites, |(module, import, frame)| {
            let scope = self.run.scope(module, Some(frame), Part::Enter);
            for repeat in repeats(&scope, import)? {
                let scope = scope.clone().repeated(repeat);
                let Some(mut address) =
                    Target::from_traversal(&scope.address_of(&import.to)?)?.instance()
                else {
                    continue;
                };
                address.module =
                    frame.address.steps().iter().chain(address.module.steps()).cloned().collect();
                let home = self.run.frames[prepared.module.id.0]
                    .get()
                    .and_then(|frames| frames.find(&address.module));
                if home
                    .and_then(|home| {
                        home.resources[prepared.index].get()?.expansion.position(&address.key)
                    })
                    .is_none()
                {
                    return Err(missing_import_target(&address).into());
                }
                let twice = format!("More than one import names {address}.");
                if wanted.insert(address, Wanted::of(&scope, import, prepared.schema)?).is_some() {
                    return Err(Diagnostic::error("Duplicate import configuration", twice)
                        .at(import.header)
                        .into());
                }
            }
            Ok(())
        })?;
        Ok(wanted)
    }
}

impl Run<'_> {
    pub fn import(
        &self,
        driver: &Driver<'_>,
        address: &ObjectAddress,
        wanted: &Wanted,
    ) -> Outcome<Loaded> {
        let instance = &address.instance;
        let look_up = || {
            let (session, call) = (driver.session()?, driver.call(instance)?);
            let found = driver.accept(
                match &wanted.identity {
                    Some(identity) => session.import_identity(call, identity),
                    None => session.import(call, &wanted.id),
                },
                instance,
            )?;
            driver.conforming(&found.value, instance)?;
            Ok(driver.loaded(found, &driver.null()))
        };
        let identity = wanted.identity.as_ref().map(describe);
        let (kind, name) = identity.as_ref().map_or(("id", &wanted.id), |text| ("identity", text));
        let stub =
            self.observe(address, Activity::Import, Some((kind, name)), look_up, |stub| {
                Some(&stub.value)
            })?;
        driver.refresh(address, &stub)?.ok_or_else(|| {
            let detail = format!(
                "The provider finds no object with the {kind} {name:?}. \
                 Check it, and the provider's project and region."
            );
            let error = Diagnostic::error("Cannot import non-existent remote object", detail);
            error.at_opt(wanted.header).with_address(instance).into()
        })
    }
}

/// Unlike a resource's, an import's `for_each` takes any collection, since its keys name nothing.
fn repeats(scope: &Scope<'_>, import: &Import) -> Outcome<Vec<Repeat>> {
    let Some(expr) = &import.for_each else { return Ok(vec![Repeat::Single]) };
    let collection = scope.evaluate(expr)?;
    if collection.is_null()
        || !collection.is_wholly_known()
        || collection.ty().is_primitive()
        || !collection.marks().is_empty()
    {
        let detail = "An import repeats over a list, set or map that is known in the plan and not sensitive.";
        return Err(scope
            .explain(Diagnostic::error("Invalid for_each argument", detail), expr)
            .into());
    }
    Ok(crate::expansion::pairs(&collection)
        .map(|(key, value)| Repeat::Each { key, value })
        .collect())
}

/// The provider's identity, with null for each optional attribute that is left out.
fn identity(scope: &Scope<'_>, expr: &Expr, schema: &Schema) -> Outcome<Value> {
    let invalid = |detail: String| {
        scope.explain(Diagnostic::error("Invalid import identity argument", detail), expr)
    };
    let shape = schema
        .identity
        .as_ref()
        .ok_or_else(|| invalid("This resource type has no identity. Import it by id.".into()))?;
    let attributes = shape.block.attributes().iter();
    let ty = Type::object_with_optionals(
        attributes.map(|a| (a.name.clone(), a.ty.clone(), !a.required)),
    );
    let given = scope.evaluate(expr)?;
    if given.is_null() || !given.is_wholly_known() || !given.deep_marks().is_empty() {
        let detail =
            "The identity must be known in the plan, and neither null, sensitive nor ephemeral.";
        return Err(invalid(detail.into()).into());
    }
    Ok(convert(&given, &ty)
        .map_err(|error| invalid(format!("The identity does not fit: {error}.")))?)
}

/// Such as `name=a,project=p`.
fn describe(identity: &Value) -> String {
    let entries =
        identity.entries().unwrap_or_default().iter().filter(|(_, value)| !value.is_null());
    let text = |value: &Value| {
        value.as_str().map_or_else(|| json::encode_plain(value).unwrap_or_default(), String::from)
    };
    entries.map(|(name, value)| format!("{name}={}", text(value))).collect::<Vec<_>>().join(",")
}

fn id(scope: &Scope<'_>, expr: &Expr) -> Outcome<String> {
    let value = convert(&scope.evaluate(expr)?, &Type::String).unwrap_or(Value::null(Type::String));
    let detail = match value.as_str() {
        _ if !value.is_known() => {
            "The id must be known in the plan, but it depends on values that only the apply will give."
        }
        _ if value.marks().contains(Marks::EPHEMERAL) => {
            "The id is kept in the plan, so it cannot be ephemeral."
        }
        None | Some("") => "The id must be a string that is not empty.",
        Some(id) => return Ok(id.to_owned()),
    };
    Err(scope.explain(Diagnostic::error("Invalid import id argument", detail), expr).into())
}
