//! The values of one module instance. Each is written once, and shared by all who read it.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use terrane_address::{ModuleInstance, ResourceInstance};
use terrane_config::{Module, ResourceBlock};
use terrane_eval::Shared;
use terrane_value::Value;

use crate::expansion::{Expansion, Repeat};

pub struct Frame {
    pub address: ModuleInstance,
    /// The caller's position among the frames of its module.
    pub parent: usize,
    /// `count` or `each`, for the arguments of the call.
    pub repeat: Repeat,
    pub variables: Box<[OnceLock<Value>]>,
    pub locals: Box<[OnceLock<Value>]>,
    pub outputs: Box<[OnceLock<Value>]>,
    pub providers: Box<[OnceLock<Value>]>,
    pub resources: Box<[OnceLock<Instances>]>,
    pub calls: Box<[OnceLock<Called>]>,
}

fn slots<T>(count: usize) -> Box<[OnceLock<T>]> {
    (0..count).map(|_| OnceLock::new()).collect()
}

/// Each slot has one writer, so this cannot lose a value.
pub fn fill<T>(slot: &OnceLock<T>, value: T) -> &T {
    slot.get_or_init(|| value)
}

impl Frame {
    pub fn new(module: &Module, address: ModuleInstance, parent: usize, repeat: Repeat) -> Self {
        Self {
            address,
            parent,
            repeat,
            variables: slots(module.variables.len()),
            locals: slots(module.locals.len()),
            outputs: slots(module.outputs.len()),
            providers: slots(module.providers.len()),
            resources: slots(module.resources.len()),
            calls: slots(module.calls.len()),
        }
    }
}

/// The instances of one module.
pub struct Frames {
    frames: Vec<Frame>,
    positions: OnceLock<HashMap<ModuleInstance, usize>>,
}

impl Frames {
    pub fn new(frames: Vec<Frame>) -> Self {
        Self { frames, positions: OnceLock::new() }
    }

    pub fn all(&self) -> &[Frame] {
        &self.frames
    }

    pub fn find(&self, address: &ModuleInstance) -> Option<&Frame> {
        let index = || self.frames.iter().map(|frame| frame.address.clone()).zip(0..).collect();
        Some(&self.frames[*self.positions.get_or_init(index).get(address)?])
    }
}

/// A module call within one frame.
pub struct Called {
    pub expansion: Expansion,
    /// Where its instances begin among the frames of the called module.
    pub first: usize,
    pub shared: Shared,
    pub collected: OnceLock<Value>,
}

/// A resource within one frame.
pub struct Instances {
    pub expansion: Expansion,
    pub values: Box<[OnceLock<Value>]>,
    /// The prior value of each instance that the plan updates or replaces.
    pub edited_from: Box<[OnceLock<Value>]>,
    pub any_edited: AtomicBool,
    /// Whether the plan has anything to do here.
    pub pending: AtomicBool,
    pub shared: Shared,
    collected: OnceLock<Value>,
}

impl Instances {
    pub fn new(expansion: Expansion) -> Self {
        Self {
            values: slots(expansion.len()),
            edited_from: slots(expansion.len()),
            expansion,
            any_edited: AtomicBool::new(false),
            pending: AtomicBool::new(false),
            shared: Shared::default(),
            collected: OnceLock::new(),
        }
    }

    /// What a reference to the whole resource yields. Only those who wait for all of it may ask.
    pub fn collected(&self) -> &Value {
        self.collected
            .get_or_init(|| self.expansion.collect(|position| self.values[position].get().cloned()))
    }
}

/// One resource instance and where it stands.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub frame: &'a Frame,
    pub instances: &'a Instances,
    pub position: usize,
}

impl Place<'_> {
    pub fn address(&self, block: &ResourceBlock) -> ResourceInstance {
        ResourceInstance {
            module: self.frame.address.clone(),
            resource: block.address.clone(),
            key: self.instances.expansion.key(self.position),
        }
    }

    pub fn set(&self, value: Value) {
        fill(&self.instances.values[self.position], value);
    }
}
