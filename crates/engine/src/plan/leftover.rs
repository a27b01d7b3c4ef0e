//! Plans the stored objects that the configuration no longer asks for.

use std::collections::HashMap;
use std::sync::Arc;

use terrane_address::{
    ConfigResource, Key, Mode, ObjectAddress, ProviderConfig, ProviderSource, Target,
};
use terrane_config::graph::Part;
use terrane_config::{Config, Module, Provisioner, Removed};
use terrane_plan::{Action, Change, Goal, Reason};
use terrane_state::Object;

use super::declared::check_destroyable;
use super::{Job, Planner, StoredObject};
use crate::Engine;
use crate::driver::{Driver, Loaded};
use crate::expansion::Expansion;
use crate::resource::Prepared;
use crate::run::Outcome;
use crate::selection::{Extent, extents};

impl<'a> Planner<'a> {
    /// The objects of a declared block that are not among its instances.
    pub(super) fn start_surplus(
        &self,
        prepared: &Prepared<'_>,
        block: &ConfigResource,
        driver: &Arc<Driver<'a>>,
    ) -> Vec<Job<'a>> {
        let frames = self.run.frames[prepared.module.id.0].get();
        let job = |&stored: &StoredObject<'a>| {
            let ObjectAddress { instance, deposed } = stored.0;
            let frame = frames.and_then(|frames| frames.find(&instance.module));
            let expansion = frame
                .and_then(|frame| frame.resources[prepared.index].get())
                .map(|found| &found.expansion);
            let reason = match (expansion, &instance.key) {
                _ if deposed.is_some() => None,
                (Some(expansion), key) if expansion.position(key).is_some() => return None,
                (None, _) => Some(Reason::DeleteBecauseNoModule),
                (Some(Expansion::Count(_)), Key::Int(_)) => Some(Reason::DeleteBecauseCountIndex),
                (Some(Expansion::Each(_)), Key::String(_)) => Some(Reason::DeleteBecauseEachKey),
                _ => Some(Reason::DeleteBecauseWrongRepetition),
            };
            // No target needs a deposed object.
            match deposed.is_some() && self.options.goal != Goal::Destroy {
                true => self.selection.names(instance).then_some(())?,
                false => self.selection.covers(instance).then_some(())?,
            }
            if let Some(frame) = frame.filter(|_| {
                instance.resource.mode == Mode::Managed && self.options.goal == Goal::Converge
            }) {
                self.note_pending(prepared, frame);
            }
            Some(Job::Leftover(driver.clone(), stored, reason))
        };
        self.stored.get(block).into_iter().flatten().filter_map(job).collect()
    }

    pub(super) fn start_undeclared(
        &self,
        block: &ConfigResource,
        objects: &[StoredObject<'a>],
    ) -> Outcome<Vec<Job<'a>>> {
        let mut drivers = HashMap::new();
        let mut jobs = Vec::new();
        for &(address, object) in
            objects.iter().filter(|(address, _)| self.selection.covers(&address.instance))
        {
            if block.resource.mode != Mode::Managed {
                self.keep(address, None);
                continue;
            }
            let provider = self.provider_of(address, object);
            if !drivers.contains_key(&provider) {
                drivers
                    .insert(provider.clone(), Arc::new(Driver::new(self.run, block, &provider)?));
            }
            let reason = match self.moved.from.contains_key(&address.instance) {
                true => Reason::DeleteBecauseNoMoveTarget,
                false => Reason::DeleteBecauseNoResourceConfig,
            };
            let reason = address.deposed.is_none().then_some(reason);
            jobs.push(Job::Leftover(drivers[&provider].clone(), (address, object), reason));
        }
        Ok(jobs)
    }

    /// An object that moved to an undeclared block of another type takes that type's provider.
    fn provider_of(&self, address: &ObjectAddress, object: &Object) -> ProviderConfig {
        let resource = &address.instance.resource;
        let name = resource.implied_provider();
        if self
            .moved
            .from
            .get(&address.instance)
            .is_none_or(|old| old.resource.implied_provider() == name)
        {
            return object.provider.clone();
        }
        let module = self.run.config.module_at(&address.instance.module.path());
        let required = module.and_then(|module| module.required_providers.get(name));
        ProviderConfig::root_default(
            required
                .map_or_else(|| ProviderSource::implied(name), |required| required.source.clone()),
        )
    }

    pub(super) fn plan_leftover(
        &self,
        driver: &Driver<'_>,
        (address, object): StoredObject<'_>,
        reason: Option<Reason>,
    ) -> Outcome {
        if address.instance.resource.mode != Mode::Managed {
            self.keep(address, None);
            return Ok(());
        }
        // Terraform's destroy takes everything, even what a `removed` block would spare.
        let forget = self.options.goal != Goal::Destroy
            && removed_block(self.run.engine, &address.instance.config_resource())
                .is_some_and(|(_, removed)| !removed.destroy);
        let Some(now) = self.load(driver, (address, object), !forget)? else {
            self.keep(address, None);
            return Ok(());
        };
        let Object { dependencies, create_before_destroy, tainted, .. } = Object::clone(object);
        self.keep(
            address,
            Some(Object {
                dependencies,
                create_before_destroy,
                tainted,
                ..driver.encode(&address.instance, &now)?
            }),
        );
        match self.options.goal {
            Goal::RefreshOnly => Ok(()),
            _ if forget => {
                self.decided(Change {
                    reason,
                    before: now.value,
                    ..self.change(driver, address, Action::Forget)
                });
                Ok(())
            }
            goal => self.plan_delete(
                driver,
                address,
                object,
                &now,
                reason.filter(|_| goal == Goal::Converge),
            ),
        }
    }

    pub(super) fn plan_delete(
        &self,
        driver: &Driver<'_>,
        address: &ObjectAddress,
        object: &Object,
        now: &Loaded,
        reason: Option<Reason>,
    ) -> Outcome {
        let instance = &address.instance;
        let answer = driver.session()?.plan_delete(driver.call(instance)?, &driver.remote(now));
        let private = driver.accept(answer, instance)?;
        let change = self.change(driver, address, Action::Delete);
        self.decided(Change { reason, before: now.value.clone(), private, ..change });
        if let Some(prepared) = driver.prepared.filter(|_| address.deposed.is_none()) {
            check_destroyable(&prepared, &address.instance)?;
        }
        let (module, provisioners) = destroy_provisioners(self.run.engine, driver, address, object);
        self.run.scope(module, None, Part::Leave).check_runnable(provisioners)
    }
}

/// Each `removed` block and the module that declares it, by what it removes.
pub type RemovedBlocks<'c> = HashMap<Extent, (&'c Module, &'c Removed)>;

pub fn removed_blocks(config: &Config) -> RemovedBlocks<'_> {
    let blocks = config
        .modules
        .iter()
        .flat_map(|module| module.removed.iter().map(move |removed| (module, removed)));
    let extent = |module: &Module, from: &Target| {
        let path = module.path.names().iter().chain(from.module.path().names()).cloned().collect();
        (path, from.resource.clone().map(|(resource, _)| resource))
    };
    blocks.map(|(module, removed)| (extent(module, &removed.from), (module, removed))).collect()
}

/// The most specific `removed` block that covers a resource.
fn removed_block<'c>(
    engine: &Engine<'c>,
    block: &ConfigResource,
) -> Option<(&'c Module, &'c Removed)> {
    extents(block).find_map(|extent| engine.removed.get(&extent).copied())
}

/// What runs before an object is destroyed. A tainted or deposed one is past provisioning.
pub fn destroy_provisioners<'c>(
    engine: &Engine<'c>,
    driver: &Driver<'c>,
    address: &ObjectAddress,
    object: &Object,
) -> (&'c Module, impl Iterator<Item = &'c Provisioner> + use<'c>) {
    let (module, provisioners) = match driver.prepared {
        Some(prepared) => (prepared.module, &prepared.block.provisioners[..]),
        None => removed_block(engine, &address.instance.config_resource())
            .map_or((engine.config.root(), &[][..]), |(module, removed)| {
                (module, &removed.provisioners[..])
            }),
    };
    let runs = !object.tainted && address.deposed.is_none();
    (module, provisioners.iter().filter(move |provisioner| runs && provisioner.on_destroy))
}
