//! What the engine asks of a provider. Calls block, and many threads make them at once.
//! No value that crosses this boundary carries marks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use terrane_address::{Mode, ProviderSource, ResourceInstance};
use terrane_value::{Path, Value};

use crate::{Answer, Function, FunctionFailure, Problem, Schema};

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

    /// The shape of a module's `provider_meta` block, if the provider takes one.
    fn meta_schema(&self) -> Option<Arc<Schema>> {
        None
    }

    fn function(&self, _name: &str) -> Option<Function> {
        None
    }

    /// The arguments fit the parameters that `function` gave.
    fn call(&self, name: &str, _arguments: &[Value]) -> Result<Value, FunctionFailure> {
        Err(format!("the provider has no function {name:?}").into())
    }

    /// A hint that calls will follow. It returns at once, and a failure shows in the first call.
    fn warm_up(&self) {}

    /// Asks all sessions to give up what is under way. Their calls then end with errors.
    fn stop(&self) {}
}

/// One configuration of a provider.
pub trait Session: Send + Sync {
    /// Turns an object as the state stores it into a value of the current schema.
    fn upgrade(&self, call: Call<'_>, version: u64, stored: Stored<'_>) -> Answer<Value>;

    /// Turns an identity stored in an older version into a value of the current schema.
    fn upgrade_identity(&self, call: Call<'_>, _stored: StoredIdentity<'_>) -> Answer<Value> {
        unsupported(call, "upgrade the identity of")
    }

    /// Turns an object of another type, or of another provider, into one of this call's type.
    fn convert(&self, call: Call<'_>, _source: Foreign<'_>) -> Answer<Remote> {
        Answer::failed(Problem::cannot_convert(call.type_name()))
    }

    /// Refreshes an object. A null value means that it is gone.
    fn read(&self, call: Call<'_>, current: &Remote) -> Answer<Remote>;

    /// Plans a create or an update.
    fn plan(&self, call: Call<'_>, request: PlanRequest<'_>) -> Answer<Planned>;

    /// A chance to warn or refuse. Gives the private data for the deletion.
    fn plan_delete(&self, _call: Call<'_>, prior: &Remote) -> Answer<Arc<[u8]>> {
        Answer::ok(prior.private.clone())
    }

    /// Creates when `prior` is null, deletes when `planned` is null, and otherwise updates.
    fn apply(&self, call: Call<'_>, request: ApplyRequest<'_>) -> Answer<Applied>;

    /// Gives just enough of the object for `read`, which the engine calls next.
    fn import(&self, call: Call<'_>, id: &str) -> Answer<Remote>;

    /// What `import` would take for this object once it is created, if the plan tells. It makes
    /// no request.
    fn import_id(&self, _call: Call<'_>, _planned: &Value) -> Option<String> {
        None
    }

    fn import_identity(&self, call: Call<'_>, _identity: &Value) -> Answer<Remote> {
        unsupported(call, "import by identity")
    }

    fn read_data(&self, call: Call<'_>, config: &Value) -> Answer<Value>;

    /// Opens an ephemeral resource.
    fn open(&self, call: Call<'_>, _config: &Value) -> Answer<(Value, Lease)> {
        unsupported(call, "open")
    }

    fn renew(&self, call: Call<'_>, _lease: &Lease) -> Answer<Lease> {
        unsupported(call, "renew")
    }

    fn close(&self, _call: Call<'_>, _lease: &Lease) -> Vec<Problem> {
        Vec::new()
    }

    /// Whether objects exist outside the state, so that a crash during a create could lose one.
    fn has_remote_objects(&self) -> bool {
        true
    }
}

fn unsupported<T>(call: Call<'_>, action: &str) -> Answer<T> {
    let detail = format!("The provider cannot {action} a {}.", call.type_name());
    Answer::failed(Problem::error("Unsupported operation", detail))
}

/// On whose behalf a request is made.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub address: &'a ResourceInstance,
    /// The `provider_meta` block of the resource's module.
    pub meta: Option<&'a Value>,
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

#[derive(Debug, Clone, Copy)]
pub struct StoredIdentity<'a> {
    pub version: u64,
    pub json: &'a str,
}

/// A stored object that a `moved` block hands to another type.
#[derive(Debug, Clone, Copy)]
pub struct Foreign<'a> {
    pub provider: &'a ProviderSource,
    pub type_name: &'a str,
    pub version: u64,
    pub stored: Stored<'a>,
    pub private: &'a [u8],
    pub identity: Option<StoredIdentity<'a>>,
}

/// What keeps an ephemeral resource open.
#[derive(Clone)]
pub struct Lease {
    pub private: Arc<[u8]>,
    pub renew_at: Option<SystemTime>,
}

/// A remote object as its provider describes it.
#[derive(Debug, Clone)]
pub struct Remote {
    pub value: Value,
    /// The provider's own notes, stored unread.
    pub private: Arc<[u8]>,
    /// Never null.
    pub identity: Option<Value>,
}

impl Remote {
    pub fn new(value: Value) -> Self {
        Self { value, private: Arc::default(), identity: None }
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
