//! Two providers that serve as one, each with its share of the types.

use std::sync::Arc;

use terrane_address::Mode;
use terrane_google::Google;
use terrane_provider::{
    Answer, Applied, ApplyRequest, Call, Foreign, Function, FunctionFailure, Lease, PlanRequest,
    Planned, Problem, Provider, Remote, Schema, Session, Stored, StoredIdentity,
};
use terrane_value::Value;

/// `-builtin` on the real cloud, where a placeholder would pass for something that exists.
pub struct Completed {
    pub built_in: Arc<dyn Provider>,
    pub official: Arc<dyn Provider>,
}

impl Completed {
    fn of(&self, mode: Mode, type_name: &str) -> &dyn Provider {
        if Google::is_built_in(mode, type_name) { &*self.built_in } else { &*self.official }
    }
}

impl Provider for Completed {
    /// The plugin takes only its own version's, and the built-in provider reads by name.
    fn config_schema(&self) -> Arc<Schema> {
        self.official.config_schema()
    }

    fn meta_schema(&self) -> Option<Arc<Schema>> {
        self.official.meta_schema()
    }

    fn schema(&self, mode: Mode, type_name: &str) -> Option<Arc<Schema>> {
        self.of(mode, type_name).schema(mode, type_name)
    }

    fn type_names(&self, mode: Mode) -> Vec<String> {
        self.official.type_names(mode)
    }

    fn validate_config(&self, config: &Value) -> Vec<Problem> {
        self.official.validate_config(config)
    }

    fn validate(&self, mode: Mode, type_name: &str, config: &Value) -> Vec<Problem> {
        self.of(mode, type_name).validate(mode, type_name, config)
    }

    fn configure(&self, config: &Value) -> Answer<Arc<dyn Session>> {
        let first = self.built_in.configure(config);
        let rest = self.official.configure(config);
        let is_first = Box::new(Google::is_built_in);
        let both = first.value.zip(rest.value);
        Answer {
            value: both.map(|(first, rest)| Arc::new(Divided { first, rest, is_first }) as _),
            problems: first.problems.into_iter().chain(rest.problems).collect(),
        }
    }

    fn function(&self, name: &str) -> Option<Function> {
        self.official.function(name)
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionFailure> {
        self.official.call(name, arguments)
    }

    fn warm_up(&self) {
        self.official.warm_up();
    }

    fn stop(&self) {
        self.built_in.stop();
        self.official.stop();
    }
}

type Share = Box<dyn Fn(Mode, &str) -> bool + Send + Sync>;

pub struct Divided {
    pub first: Arc<dyn Session>,
    pub rest: Arc<dyn Session>,
    pub is_first: Share,
}

impl Divided {
    fn of(&self, call: Call<'_>) -> &dyn Session {
        let is_first = (self.is_first)(call.address.resource.mode, call.type_name());
        if is_first { &*self.first } else { &*self.rest }
    }
}

/// Hands each call to the session that serves its type.
macro_rules! divide {
    ($($method:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        fn $method(&self, call: Call<'_>, $($argument: $ty),*) -> $result {
            self.of(call).$method(call, $($argument),*)
        }
    )*};
}

impl Session for Divided {
    divide! {
        upgrade(version: u64, stored: Stored<'_>) -> Answer<Value>;
        upgrade_identity(stored: StoredIdentity<'_>) -> Answer<Value>;
        convert(source: Foreign<'_>) -> Answer<Remote>;
        read(current: &Remote) -> Answer<Remote>;
        plan(request: PlanRequest<'_>) -> Answer<Planned>;
        plan_delete(prior: &Remote) -> Answer<Arc<[u8]>>;
        apply(request: ApplyRequest<'_>) -> Answer<Applied>;
        import(id: &str) -> Answer<Remote>;
        import_id(planned: &Value) -> Option<String>;
        import_identity(identity: &Value) -> Answer<Remote>;
        read_data(config: &Value) -> Answer<Value>;
        open(config: &Value) -> Answer<(Value, Lease)>;
        renew(lease: &Lease) -> Answer<Lease>;
        close(lease: &Lease) -> Vec<Problem>;
    }
}
