//! Destroys or forgets one object.

use terrane_address::Mode;
use terrane_config::graph::Part;
use terrane_plan::{Action, Activity, Change, id_of};
use terrane_provider::{Answer, ApplyRequest, Remote};
use terrane_state::{Object, Operation};

use super::Applier;

use crate::expansion::Repeat;
use crate::plan::destroy_provisioners;
use crate::run::Outcome;

impl<'a> Applier<'a> {
    pub(super) fn remove(&self, change: &'a Change) -> Outcome {
        let address = self.deposed.get(&change.address).unwrap_or(&change.address);
        let Some(object) = self.store.object(address) else { return Ok(()) };
        let drop_from_state = || self.stop_unless(self.store.record(&[(address.clone(), None)]));
        let (instance, id) = (change.instance(), id_of(&change.before));
        if instance.resource.mode != Mode::Managed {
            return drop_from_state();
        }
        if change.action == Action::Forget {
            return self.run.observe(address, Activity::Forget, id, drop_from_state, |()| None);
        }
        let driver = &self.driver(change)?;
        let destroy = || {
            let (module, provisioners) =
                destroy_provisioners(self.run.engine, driver, address, &object);
            let scope =
                self.run.scope(module, None, Part::Leave).repeated(Repeat::of_key(&instance.key));
            scope.with_this(&change.before).provision(provisioners, instance)?;

            self.announce(driver, address, Operation::Delete)?;
            let (prior, config) = (&change.before.unmarked_deep(), &driver.null());
            let planned = &Remote { private: change.private.clone(), ..Remote::new(driver.null()) };
            let answer = driver
                .session()?
                .apply(driver.call(instance)?, ApplyRequest { prior, planned, config });
            let Answer { value, problems } = driver.redacted(answer, &change.before);
            let mut problems = driver.pin(problems, instance);
            let remains =
                value.map(|applied| applied.object).filter(|remains| !remains.value.is_null());
            if remains.is_some() && !problems.has_errors() {
                problems.append(driver.bug(
                    "Provider returned invalid result object after apply",
                    instance,
                    &["the object is still there".into()],
                ));
            }
            // After an error even an empty answer does not prove that the object is gone.
            match remains.filter(|remains| driver.conforming(&remains.value, instance).is_ok()) {
                Some(remains) => {
                    let remains = Remote { value: remains.value.unknown_as_null(), ..remains };
                    let Object { attributes, private, .. } =
                        driver.encode(instance, &driver.loaded(remains, &change.before))?;
                    self.record(address, Object { attributes, private, ..Object::clone(&object) })?;
                }
                None if problems.has_errors() => self.store.abandon(address),
                None => drop_from_state()?,
            }
            self.run.settle(problems)
        };
        self.run.observe(address, Activity::Delete, id, destroy, |()| None)
    }
}
