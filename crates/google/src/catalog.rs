//! The types in use, each decoded and joined with its declaration on first use.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use terrane_address::Mode;
use terrane_provider::Schema;

use crate::error::{Error, Result};
use crate::runtime::{Declaration, Field, field};
use crate::{Options, services, settings, shapes};

#[derive(Default)]
pub struct Catalog {
    options: Options,
    provider: OnceLock<(Arc<Schema>, Field)>,
    types: RwLock<HashMap<Mode, HashMap<String, Arc<Entry>>>>,
}

pub struct Entry {
    pub schema: Arc<Schema>,
    pub declaration: Declaration,
}

impl Catalog {
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    pub fn provider(&self) -> &(Arc<Schema>, Field) {
        self.provider.get_or_init(|| {
            let schema = shapes::provider();
            let root = field("google").fields(settings::fields()).bind(&schema.block);
            (Arc::new(schema), root)
        })
    }

    pub fn get(&self, mode: Mode, type_name: &str) -> Result<Arc<Entry>> {
        let types = self.types.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(entry) = types.get(&mode).and_then(|types| types.get(type_name)) {
            return Ok(entry.clone());
        }
        drop(types);
        let schema = shapes::of(mode, type_name, self.options).ok_or_else(|| {
            Error::new(format!("The Google provider has no {} {type_name:?}.", mode.noun()))
        })?;
        let declared =
            || services::declaration(mode, type_name).unwrap_or_else(Declaration::unchecked);
        if cfg!(debug_assertions)
            && let Some(beta) = shapes::of(mode, type_name, Options { beta: true, ..self.options })
        {
            declared().assert_fits(type_name, &beta.block);
        }
        let declaration = declared().bind(mode, type_name, &schema.block);
        let entry = Arc::new(Entry { schema: Arc::new(schema), declaration });
        let mut types = self.types.write().unwrap_or_else(PoisonError::into_inner);
        Ok(types.entry(mode).or_default().entry(type_name.into()).or_insert(entry).clone())
    }
}
