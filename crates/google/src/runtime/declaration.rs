//! The behaviour of one type: rules for its fields, and how its objects are made and found.

use std::time::Duration;

use serde_json::Value as Json;
use terrane_address::Mode;
use terrane_provider::{Block, Problem};
use terrane_value::Value;

use super::placeholder::{self, Placeholder};
use super::{Draft, Field, conventions, wire};
use crate::attributes::{Attributes, zero};
use crate::client::Client;
use crate::error::{Error, Result};

use crate::settings::Settings;

type Adjustment = fn(&mut Draft) -> Result<(), Problem>;
type LookUp = Box<dyn Fn(&Context, &Value) -> Result<Value> + Send + Sync>;

#[derive(Default)]
pub struct Declaration {
    pub root: Field,
    pub(super) adjustments: Vec<Adjustment>,
    lifecycle: Option<Box<dyn Lifecycle>>,
    look_up: Option<LookUp>,
    /// Takes an object of an older schema version, already fitted to the current shape.
    pub upgrade: Option<fn(u64, Value) -> Value>,
    /// The data source shares the declaration of its resource.
    is_twin: bool,
    is_unattributed: bool,
    shows_empty_blocks: bool,
    /// How long a change may take unless `timeouts` says, when that is not the usual time.
    pub timeout: Option<Duration>,
    updated: Option<&'static [&'static str]>,
}

/// How the objects of a resource type are kept in Google.
pub trait Lifecycle: Send + Sync {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete>;

    /// `None` when the object is gone.
    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>>;

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value>;

    fn delete(&self, context: &Context, prior: &Value) -> Result<()>;

    /// Fills in enough of a blank object for `read`.
    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value>;

    /// What `import` will take for the planned object.
    fn import_id(&self, _context: &Context, _planned: &Value) -> Result<String> {
        Err(Error::new("It cannot be imported."))
    }

    /// Whether each request to create it may make another object.
    fn is_named_on_creation(&self, _context: &Context, _planned: &Value) -> bool {
        false
    }

    /// Reads an object that must exist, for a data source.
    fn look_up(&self, context: &Context, object: &Value) -> Result<Value> {
        self.read(context, object)?.ok_or_else(|| Error::absent("There is no such object."))
    }

    /// Whether a read finds an object that was never made, so that finding it says nothing.
    fn is_always_found(&self) -> bool {
        false
    }

    /// Describes an object that a state holds, unless the cloud has it already.
    fn load(&self, context: &Context, object: &Value) -> Result<()> {
        // Some APIs deny access to what does not exist.
        if !self.is_always_found() && self.read(context, object).is_ok_and(|found| found.is_some())
        {
            return Ok(());
        }
        self.create(context, object).map(drop).map_err(|failed| failed.error)
    }
}

/// A failure, with the object that may exist in spite of it.
pub struct Incomplete {
    pub object: Option<Value>,
    pub error: Error,
}

impl From<Error> for Incomplete {
    fn from(error: Error) -> Self {
        Self { object: None, error }
    }
}

/// What one call has to work with.
pub struct Context<'a> {
    pub client: Client<'a>,
    pub settings: &'a Settings,
    pub root: &'a Field,
    /// The object exists in Google's cloud, and the requests only describe it.
    pub loading: bool,
}

impl Context<'_> {
    /// The object that Google's JSON describes. Fields that are not read come from `known`.
    pub fn decode(&self, json: &Json, known: &Value) -> Result<Value> {
        wire::decode(self.root, json, known)
    }
}

impl Declaration {
    /// A resource whose plan shows the provider's project and deletion policy.
    pub fn resource(lifecycle: impl Lifecycle + 'static) -> Self {
        Self::resource_with_late_defaults(lifecycle)
            .adjust(conventions::provider_project)
            .adjust(conventions::provider_deletion_policy)
    }

    /// A resource that leaves the provider's defaults to apply.
    pub fn resource_with_late_defaults(lifecycle: impl Lifecycle + 'static) -> Self {
        Self { lifecycle: Some(Box::new(lifecycle)), ..Self::default() }
    }

    pub fn data(
        look_up: impl Fn(&Context, &Value) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        Self { look_up: Some(Box::new(look_up)), ..Self::default() }
    }

    /// The data source that reads the same objects as this resource. `identify` turns its
    /// configuration into an object that the resource can read, such as by taking a link apart.
    pub fn into_data(self, identify: fn(&Context, Value) -> Result<Value>) -> Self {
        let Self { root, lifecycle, shows_empty_blocks, .. } = self;
        let look_up = move |context: &Context, config: &Value| {
            let lifecycle =
                lifecycle.as_deref().ok_or_else(|| Error::new("It has no resource."))?;
            lifecycle.look_up(context, &identify(context, config.clone())?)
        };
        Self { root, shows_empty_blocks, is_twin: true, ..Self::data(look_up) }
    }

    /// For a type that has only a shape.
    pub fn unchecked() -> Self {
        Self { lifecycle: Some(Box::new(Placeholder)), ..Self::data(placeholder::look_up) }
    }

    pub fn fields(self, fields: impl IntoIterator<Item = Field>) -> Self {
        Self { root: self.root.fields(fields), ..self }
    }

    /// Applies `rule` to each field at these paths, which may have dots:
    /// `.each(&["name", "disk.source"], Field::replaces)`.
    pub fn each(self, paths: &[&str], rule: impl Fn(Field) -> Field) -> Self {
        Self { root: self.root.each(paths, rule), ..self }
    }

    /// A change of any argument replaces the object, except of these, and of labels, timeouts and the
    /// deletion policy.
    pub fn replaces_except(mut self, updated: &'static [&'static str]) -> Self {
        self.updated = Some(updated);
        self
    }

    /// An empty object in Google's JSON stands for a block, at any depth.
    pub fn shows_empty_blocks(self) -> Self {
        Self { shows_empty_blocks: true, ..self }
    }

    pub fn waits(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// The provider's attribution label is not added to its labels.
    pub fn without_attribution_label(self) -> Self {
        Self { is_unattributed: true, ..self }
    }

    pub fn at_least_one_of(self, names: &'static [&'static str]) -> Self {
        Self { root: self.root.at_least_one_of(names), ..self }
    }

    pub fn upgrade(self, upgrade: fn(u64, Value) -> Value) -> Self {
        Self { upgrade: Some(upgrade), ..self }
    }

    /// Panics if the declaration names a field that the shape lacks.
    pub fn assert_fits(self, type_name: &str, block: &Block) {
        let strangers = self.root.strangers(block.ty());
        assert!(self.is_twin || strangers.is_empty(), "{type_name} has no field {strangers:?}");
    }

    pub fn exactly_one_of(self, names: &'static [&'static str]) -> Self {
        Self { root: self.root.exactly_one_of(names), ..self }
    }

    /// Adds a function that changes or refuses a plan.
    pub fn adjust(mut self, adjustment: Adjustment) -> Self {
        self.adjustments.push(adjustment);
        self
    }

    /// Joins the declaration with the type's shape and with the conventions that apply to it.
    pub fn bind(mut self, mode: Mode, type_name: &str, block: &Block) -> Self {
        if mode == Mode::Managed || self.is_twin {
            let mut fields = conventions::fields(block, mode);
            fields.retain(|field| self.root.children.iter().all(|own| own.name != field.name));
            self.root.children.extend(fields);
            let has = |names: &[&str]| names.iter().all(|name| block.attribute(name).is_some());
            if has(&["terraform_labels", "effective_labels"])
                && conventions::own_labels(|name| has(&[name])).is_some()
            {
                self.adjustments.push(match self.is_unattributed {
                    true => conventions::unattributed_labels,
                    false => conventions::labels,
                });
            }
            if has(&["annotations", "effective_annotations"]) {
                self.adjustments.push(conventions::annotations);
            }
        }
        self.root.name = type_name.into();
        let mut root = self.root.bind(block);
        if self.shows_empty_blocks {
            show_empty_blocks(&mut root);
        }
        if let Some(updated) = self.updated {
            let is_updated =
                |name: &str| updated.contains(&name) || conventions::UPDATED.contains(&name);
            for field in
                root.children.iter_mut().filter(|f| !f.shape.read_only && !is_updated(&f.name))
            {
                field.immutable |= field.replaces.is_none();
            }
        }
        Self { root, ..self }
    }

    pub fn lifecycle(&self) -> Result<&dyn Lifecycle> {
        self.lifecycle.as_deref().ok_or_else(|| Error::new("It is not a managed resource."))
    }

    pub fn look_up(&self, context: &Context, config: &Value) -> Result<Value> {
        let look_up =
            self.look_up.as_ref().ok_or_else(|| Error::new("It is not a data source."))?;
        let found = look_up(context, config)?;
        // A collection in which Google lists nothing is empty, so that it can be iterated over.
        let is_empty = |field: &&Field| {
            let Field { name, shape, .. } = field;
            field.is_read()
                && shape.read_only
                && shape.ty.is_collection()
                && found.attr(name).is_null()
        };
        Ok(self.root.children.iter().filter(is_empty).fold(found.clone(), |found, field| {
            found.with_entry(field.name.clone(), zero(&field.shape.ty))
        }))
    }
}

fn show_empty_blocks(parent: &mut Field) {
    for block in parent.children.iter_mut().filter(|field| field.has_objects()) {
        block.send_empty = true;
        show_empty_blocks(block);
    }
}

/// Creates, updates or deletes. A failure says what exists after it.
pub fn apply(
    lifecycle: &dyn Lifecycle,
    context: &Context,
    prior: &Value,
    planned: &Value,
    config: &Value,
) -> Result<Value, Incomplete> {
    if planned.is_null() {
        let failed = |error| Incomplete { object: Some(prior.clone()), error };
        return lifecycle.delete(context, prior).map(|()| planned.clone()).map_err(failed);
    }
    // Write-only arguments reach Google from the configuration, and never reach the state.
    let write_only_from = |object: &Value, source: &Value| {
        let fields = context.root.children.iter().filter(|field| field.shape.write_only);
        fields.fold(object.clone(), |object, field| {
            object.with_entry(field.name.clone(), source.attr(&field.name).clone())
        })
    };
    let wanted = write_only_from(planned, config);
    let outcome = if prior.is_null() {
        lifecycle.create(context, &wanted)
    } else {
        lifecycle.update(context, prior, &wanted).map_err(|error| {
            // Some steps of the update may have been taken.
            let current = lifecycle.read(context, prior).ok().flatten();
            Incomplete { object: current.or_else(|| Some(prior.clone())), error }
        })
    };
    let storable = |object: Value| write_only_from(&object, planned).unknown_as_null();
    outcome
        .map(storable)
        .map_err(|failed| Incomplete { object: failed.object.map(storable), ..failed })
}
