//! A plugin's schemas and functions. Each type is decoded when it is first asked for.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use prost::Message;
use terrane_address::Mode;
use terrane_provider::*;
use terrane_value::Type;

use crate::cache::Description;
use crate::messages::{self as wire, Entry, Protocol};

pub type Decoded<T> = Result<T, Box<dyn Error>>;

/// Encoded messages by name.
pub type Table = BTreeMap<String, Lazy>;

pub struct Lazy {
    pub encoded: Bytes,
    schema: OnceLock<Option<Arc<Schema>>>,
}

pub struct Catalog {
    pub protocol: Protocol,
    pub capabilities: wire::ServerCapabilities,
    pub config: Arc<Schema>,
    pub encoded_config: Bytes,
    pub meta: Option<Arc<Schema>>,
    pub resources: Table,
    pub data_sources: Table,
    pub ephemeral_resources: Table,
    pub identities: Table,
    pub functions: Table,
    // Terrane runs none of these three, but lists them.
    pub list_resources: Table,
    pub actions: Table,
    pub state_stores: Table,
}

impl Catalog {
    /// Fails with the first error that the plugin reported.
    pub fn new(description: &Description) -> Decoded<Self> {
        let protocol =
            Protocol::numbered(description.protocol.try_into()?).ok_or("unknown protocol")?;
        let all = wire::SchemaResponse::decode(description.schemas.clone())?;
        let identities = wire::IdentitySchemasResponse::decode(description.identities.clone())?;
        let mut diagnostics = all.diagnostics.iter().chain(&identities.diagnostics);
        if let Some(error) = diagnostics.find(|diagnostic| diagnostic.severity != wire::WARNING) {
            return Err(format!("{}: {}", error.summary, error.detail).into());
        }
        let table = |entries: Vec<Entry>| -> Table {
            let lazy = |encoded| Lazy { encoded, schema: OnceLock::new() };
            entries.into_iter().map(|entry| (entry.name, lazy(entry.message))).collect()
        };
        let shared = |encoded: &Bytes| schema(protocol, encoded).map(Arc::new);
        Ok(Self {
            protocol,
            capabilities: all.capabilities.unwrap_or_default(),
            config: shared(&all.provider)?,
            encoded_config: all.provider,
            meta: all.provider_meta.as_ref().map(shared).transpose()?,
            resources: table(all.resources),
            data_sources: table(all.data_sources),
            ephemeral_resources: table(all.ephemeral_resources),
            identities: table(identities.identities),
            functions: table(all.functions),
            list_resources: table(all.list_resources),
            actions: table(all.actions),
            state_stores: table(all.state_stores),
        })
    }

    pub fn types(&self, mode: Mode) -> &Table {
        match mode {
            Mode::Managed => &self.resources,
            Mode::Data => &self.data_sources,
            Mode::Ephemeral => &self.ephemeral_resources,
        }
    }

    /// A type whose schema makes no sense counts as absent.
    pub fn schema(&self, mode: Mode, type_name: &str) -> Option<&Arc<Schema>> {
        let lazy = self.types(mode).get(type_name)?;
        let decode = || -> Decoded<_> {
            let described = self.identities.get(type_name).filter(|_| mode == Mode::Managed);
            let identity = described.map(|described| identity(&described.encoded)).transpose()?;
            Ok(Arc::new(Schema { identity, ..schema(self.protocol, &lazy.encoded)? }))
        };
        lazy.schema.get_or_init(|| decode().ok()).as_ref()
    }

    pub fn function(&self, name: &str) -> Option<Function> {
        let function = wire::Function::decode(self.functions.get(name)?.encoded.clone()).ok()?;
        let parameter = |wire::Parameter { name, ty, allow_null, allow_unknown, .. }| {
            Type::from_json(&ty).map(|ty| Parameter { name, ty, allow_null, allow_unknown })
        };
        Some(Function {
            parameters: function
                .parameters
                .into_iter()
                .map(parameter)
                .collect::<Result<_, _>>()
                .ok()?,
            variadic: function.variadic.map(parameter).transpose().ok()?,
            returns: Type::from_json(&function.returns?.ty).ok()?,
        })
    }
}

fn schema(protocol: Protocol, encoded: &Bytes) -> Decoded<Schema> {
    let wire::Schema { version, block: root } = Message::decode(encoded.clone())?;
    Ok(Schema { version, block: block(protocol, root.unwrap_or_default())?, identity: None })
}

fn block(protocol: Protocol, described: wire::Block) -> Decoded<Block> {
    let nested = |nested: wire::NestedBlock| {
        Ok(NestedBlock {
            name: nested.name.into(),
            nesting: nesting(nested.nesting)?.0,
            block: block(protocol, nested.block.unwrap_or_default())?,
            min_items: nested.min_items as usize,
            max_items: nested.max_items as usize,
        })
    };
    let blocks = described.blocks.into_iter().map(nested).collect::<Decoded<_>>()?;
    let mut block = Block::new(attributes(protocol, &described.attributes)?, blocks);
    block.deprecated = described.deprecated;
    Ok(block)
}

fn attributes(protocol: Protocol, encoded: &[Bytes]) -> Decoded<Vec<Attribute>> {
    let attribute = |encoded: &Bytes| {
        let (head, tail) = protocol.attribute(encoded)?;
        let plain = match tail.nested {
            Some(nested) => {
                let inside = Block::new(attributes(protocol, &nested.attributes)?, Vec::new());
                Attribute::with_nested(&head.name, nesting(nested.nesting)?.0, inside)
            }
            None => Attribute::new(&head.name, Type::from_json(&head.ty)?),
        };
        let wire::Attribute { required, optional, computed, sensitive, deprecated, .. } = head;
        let write_only = tail.write_only;
        Ok(Attribute { required, optional, computed, sensitive, deprecated, write_only, ..plain })
    };
    encoded.iter().map(attribute).collect()
}

fn identity(encoded: &Bytes) -> Decoded<IdentitySchema> {
    let wire::IdentitySchema { version, attributes } = Message::decode(encoded.clone())?;
    let attribute = |described: wire::IdentityAttribute| {
        let attribute = Attribute::new(&described.name, Type::from_json(&described.ty)?);
        Ok(if described.required_for_import { attribute.required() } else { attribute.optional() })
    };
    let attributes = attributes.into_iter().map(attribute).collect::<Decoded<_>>()?;
    Ok(IdentitySchema { version, block: Block::new(attributes, Vec::new()) })
}

/// With its name in JSON.
pub fn nesting(number: i32) -> Decoded<(Nesting, &'static str)> {
    Ok(match number {
        1 => (Nesting::Single, "single"),
        2 => (Nesting::List, "list"),
        3 => (Nesting::Set, "set"),
        4 => (Nesting::Map, "map"),
        5 => (Nesting::Group, "group"),
        _ => return Err(format!("unknown nesting mode {number}").into()),
    })
}
