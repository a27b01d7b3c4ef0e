//! What the engine asks of a provider. Calls block, and many threads make them at once.
//! No value that crosses this boundary carries marks.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{Mode, ResourceInstance};
use terrane_value::{Path, Value};

use crate::{Answer, Problem, Schema};

/// A provider before it is configured: it has schemas and validates, but reaches nothing.
pub trait Provider: Send + Sync {
    fn config_schema(&self) -> Arc<Schema>;

    fn schema(&self, mode: Mode, type_name: &str) -> Option<Arc<Schema>>;

    fn type_names(&self, mode: Mode) -> Vec<String>;

    /// Values may be unknown, here and in `validate`.
    fn validate_config(&self, config: &Value) -> Vec<Problem>;

    fn validate(&self, mode: Mode, type_name: &str, config: &Value) -> Vec<Problem>;

    /// While planning, `config` may hold unknown values.
    fn configure(&self, config: &Value) -> Answer<Arc<dyn Session>>;
}

/// One configuration of a provider.
pub trait Session: Send + Sync {
    /// Turns an object as the state stores it into a value of the current schema.
    fn upgrade(&self, call: Call<'_>, version: u64, stored: Stored<'_>) -> Answer<Value>;

    /// Refreshes an object. A null value means that it is gone.
    fn read(&self, call: Call<'_>, current: &Remote) -> Answer<Remote>;

    /// Never asked about a deletion, which has only one possible plan.
    fn plan(&self, call: Call<'_>, request: PlanRequest<'_>) -> Answer<Planned>;

    /// Creates when `prior` is null, deletes when `planned` is null, and otherwise updates.
    fn apply(&self, call: Call<'_>, request: ApplyRequest<'_>) -> Answer<Applied>;

    /// Gives just enough of the object for `read`, which the engine calls next.
    fn import(&self, call: Call<'_>, id: &str) -> Answer<Remote>;

    fn read_data(&self, call: Call<'_>, config: &Value) -> Answer<Value>;

    /// Whether objects exist outside the state, so that a crash during a create could lose one.
    fn has_remote_objects(&self) -> bool {
        true
    }
}

/// On whose behalf a request is made.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub address: &'a ResourceInstance,
}

impl Call<'_> {
    pub fn type_name(&self) -> &str {
        &self.address.resource.type_name
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Stored<'a> {
    Json(&'a str),
    /// The flat map of Terraform 0.11 and older.
    Flat(&'a BTreeMap<String, String>),
}

/// A remote object as its provider describes it.
#[derive(Debug, Clone)]
pub struct Remote {
    pub value: Value,
    /// The provider's own notes, stored unread.
    pub private: Arc<[u8]>,
}

impl Remote {
    pub fn new(value: Value) -> Self {
        Self { value, private: Arc::default() }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct PlanRequest<'a> {
    /// Null for a create.
    pub prior: &'a Remote,
    /// The configuration, with computed attributes that it leaves unset taken from `prior`.
    pub proposed: &'a Value,
    pub config: &'a Value,
}

#[derive(Debug)]
pub struct Planned {
    pub object: Remote,
    /// Paths at which a difference from the prior value forces replacement.
    pub replace: Vec<Path>,
    /// The old SDK departs from the configuration and from its own plans, and is excused.
    pub lenient: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct ApplyRequest<'a> {
    pub prior: &'a Value,
    pub planned: &'a Remote,
    pub config: &'a Value,
}

#[derive(Debug)]
pub struct Applied {
    pub object: Remote,
    pub lenient: bool,
}
