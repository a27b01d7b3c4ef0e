//! `terrane state mv`.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use terrane_address::{
    ConfigResource, Key, ModuleInstance, ObjectAddress, ResourceInstance, Target,
};
use terrane_hcl::Diagnostic;
use terrane_state::{Object, State, Store};

use super::{DRY_RUN_FLAG, EDIT_FLAGS, REMOTE_VERSION_FLAG};
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::backend::LOCK_FLAGS;
use crate::commands::Command;
use crate::flags::option;
use crate::planning::parse_address;
use crate::ui::Output;

pub const MV: Command = Command {
    name: "state mv",
    operands: "SOURCE DESTINATION",
    summary: "Give an instance, a resource or a module another address in the state.",
    flags: &[
        &[
            DRY_RUN_FLAG,
            option("state-out", "FILE", "Move it into this other state file."),
            option("backup-out", "FILE", "Keep the previous -state-out file here."),
            REMOTE_VERSION_FLAG,
        ],
        EDIT_FLAGS,
        LOCK_FLAGS,
        VARIABLE_FLAGS,
    ],
    output: Output::Report,
    run,
};

const OPERATION: &str = "state-mv";

/// A move that has been checked against both states.
struct Move {
    /// As reported: one instance or resource, or each module that holds objects.
    named: Vec<(Target, Target)>,
    /// Where each object is, where it goes, and what it is there.
    objects: Vec<(ObjectAddress, ObjectAddress, Arc<Object>)>,
}

fn run(app: &mut App) -> Result<u8> {
    app.keep_rehearsal_apart()?;
    // To every other command it is where the one state is written.
    let other_file = app.args.take("state-out");
    let [from, to] = app.args.exactly(MV.operands)?;
    let (from, to) = (parse_address(from)?, parse_address(to)?);
    let store = super::open_to_edit(app, OPERATION)?;
    let other = other_file.filter(|path| !is_kept_in(&store, path));
    let other = other.map(|path| app.lock_other_state(&path, OPERATION)).transpose()?;
    let (source, destination) = (store.state(), other.as_ref().unwrap_or(&store).state());
    let planned = match (from.instance(), to.instance()) {
        (None, None) => Move::of_module(&source, &destination, &from.module, &to.module)?,
        (Some(from), Some(to)) => Move::of_resource(&source, &destination, from, to)?,
        _ => {
            let detail = format!("Of {from} and {to}, one is a module and the other a resource.");
            return Err(invalid_target(detail).into());
        }
    };
    let list = |verb| {
        let line = |(from, to): &(Target, Target)| {
            format!("{verb} {:?} to {:?}\n", from.to_string(), to.to_string())
        };
        planned.named.iter().map(line).collect::<String>()
    };
    if app.args.is_on("dry-run") {
        app.ui.print(&list("Would move"));
        return Ok(0);
    }
    let mut source = State::clone(&source);
    planned.objects.iter().for_each(|(from, ..)| drop(source.objects.remove(from)));
    match other {
        // The destination goes first, so that a failure leaves the objects in both and not in neither.
        Some(other) => {
            other.replace(planned.arrive_in(State::clone(&destination)))?;
            store.replace(source)?;
            other.close()?;
        }
        None => store.replace(planned.arrive_in(source))?,
    }
    store.close()?;
    app.ui.print(&list("Move"));
    app.ui.say(&format!("Successfully moved {} object(s).", planned.named.len()));
    Ok(0)
}

fn is_kept_in(store: &Store, path: &str) -> bool {
    let real = |path: &str| std::fs::canonicalize(path).ok();
    real(path).is_some_and(|path| Some(path) == real(&store.location()))
}

impl Move {
    /// Takes along the modules inside. Without a key, `from` is not all of a call's instances.
    fn of_module(
        source: &State,
        destination: &State,
        from: &ModuleInstance,
        to: &ModuleInstance,
    ) -> Result<Self> {
        let (mut modules, mut objects) = (BTreeSet::new(), Vec::new());
        for (address, object) in &source.objects {
            let old = &address.instance.module;
            let Some(inside) = old.steps().strip_prefix(from.steps()) else { continue };
            let mut moved = address.clone();
            moved.instance.module = to.steps().iter().chain(inside).cloned().collect();
            modules.insert((old.clone(), moved.instance.module.clone()));
            objects.push((address.clone(), moved, object.clone()));
        }
        if objects.is_empty() {
            return Err(nothing_at(from).into());
        }
        let taken: HashSet<_> =
            destination.objects.keys().map(|address| &address.instance.module).collect();
        if let Some((_, module)) = modules.iter().find(|(_, module)| taken.contains(module)) {
            return Err(occupied(module).into());
        }
        let target = |module| Target { module, resource: None };
        let named = modules.into_iter().map(|(from, to)| (target(from), target(to))).collect();
        Ok(Self { named, objects })
    }

    /// Without a key, `from` is the instance that has none if there is one, and otherwise all.
    fn of_resource(
        source: &State,
        destination: &State,
        from: ResourceInstance,
        to: ResourceInstance,
    ) -> Result<Self> {
        let mut moving: Vec<_> = objects_of(source, &from).collect();
        let is_whole = from.key == Key::None
            && moving.iter().all(|(address, _)| address.instance.key != Key::None);
        moving.retain(|(address, _)| is_whole || address.instance.key == from.key);
        if moving.is_empty() {
            return Err(nothing_at(&from).into());
        }
        let (old, new) = (&from.resource, &to.resource);
        if (old.mode, &old.type_name) != (new.mode, &new.type_name) {
            let detail = format!("{from} cannot become {to}, which is of another type.");
            return Err(Diagnostic::error("Invalid state move request", detail).into());
        }
        if is_whole && to.key != Key::None {
            let detail = format!("{from} is a whole resource, and {to} is one instance.");
            return Err(invalid_target(detail).into());
        }
        if objects_of(destination, &to).any(|(found, _)| is_whole || found.instance.key == to.key) {
            return Err(occupied(&to).into());
        }
        // All instances of a resource have one provider.
        let provider = objects_of(destination, &to).next().map(|(_, sibling)| &sibling.provider);
        let relocate = |(address, object): (&ObjectAddress, &Arc<Object>)| {
            let key = if is_whole { &address.instance.key } else { &to.key }.clone();
            let instance = ResourceInstance { key, ..to.clone() };
            let provider = provider.unwrap_or(&object.provider).clone();
            let object = Arc::new(Object { provider, ..Object::clone(object) });
            (address.clone(), ObjectAddress { instance, deposed: address.deposed.clone() }, object)
        };
        let objects = moving.into_iter().map(relocate).collect();
        Ok(Self { named: vec![(from.into(), to.into())], objects })
    }

    /// An object that depended on what moved loses all its dependencies, as in Terraform. The next
    /// apply records them again.
    fn arrive_in(&self, mut state: State) -> State {
        state
            .objects
            .extend(self.objects.iter().map(|(_, to, object)| (to.clone(), object.clone())));
        // Dependencies name blocks, so they are never within one instance of a repeated module.
        let names_blocks = |from: &&Target| {
            from.resource.is_some() || from.module.steps().iter().all(|(_, key)| *key == Key::None)
        };
        let gone: Vec<_> = self.named.iter().map(|(from, _)| from).filter(names_blocks).collect();
        let is_gone = |block: &ConfigResource| gone.iter().any(|from| from.touches(block));
        for (address, object) in &mut state.objects {
            if address.deposed.is_none() && object.dependencies.iter().any(is_gone) {
                Arc::make_mut(object).dependencies = Arc::default();
            }
        }
        state
    }
}

/// Those of an instance and of its siblings.
fn objects_of<'a>(
    state: &'a State,
    instance: &'a ResourceInstance,
) -> impl Iterator<Item = (&'a ObjectAddress, &'a Arc<Object>)> {
    let first = ResourceInstance { key: Key::None, ..instance.clone() }.current();
    state.objects.range(first..).take_while(|(address, _)| {
        address.instance.resource == instance.resource && address.instance.module == instance.module
    })
}

fn nothing_at(address: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::error("Invalid source address", format!("The state holds nothing at {address}."))
}

fn occupied(address: &dyn std::fmt::Display) -> Diagnostic {
    invalid_target(format!("The state already holds something at {address}."))
}

fn invalid_target(detail: String) -> Diagnostic {
    Diagnostic::error("Invalid target address", detail)
}
