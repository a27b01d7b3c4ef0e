//! Routes the engine's calls to the runtime, and turns errors into problems.

use std::sync::atomic::Ordering;
use std::time::Duration;

use terrane_address::ResourceInstance;
use terrane_provider::{
    Answer, Applied, ApplyRequest, Call, PlanRequest, Planned, Problem, Remote, Session, Stored,
};
use terrane_value::Value;

use crate::Shared;
use crate::attributes::Attributes;
use crate::catalog::Entry;
use crate::causes;
use crate::client::{Client, Offline};
use crate::error::{Error, Result};
use crate::runtime::{self, Context, Incomplete, check};
use crate::settings::Settings;

const LOAD: &str = "load";
const IDENTIFY: &str = "identify";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

pub struct GoogleSession {
    pub shared: Shared,
    pub settings: Settings,
}

impl GoogleSession {
    /// Runs `work` for the type that `call` names. `verb` names both the failure and the entry of
    /// the `timeouts` block in `subject` that applies.
    fn run<T>(
        &self,
        call: Call<'_>,
        verb: &str,
        subject: &Value,
        work: impl FnOnce(&Entry, &Context) -> Result<T>,
    ) -> Answer<T> {
        let entry = self.shared.catalog.get(call.address.resource.mode, call.type_name());
        let outcome = entry.and_then(|entry| {
            let timeout = check::parse_duration(subject.attr("timeouts").text(verb));
            let context = Context {
                client: Client {
                    transport: if verb == IDENTIFY { &Offline } else { &*self.shared.transport },
                    coordination: &self.shared.coordination,
                    beta: self.settings.beta,
                    origin: call.address,
                    timeout: timeout.or(entry.declaration.timeout).unwrap_or(DEFAULT_TIMEOUT),
                    in_doubt: false.into(),
                },
                settings: &self.settings,
                root: &entry.declaration.root,
                loading: verb == LOAD,
            };
            work(&entry, &context)
        });
        outcome.map_err(|error| self.problem(call, verb, &error)).into()
    }

    fn problem(&self, call: Call<'_>, verb: &str, error: &Error) -> Problem {
        let mut detail = error.to_string();
        if let Some(cause) = causes::likely(error) {
            detail +=
                &format!("\n\nCaller: {}.\nLikely cause: {cause}.", self.shared.transport.caller());
        }
        if error.status == Some(404) && !self.shared.transport.is_remote() {
            detail += " If it exists in your real cloud, describe it with -given.";
        }
        Problem::error(format!("Cannot {verb} {}", call.address), detail)
    }

    pub fn load(&self, address: &ResourceInstance, version: u64, stored: Stored<'_>) -> Answer<()> {
        self.run(Call { address, meta: None }, LOAD, &Value::dynamic(), |entry, context| {
            let object = upgrade(entry, version, stored)?;
            entry.declaration.lifecycle()?.load(context, &object)
        })
    }
}

fn upgrade(entry: &Entry, version: u64, stored: Stored<'_>) -> Result<Value> {
    if version > entry.schema.version {
        return Err(Error::new(format!(
            "A newer provider wrote it, with schema version {version}; this one has {}.",
            entry.schema.version
        )));
    }
    let object = runtime::upgrade(&entry.declaration.root, stored)?;
    Ok(match entry.declaration.upgrade {
        Some(upgrade) if version < entry.schema.version => upgrade(version, object),
        _ => object,
    })
}

impl Session for GoogleSession {
    fn upgrade(&self, call: Call<'_>, version: u64, stored: Stored<'_>) -> Answer<Value> {
        self.run(call, "load the state of", &Value::dynamic(), |entry, _| {
            upgrade(entry, version, stored)
        })
    }

    fn read(&self, call: Call<'_>, current: &Remote) -> Answer<Remote> {
        self.run(call, "read", &current.value, |entry, context| {
            let value = entry.declaration.lifecycle()?.read(context, &current.value)?;
            let value = value.unwrap_or_else(|| Value::null(context.root.shape.ty.clone()));
            Ok(Remote { value, ..current.clone() })
        })
    }

    fn plan(&self, call: Call<'_>, request: PlanRequest<'_>) -> Answer<Planned> {
        let PlanRequest { prior, config, .. } = request;
        let planned = match self.shared.catalog.get(call.address.resource.mode, call.type_name()) {
            Ok(entry) => runtime::plan(&entry.declaration, &self.settings, &prior.value, config),
            Err(error) => Answer::failed(self.problem(call, "plan", &error)),
        };
        planned.map(|(value, replace)| {
            let object = Remote { value, ..prior.clone() };
            Planned { object, replace, lenient: true }
        })
    }

    fn apply(&self, call: Call<'_>, request: ApplyRequest<'_>) -> Answer<Applied> {
        let (prior, planned) = (request.prior, &request.planned.value);
        let (verb, subject) = match (prior.is_null(), planned.is_null()) {
            (true, _) => ("create", planned),
            (_, true) => ("delete", prior),
            _ => ("update", planned),
        };
        let (mut failure, mut is_lost, mut may_have_twin) = (None, false, false);
        let mut answer = self.run(call, verb, subject, |entry, context| {
            let lifecycle = entry.declaration.lifecycle()?;
            let outcome = runtime::apply(lifecycle, context, prior, planned, request.config);
            let in_doubt = prior.is_null() && context.client.in_doubt.load(Ordering::Relaxed);
            may_have_twin = in_doubt && lifecycle.is_named_on_creation(context, planned);
            match outcome {
                Ok(value) => Ok(value),
                Err(Incomplete { object: None, error }) => {
                    is_lost = in_doubt || error.leaves_doubt();
                    Err(error)
                }
                Err(Incomplete { object: Some(value), error }) => {
                    failure = Some(self.problem(call, verb, &error));
                    Ok(value)
                }
            }
        });
        answer.problems.extend(failure);
        answer.problems.iter_mut().for_each(|problem| problem.leaves_doubt = is_lost);
        if may_have_twin && answer.value.is_some() {
            let detail = "Google's answer to the first attempt did not say whether it had acted, so \
                          there may be more than one such object.";
            answer
                .problems
                .push(Problem::warning("A create was repeated", detail).leaving_doubt(true));
        }
        // Google respells links and reports zero for what was unset, and the official provider's
        // state records both.
        answer.map(|value| Applied {
            object: Remote { value, ..request.planned.clone() },
            lenient: true,
        })
    }

    fn import(&self, call: Call<'_>, id: &str) -> Answer<Remote> {
        self.run(call, "import", &Value::dynamic(), |entry, context| {
            let object = context.root.blank_object();
            entry.declaration.lifecycle()?.import(context, id, object).map(Remote::new)
        })
    }

    fn import_id(&self, call: Call<'_>, planned: &Value) -> Option<String> {
        let work = |entry: &Entry, context: &Context| {
            entry.declaration.lifecycle()?.import_id(context, planned)
        };
        self.run(call, IDENTIFY, planned, work).value
    }

    fn read_data(&self, call: Call<'_>, config: &Value) -> Answer<Value> {
        self.run(call, "read", config, |entry, context| entry.declaration.look_up(context, config))
    }
}
