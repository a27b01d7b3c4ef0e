//! Creates, updates and reads one instance.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use terrane_address::ObjectAddress;
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::{Action, Activity, Change, id_of};
use terrane_provider::{Answer, Applied, ApplyRequest, check_result};
use terrane_state::{Adoption, Object, Operation};
use terrane_value::{Type, Value};

use super::Applier;
use crate::decide::{Decision, Question, same};
use crate::driver::{Driver, Loaded};
use crate::frame::Place;
use crate::resource::Prepared;
use crate::run::Outcome;
use crate::scope::Scope;

impl<'a> Applier<'a> {
    pub(super) fn write(&self, prepared: &Prepared<'_>, change: &'a Change) -> Outcome {
        let (run, address) = (self.run, change.instance());
        let place = run.frames[prepared.module.id.0].get().and_then(|frames| {
            let frame = frames.find(&address.module)?;
            let instances = frame.resources[prepared.index].get()?;
            Some(Place { frame, instances, position: instances.expansion.position(&address.key)? })
        });
        let place = place.ok_or_else(|| {
            let detail = format!("The plan changes {address}, but count or for_each no longer gives that instance. Plan again.");
            Diagnostic::error("Instance is no longer declared", detail).at(prepared.block.header)
        })?;
        let (driver, scope) = (&self.driver(change)?, &prepared.scope(run, place));
        if let Some(id) = &change.import_id {
            run.observe(
                &change.address,
                Activity::Adopt,
                Some(("id", id)),
                || Ok(&change.before),
                |before| Some(*before),
            )?;
        }
        prepared.between_conditions(scope, place, || match change.action {
            Action::NoOp => Ok(Some(change.after.clone())),
            Action::Read => self.read(prepared, driver, scope, change),
            _ => self.create_or_update(prepared, driver, scope, change).map(Some),
        })
    }

    fn read(
        &self,
        prepared: &Prepared<'_>,
        driver: &Driver<'_>,
        scope: &Scope<'_>,
        change: &Change,
    ) -> Outcome<Option<Value>> {
        let address = change.instance();
        let config = known(prepared.configuration(scope, address)?, prepared, change)?;
        let read = match (driver.read_data(address, &config), &prepared.block.check) {
            (Err(errors), Some(check)) => {
                scope.fail_check(check, errors);
                return Ok(None);
            }
            (read, _) => read?,
        };
        self.record(&change.address, driver.encode(address, &read)?)?;
        Ok(Some(read.value))
    }

    fn create_or_update(
        &self,
        prepared: &Prepared<'_>,
        driver: &Driver<'_>,
        scope: &Scope<'_>,
        change: &Change,
    ) -> Outcome<Value> {
        let address = change.instance();
        let stored = self
            .plan
            .prior_state
            .objects
            .get(&change.address)
            .filter(|_| change.action == Action::Update);
        let prior = stored.map(|object| Loaded {
            value: change.before.clone(),
            private: object.private.clone(),
            identity: object.identity.clone(),
        });
        let config = &known(prepared.configuration(scope, address)?, prepared, change)?;
        let decision =
            Question { prepared, driver, address, config }.decide(prior.as_ref(), None)?;
        let mut complaints = check_result(&change.after, &decision.after.value);
        if decision.action.is_replace() {
            complaints.push("the planned update has become a replacement".into());
        }
        if !complaints.is_empty() {
            let detail = format!(
                "Now that everything is known, {address} differs from what was approved. Either a file or function \
                 gave another result than in the plan, or this is a bug in the provider.\n  {}",
                complaints.join("\n  ")
            );
            let error = Diagnostic::error("Provider produced inconsistent final plan", detail);
            return Err(error.at(prepared.block.header).with_address(address).into());
        }
        let (activity, id) = match &prior {
            Some(prior) => (Activity::Update, id_of(&prior.value)),
            None => (Activity::Create, None),
        };
        let act = || match &prior {
            // Only the marks change, or nothing at all.
            Some(prior) if same(&prior.value, &decision.after.value) => {
                let marked = Loaded { value: decision.after.value.clone(), ..prior.clone() };
                self.record(&change.address, driver.encode(address, &marked)?)?;
                Ok(marked.value)
            }
            Some(prior) => self.update(driver, change, prior, &decision),
            None => self.create(prepared, driver, scope, change, &decision),
        };
        self.run.observe(&change.address, activity, id, act, |value| Some(value))
    }

    fn update(
        &self,
        driver: &Driver<'_>,
        change: &Change,
        prior: &Loaded,
        decision: &Decision,
    ) -> Outcome<Value> {
        self.announce(driver, &change.address, Operation::Update)?;
        let Called { result, problems, .. } =
            call(driver, change, &prior.value.unmarked_deep(), decision)?;
        let Some(result) = result else {
            self.store.abandon(&change.address);
            return Err(problems);
        };
        let mut object = driver.encode(change.instance(), &result)?;
        object.identity = object.identity.or_else(|| prior.identity.clone());
        if let Some(stored) =
            self.plan.prior_state.objects.get(&change.address).filter(|_| problems.has_errors())
        {
            object.dependencies = stored.dependencies.clone();
        }
        self.record(&change.address, object)?;
        self.run.settle(problems)?;
        Ok(result.value)
    }

    fn create(
        &self,
        prepared: &Prepared<'_>,
        driver: &Driver<'_>,
        scope: &Scope<'_>,
        change: &Change,
        decision: &Decision,
    ) -> Outcome<Value> {
        let address = &change.address;
        self.announce(driver, address, Operation::Create(adoption(driver, change, decision)?))?;
        let Called { result, problems, leaves_doubt } =
            call(driver, change, &driver.null(), decision)?;
        let Some(result) = result else {
            // A plugin that is told to stop gives up waiting, and forgets what it had asked for.
            if !leaves_doubt && !self.run.engine.settings.stop.load(Ordering::Relaxed) {
                self.store.abandon(address);
            }
            return Err(problems);
        };
        let mut provisioners = prepared
            .block
            .provisioners
            .iter()
            .filter(|provisioner| !provisioner.on_destroy)
            .peekable();
        let object = driver.encode(change.instance(), &result)?;
        // It stays tainted until its provisioners succeed, so a crash among them is no success.
        let tainted = problems.has_errors() || provisioners.peek().is_some();
        let mut edits =
            vec![(address.clone(), Some(Arc::new(Object { tainted, ..object.clone() })))];
        edits.extend(
            self.deposed.get(address).map(|deposed| (deposed.clone(), self.store.object(address))),
        );
        self.stop_unless(self.store.record(&edits))?;
        let finished = self.run.settle(problems).and_then(|()| match tainted {
            true => (scope.with_this(&result.value).provision(provisioners, change.instance()))
                .and_then(|()| self.record(address, object)),
            false => Ok(()),
        });
        // There may be a second object, so one intent stays open.
        if leaves_doubt {
            self.announce(driver, address, Operation::Create(Adoption::default()))?;
        }
        finished.map(|()| result.value)
    }

    pub(super) fn record(&self, address: &ObjectAddress, object: Object) -> Outcome {
        self.stop_unless(self.store.record(&[(address.clone(), Some(Arc::new(object)))]))
    }
}

fn adoption(driver: &Driver<'_>, change: &Change, decision: &Decision) -> Outcome<Adoption> {
    let (session, call) = (driver.session()?, driver.call(change.instance())?);
    let id_for = |object: &Value| session.import_id(call, &object.unmarked_deep());
    let planned = &decision.after.value;
    // The id will be shown, so it must come out the same without the secrets.
    let import_id = id_for(planned).filter(|id| {
        let entries = planned.entries().unwrap_or_default().iter();
        let secrets = entries.filter(|(_, value)| !value.deep_marks().is_empty());
        let public = secrets.fold(planned.clone(), |object, (name, _)| {
            object.with_entry(name.clone(), Value::unknown(Type::Dynamic))
        });
        planned.deep_marks().is_empty() || id_for(&public).as_ref() == Some(id)
    });
    let replaces = change.action == Action::CreateThenDelete && import_id != id_for(&change.before);
    Ok(Adoption { import_id, replaces })
}

struct Called {
    /// An object comes back whenever one is known to exist, even together with errors.
    result: Option<Loaded>,
    problems: Diagnostics,
    /// There may be an object that `result` is not.
    leaves_doubt: bool,
}

/// Has the provider act.
fn call(
    driver: &Driver<'_>,
    change: &Change,
    prior: &Value,
    decision: &Decision,
) -> Outcome<Called> {
    let address = change.instance();
    let planned = &driver.remote(&decision.after);
    let answer = driver
        .session()?
        .apply(driver.call(address)?, ApplyRequest { prior, planned, config: &decision.config });
    let Answer { value, problems } = driver.redacted(answer, &decision.after.value);
    let leaves_doubt = problems.iter().any(|problem| problem.leaves_doubt);
    let mut problems = driver.pin(problems, address);
    let Some(Applied { mut object, lenient }) =
        value.filter(|applied| !applied.object.value.is_null())
    else {
        let leaves_doubt = leaves_doubt || !problems.has_errors();
        if !problems.has_errors() {
            problems.append(driver.bug(
                "Provider produced inconsistent result after apply",
                address,
                &["the object is absent".into()],
            ));
        }
        return Ok(Called { result: None, problems, leaves_doubt });
    };
    // The object exists, so a secret in it is dropped and the rest is kept.
    let mut complaints = driver.kept_secrets(&object.value);
    if !complaints.is_empty() {
        object.value =
            driver.schema.block.null_where(&object.value, &|attribute| attribute.write_only);
    }
    if let Err(errors) = driver.conforming(&object.value, address) {
        problems.append(errors);
        return Ok(Called { result: None, problems, leaves_doubt: true });
    }
    if !lenient {
        complaints.extend(check_result(&decision.after.value, &object.value));
    }
    if !object.value.is_wholly_known() {
        complaints.push("some attributes are still unknown".into());
    }
    if !complaints.is_empty() && !problems.has_errors() {
        problems.append(driver.bug(
            "Provider produced inconsistent result after apply",
            address,
            &complaints,
        ));
    }
    object.value = object.value.unknown_as_null();
    Ok(Called {
        result: Some(driver.loaded(object, &decision.after.value)),
        problems,
        leaves_doubt,
    })
}

fn known(config: Value, prepared: &Prepared<'_>, change: &Change) -> Outcome<Value> {
    if config.is_wholly_known() {
        return Ok(config);
    }
    let detail = "It reads something that this apply does not create. If the plan used -target, target that too.";
    let error = Diagnostic::error("Configuration contains unknown value", detail);
    Err(error.at(prepared.block.header).with_address(change.instance()).into())
}
