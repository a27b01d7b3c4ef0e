//! `resource`, `data` and `ephemeral` blocks.

use terrane_address::{Mode, ProviderConfig, ProviderSource, Resource};
use terrane_hcl::{Block, Content, Span};

use super::provider::is_provider_name;
use super::reader::{Reader, schema};
use super::{Declaration, Decoder, LocalProvider, ProviderRef};
use crate::{Lifecycle, Repetition, ResourceBlock};

pub(crate) struct ResourceDeclaration {
    /// Its provider is set for each call of the module.
    pub block: ResourceBlock,
    /// The `provider` argument.
    pub provider: Option<ProviderRef>,
}

impl ResourceDeclaration {
    pub(super) fn blank(reader: &mut Reader, mode: Mode, block: &Block) -> Self {
        let type_name = reader.label(block, 0, &format!("{} type name", mode.noun()));
        let name = reader.label(block, 1, &format!("{} name", mode.noun()));
        let block = ResourceBlock {
            address: Resource { mode, type_name, name },
            body: block.body.clone(),
            repetition: Repetition::Single,
            provider: ProviderConfig::root_default(ProviderSource::builtin()),
            local_provider: String::new(),
            depends_on: Vec::new(),
            lifecycle: Lifecycle::default(),
            provisioners: Vec::new(),
            connection: None,
            check: None,
            header: block.header,
            type_span: block.labels[0].span,
        };
        Self { block, provider: None }
    }

    pub fn local_provider(&self) -> LocalProvider {
        LocalProvider::serving(&self.block.address, self.provider.as_ref())
    }
}

pub(super) fn describe(address: &Resource) -> String {
    format!("{} {}.{}", address.mode.noun(), address.type_name, address.name)
}

impl Decoder<'_> {
    pub(super) fn resource(&mut self, mode: Mode, block: &Block) {
        let mut blank = ResourceDeclaration::blank(&mut self.reader, mode, block);
        if mode == Mode::Ephemeral && self.reader.overriding {
            self.reader.resource(block, &mut blank);
            return self.reader.ignore_override(block);
        }
        let address = blank.block.address.clone();
        self.reader.declare_or_override(
            &mut self.folder.resources,
            address,
            blank,
            describe,
            |reader, resource| {
                reader.resource(block, resource);
            },
        );
    }
}

impl Reader<'_> {
    pub(super) fn resource(&mut self, block: &Block, declaration: &mut ResourceDeclaration) {
        let resource = &mut declaration.block;
        let managed = resource.address.mode == Mode::Managed;
        let mut schema =
            schema(&["count", "for_each", "provider", "depends_on"], &["lifecycle", "locals"]);
        if managed {
            schema = schema.block("connection", &[]).block("provisioner", &["type"]);
        }
        let (content, body) = self.split(block, schema);
        self.set_body(&mut resource.body, body);
        self.refuse_reserved(block, &content, &["locals"]);
        self.depends_on(&content, &mut resource.depends_on);
        if let Some(provider) = content.attribute("provider") {
            declaration.provider = self.provider_ref(&provider.expr);
        } else if declaration.provider.is_none() {
            self.require_implied_provider(&resource.address, block.header);
        }
        if resource.check.is_some() {
            return self.refuse_in_check(&content);
        }
        self.repetition(&content, &mut resource.repetition);
        if let Some(lifecycle) = self.single(&content, "lifecycle") {
            self.lifecycle(lifecycle, &resource.address, &mut resource.lifecycle);
        }
        let provisioners = self.provisioners(&content);
        if let Some(connection) = self.single(&content, "connection") {
            if provisioners.iter().any(|provisioner| provisioner.on_destroy) {
                self.limit_to_self(&connection.body);
            }
            resource.connection = Some(connection.body.clone());
        }
        if !provisioners.is_empty() {
            resource.provisioners = provisioners;
        }
    }

    fn require_implied_provider(&mut self, address: &Resource, header: Span) {
        let implied = address.implied_provider();
        if !is_provider_name(&implied.to_lowercase()) {
            let detail = format!(
                "A type starts with the name of its provider, and {implied:?} cannot be one."
            );
            self.error(header, "Invalid provider local name", detail);
        }
    }

    fn refuse_in_check(&mut self, content: &Content) {
        let arguments = ["count", "for_each"]
            .into_iter()
            .filter_map(|name| Some((name, content.attribute(name)?.name_span)));
        for (name, span) in
            arguments.chain(content.blocks_of("lifecycle").map(|block| ("lifecycle", block.header)))
        {
            self.error(
                span,
                format!("Invalid {name:?} in a check"),
                format!("A check's data block cannot have {name}."),
            );
        }
    }
}

impl Declaration for ResourceDeclaration {
    fn header(&self) -> Span {
        self.block.header
    }
}
