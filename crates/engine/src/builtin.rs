//! The `terraform` provider: `terraform_data` and `terraform_remote_state`.

use std::sync::Arc;

use terrane_address::Mode;
use terrane_provider::*;
use terrane_state::State;
use terrane_value::{Path, Type, Value, json};

const DATA: &str = "terraform_data";
const REMOTE_STATE: &str = "terraform_remote_state";

/// Finds a data source's state from a backend's type, its configuration and a workspace.
pub type RemoteStates =
    Arc<dyn Fn(Call<'_>, &str, &Value, &str) -> Result<State, Problem> + Send + Sync>;

#[derive(Clone)]
pub struct Builtin {
    data: Arc<Schema>,
    remote_state: Arc<Schema>,
    remote_states: RemoteStates,
}

impl Builtin {
    pub fn new(remote_states: RemoteStates) -> Self {
        let schema = |attributes| {
            Arc::new(Schema { block: Block::new(attributes, Vec::new()), ..Schema::default() })
        };
        let any = |name| Attribute::new(name, Type::Dynamic);
        let text = |name| Attribute::new(name, Type::String);
        let data = schema(vec![
            text("id").computed(),
            any("input").optional(),
            any("output").computed(),
            any("triggers_replace").optional(),
        ]);
        let remote_state = schema(vec![
            text("backend").required(),
            any("config").optional(),
            any("defaults").optional(),
            any("outputs").computed(),
            text("workspace").optional(),
        ]);
        Self { data, remote_state, remote_states }
    }
}

fn field(object: &Value, name: &str) -> Value {
    object.get(name).cloned().unwrap_or_else(|| Value::null(Type::Dynamic))
}

fn unreadable(cause: &str) -> Problem {
    Problem::error("Invalid object in the state", format!("It cannot be read: {cause}."))
}

impl Provider for Builtin {
    fn config_schema(&self) -> Arc<Schema> {
        Arc::default()
    }

    fn schema(&self, mode: Mode, type_name: &str) -> Option<Arc<Schema>> {
        match (mode, type_name) {
            (Mode::Managed, DATA) => Some(self.data.clone()),
            (Mode::Data, REMOTE_STATE) => Some(self.remote_state.clone()),
            _ => None,
        }
    }

    fn type_names(&self, mode: Mode) -> Vec<String> {
        [DATA, REMOTE_STATE]
            .into_iter()
            .filter(|name| self.schema(mode, name).is_some())
            .map(String::from)
            .collect()
    }

    fn validate_config(&self, _: &Value) -> Vec<Problem> {
        Vec::new()
    }

    fn validate(&self, _: Mode, _: &str, config: &Value) -> Vec<Problem> {
        let given = |name: &&str| config.get(name).is_some_and(|value| !value.is_null());
        let read_only = ["id", "output", "outputs"].into_iter().filter(given).map(|name| {
            Problem::error(
                format!("{name:?} attribute is read-only"),
                "Remove it from the configuration.",
            )
        });
        let unfit = |name: &&str| {
            !matches!(field(config, name).ty(), Type::Object(_) | Type::Map(_) | Type::Dynamic)
        };
        let not_objects =
            ["config", "defaults"].into_iter().filter(given).filter(unfit).map(|name| {
                Problem::error(format!("Invalid {name} argument"), "This must be an object.")
                    .at(Path::root().attr(name))
            });
        read_only.chain(not_objects).collect()
    }

    fn configure(&self, _: &Value) -> Answer<Arc<dyn Session>> {
        Answer::ok(Arc::new(self.clone()))
    }
}

impl Session for Builtin {
    fn upgrade(&self, _: Call<'_>, _: u64, stored: Stored<'_>) -> Answer<Value> {
        let decoded = match stored {
            Stored::Json(text) => json::decode_dropping_extras(text, self.data.block.ty())
                .map_err(|error| error.message),
            Stored::Flat(_) => {
                Err("its attributes are in the flat form, which this type never had".into())
            }
        };
        decoded.map_err(|cause| unreadable(&cause)).into()
    }

    fn convert(&self, _: Call<'_>, source: Foreign<'_>) -> Answer<Remote> {
        let is_null_resource = source.type_name == "null_resource"
            && source.provider.short().ends_with("hashicorp/null");
        let (true, Stored::Json(text)) = (is_null_resource, source.stored) else {
            let detail = "Only a null_resource of hashicorp/null can become a terraform_data.";
            return Answer::failed(Problem::error(
                "Unsupported `moved` across resource types",
                detail,
            ));
        };
        // The triggers become an object, as a literal in the configuration is.
        let converted = json::decode_implied(text).map(|old| {
            let object = self.data.block.empty_value().with_entry("id", field(&old, "id"));
            Remote::new(object.with_entry("triggers_replace", field(&old, "triggers")))
        });
        converted.map_err(|error| unreadable(&error.message)).into()
    }

    fn read(&self, _: Call<'_>, current: &Remote) -> Answer<Remote> {
        Answer::ok(current.clone())
    }

    fn plan(
        &self,
        _: Call<'_>,
        PlanRequest { prior, proposed, .. }: PlanRequest<'_>,
    ) -> Answer<Planned> {
        let changed = |name| prior.value.get(name) != proposed.get(name);
        let is_new = prior.value.is_null() || changed("triggers_replace");
        let input = field(proposed, "input");
        let mut planned = proposed.clone();
        if is_new {
            planned = planned.with_entry("id", Value::unknown(Type::String).refined_not_null());
        }
        if is_new && input.is_null() {
            planned = planned.with_entry("output", input);
        } else if is_new || changed("input") {
            planned = planned.with_entry("output", Value::unknown(input.ty().clone()));
        }
        let replace = Vec::from_iter(
            (is_new && !prior.value.is_null()).then(|| Path::root().attr("triggers_replace")),
        );
        Answer::ok(Planned { object: Remote::new(planned), replace, lenient: false })
    }

    fn apply(
        &self,
        _: Call<'_>,
        ApplyRequest { planned, .. }: ApplyRequest<'_>,
    ) -> Answer<Applied> {
        let mut value = planned.value.clone();
        if !field(&value, "output").is_known() {
            value = value.with_entry("output", field(&value, "input"));
        }
        if !field(&value, "id").is_known() {
            value = value.with_entry("id", uuid::Uuid::new_v4().to_string().into());
        }
        Answer::ok(Applied { object: Remote::new(value), lenient: false })
    }

    fn import(&self, _: Call<'_>, id: &str) -> Answer<Remote> {
        Answer::ok(Remote::new(self.data.block.empty_value().with_entry("id", id.into())))
    }

    fn read_data(&self, call: Call<'_>, config: &Value) -> Answer<Value> {
        let text = |name| config.get(name).and_then(Value::as_str);
        let found = (self.remote_states)(
            call,
            text("backend").unwrap_or_default(),
            &field(config, "config"),
            text("workspace").unwrap_or("default"),
        );
        Answer::from(found).map(|state| {
            let defaults = field(config, "defaults");
            let outputs = state.outputs.into_iter().map(|(name, output)| (name, output.value));
            config.with_entry(
                "outputs",
                Value::object(
                    defaults.entries().unwrap_or_default().iter().cloned().chain(outputs),
                ),
            )
        })
    }

    fn has_remote_objects(&self) -> bool {
        false
    }
}
