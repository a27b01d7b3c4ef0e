//! Answers for mocked and overridden objects, and leaves the others to the real provider.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use terrane_provider::{
    Answer, Applied, ApplyRequest, Call, Foreign, Lease, PlanRequest, Planned, Problem, Remote,
    Schema, Session, Stored, StoredIdentity,
};
use terrane_value::{Type, Value, json};

use super::invent::{Gaps, Inventor};
use super::{Answers, BLANK, Mocked, Overrides, targets_of};

pub(super) enum Behind {
    Real(Arc<dyn Session>),
    Mock(Arc<Mocked>),
}

/// Serves the objects of one type.
pub(super) struct StandIn {
    pub overrides: Arc<Overrides>,
    pub behind: Behind,
    pub schema: Arc<Schema>,
    pub salt: u64,
}

enum Route<'a> {
    Real(&'a dyn Session),
    Invented(&'a Answers),
}

impl StandIn {
    fn overridden(&self, call: Call<'_>) -> Option<&Answers> {
        targets_of(call.address).into_iter().find_map(|target| {
            match (self.overrides.get(&target), &self.behind) {
                (None, Behind::Mock(mock)) => mock.overrides.get(&target),
                (found, _) => found,
            }
        })
    }

    fn route(&self, call: Call<'_>) -> Route<'_> {
        match (self.overridden(call), &self.behind) {
            (Some(answers), _) => Route::Invented(answers),
            (None, Behind::Real(real)) => Route::Real(&**real),
            (None, Behind::Mock(mock)) => {
                let resource = &call.address.resource;
                let defaults = mock.defaults.get(&(resource.mode, resource.type_name.clone()));
                Route::Invented(defaults.unwrap_or(&BLANK))
            }
        }
    }

    fn complete(
        &self,
        call: Call<'_>,
        answers: &Answers,
        object: &Value,
        gaps: Gaps,
    ) -> Answer<Value> {
        let mut hasher = DefaultHasher::new();
        (self.salt, call.address).hash(&mut hasher);
        let given = answers.values.as_ref().map(Value::unmarked_deep);
        let completed =
            Inventor::new(hasher.finish(), gaps).object(&self.schema.block, object, given.as_ref());
        Answer::from(completed.map_err(|problem| {
            let detail = format!("The mock values at {} do not fit: {problem}.", answers.place);
            Problem::error("Failed to compute attribute", detail)
        }))
    }

    fn imported(&self, call: Call<'_>, answers: &Answers) -> Answer<Remote> {
        if self.overridden(call).is_none() {
            let detail =
                "A mock has nothing to import. Add an override_resource block for this resource.";
            return Answer::failed(Problem::error("Invalid import request", detail));
        }
        self.complete(call, answers, &self.schema.block.empty_value(), Gaps::Unset).map(Remote::new)
    }
}

fn decode(text: &str, ty: &Type) -> Answer<Value> {
    let unreadable = |error: terrane_value::ConvertError| {
        Problem::error("Failed to read the stored object", error.message)
    };
    json::decode_dropping_extras(text, ty).map_err(unreadable).into()
}

impl Session for StandIn {
    fn upgrade(&self, call: Call<'_>, version: u64, stored: Stored<'_>) -> Answer<Value> {
        match (self.route(call), stored) {
            (Route::Real(real), _) => real.upgrade(call, version, stored),
            (_, Stored::Json(text)) => decode(text, self.schema.block.ty()),
            (_, Stored::Flat(_)) => {
                unreachable!("a test's state holds only what this program wrote")
            }
        }
    }

    fn upgrade_identity(&self, call: Call<'_>, stored: StoredIdentity<'_>) -> Answer<Value> {
        match (self.route(call), &self.schema.identity) {
            (Route::Real(real), _) => real.upgrade_identity(call, stored),
            (_, Some(identity)) => decode(stored.json, identity.block.ty()),
            (_, None) => Answer::ok(Value::null(Type::Dynamic)),
        }
    }

    fn convert(&self, call: Call<'_>, source: Foreign<'_>) -> Answer<Remote> {
        match self.route(call) {
            Route::Real(real) => real.convert(call, source),
            Route::Invented(_) => Answer::failed(Problem::cannot_convert(call.type_name())),
        }
    }

    fn read(&self, call: Call<'_>, current: &Remote) -> Answer<Remote> {
        match self.route(call) {
            Route::Real(real) => real.read(call, current),
            Route::Invented(_) => Answer::ok(current.clone()),
        }
    }

    fn plan(&self, call: Call<'_>, request: PlanRequest<'_>) -> Answer<Planned> {
        let answers = match self.route(call) {
            Route::Real(real) => return real.plan(call, request),
            Route::Invented(answers) => answers,
        };
        let gaps = match (request.prior.value.is_null(), answers.during_plan) {
            (false, _) => Gaps::Kept,
            (true, false) => Gaps::Deferred,
            (true, true) => Gaps::Unset,
        };
        self.complete(call, answers, request.proposed, gaps).map(|value| Planned {
            object: Remote { value, ..request.prior.clone() },
            replace: Vec::new(),
            lenient: true,
        })
    }

    fn plan_delete(&self, call: Call<'_>, prior: &Remote) -> Answer<Arc<[u8]>> {
        match self.route(call) {
            Route::Real(real) => real.plan_delete(call, prior),
            Route::Invented(_) => Answer::ok(prior.private.clone()),
        }
    }

    fn apply(&self, call: Call<'_>, request: ApplyRequest<'_>) -> Answer<Applied> {
        let planned = request.planned;
        match self.route(call) {
            Route::Real(real) => real.apply(call, request),
            Route::Invented(answers) => {
                self.complete(call, answers, &planned.value, Gaps::Unknown).map(|value| Applied {
                    object: Remote { value, ..planned.clone() },
                    lenient: true,
                })
            }
        }
    }

    fn import(&self, call: Call<'_>, id: &str) -> Answer<Remote> {
        match self.route(call) {
            Route::Real(real) => real.import(call, id),
            Route::Invented(answers) => self.imported(call, answers),
        }
    }

    fn import_identity(&self, call: Call<'_>, identity: &Value) -> Answer<Remote> {
        match self.route(call) {
            Route::Real(real) => real.import_identity(call, identity),
            Route::Invented(answers) => self.imported(call, answers),
        }
    }

    fn read_data(&self, call: Call<'_>, config: &Value) -> Answer<Value> {
        match self.route(call) {
            Route::Real(real) => real.read_data(call, config),
            Route::Invented(answers) => self.complete(call, answers, config, Gaps::Unset),
        }
    }

    fn open(&self, call: Call<'_>, config: &Value) -> Answer<(Value, Lease)> {
        match self.route(call) {
            Route::Real(real) => real.open(call, config),
            Route::Invented(answers) => self
                .complete(call, answers, config, Gaps::Unset)
                .map(|value| (value, Lease { private: Arc::default(), renew_at: None })),
        }
    }

    fn renew(&self, call: Call<'_>, lease: &Lease) -> Answer<Lease> {
        match self.route(call) {
            Route::Real(real) => real.renew(call, lease),
            Route::Invented(_) => Answer::ok(lease.clone()),
        }
    }

    fn close(&self, call: Call<'_>, lease: &Lease) -> Vec<Problem> {
        match self.route(call) {
            Route::Real(real) => real.close(call, lease),
            Route::Invented(_) => Vec::new(),
        }
    }

    fn has_remote_objects(&self) -> bool {
        matches!(&self.behind, Behind::Real(real) if real.has_remote_objects())
    }
}
