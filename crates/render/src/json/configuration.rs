//! The `configuration` member of a plan: the module tree as written.

use std::collections::HashMap;

use terrane_address::{Mode, ProviderConfig, ProviderSource};
use terrane_config::version::Constraints;
use terrane_config::{Config, Module, ModuleCall, ProviderBlock, Repetition, ResourceBlock};
use terrane_hcl::Traversal;

use super::JsonWriter;
use super::expression::{Summary, referent, write_arguments, write_expressions};
use crate::{ProviderSchemas, Schemas};

pub struct Configuration<'a> {
    config: &'a Config,
    schemas: Schemas<'a>,
    provider_schemas: ProviderSchemas<'a>,
    blocks: HashMap<&'a ProviderConfig, Provider<'a>>,
}

/// An entry of `provider_config`: a provider block, or a requirement that stands for one.
#[derive(Clone, Copy)]
struct Provider<'a> {
    module: &'a Module,
    name: &'a str,
    source: &'a ProviderSource,
    block: Option<&'a ProviderBlock>,
}

impl Provider<'_> {
    fn alias(&self) -> Option<&str> {
        self.block?.address.alias.as_deref()
    }

    /// `google`, or `module.a:google.west`.
    fn key(&self) -> String {
        let colon = if self.module.path.is_root() { "" } else { ":" };
        let alias = self.alias().map(|alias| format!(".{alias}")).unwrap_or_default();
        format!("{}{colon}{}{alias}", self.module.path, self.name)
    }
}

impl<'a> Configuration<'a> {
    pub fn new(
        config: &'a Config,
        schemas: Schemas<'a>,
        provider_schemas: ProviderSchemas<'a>,
    ) -> Self {
        let blocks = config.modules.iter().flat_map(|module| {
            module.providers.iter().map(move |block| {
                let (name, source) = (&*block.local_name, &block.address.source);
                (&block.address, Provider { module, name, source, block: Some(block) })
            })
        });
        Self { config, schemas, provider_schemas, blocks: blocks.collect() }
    }

    pub fn write(&self, json: &mut JsonWriter) {
        let required = self.config.modules.iter().flat_map(|module| {
            module
                .required_providers
                .iter()
                .map(|(name, required)| self.inherited(module, name, &required.source))
        });
        let providers = required.chain(self.blocks.values().copied());
        let providers = providers.map(|provider| (provider.key(), provider));
        json.map("provider_config", providers, |json, provider| {
            self.write_provider(json, provider)
        });
        json.key("root_module").object(|json| self.write_module(json, self.config.root()));
    }

    /// The nearest default block of a provider. Terraform stops looking, and lists the requirement
    /// instead, below a module that does not know the provider by the same name.
    fn inherited(
        &self,
        mut module: &'a Module,
        name: &'a str,
        source: &'a ProviderSource,
    ) -> Provider<'a> {
        loop {
            let block = module
                .providers
                .iter()
                .find(|block| *block.local_name == *name && block.address.alias.is_none());
            let parent = module.parent.map(|parent| &self.config[parent]);
            let knows = |parent: &&Module| {
                parent.required_providers.get(name).is_some_and(|known| known.source == *source)
            };
            match parent.filter(knows) {
                Some(parent) if block.is_none() => module = parent,
                _ => return Provider { module, name, source, block },
            }
        }
    }

    fn serving(&self, module: &'a Module, resource: &'a ResourceBlock) -> Provider<'a> {
        let (local, source) = (&*resource.local_provider, &resource.provider.source);
        let root = self.config.root();
        let in_root = || {
            let mut names =
                root.required_providers.iter().filter(|(_, required)| required.source == *source);
            let found = names.clone().find(|(name, _)| ***name == *local).or(names.next());
            found.map(|(name, _)| self.inherited(root, name, source))
        };
        // Under another name than its own, a configuration can only have been passed in.
        match self.blocks.get(&resource.provider).copied().or_else(in_root) {
            Some(passed) if passed.alias().is_some() || passed.name != local => passed,
            _ => self.inherited(module, local.split('.').next().unwrap_or(local), source),
        }
    }

    fn write_provider(&self, json: &mut JsonWriter, provider: Provider) {
        json.key("name").string(provider.name);
        json.key("full_name").string(&provider.source.to_string());
        json.optional("alias", provider.alias());
        let mut constraints = Constraints::default();
        let required = provider
            .module
            .required_providers
            .values()
            .filter(|known| known.source == *provider.source);
        for (text, _) in required.flat_map(|required| &required.constraints) {
            constraints.extend(Constraints::parse_for_provider(text).unwrap_or_default());
        }
        json.optional("version_constraint", Some(&constraints.to_string()));
        json.optional("module_address", Some(&provider.module.path.to_string()));
        if let Some(block) = provider.block {
            let schema = (self.provider_schemas)(provider.source);
            write_expressions(json, &block.body, schema.as_ref().map(|schema| &schema.block));
        }
    }

    fn write_module(&self, json: &mut JsonWriter, module: &'a Module) {
        json.map("outputs", &module.outputs, |json, output| {
            json.flag("sensitive", output.sensitive);
            json.key("expression").object(|json| Summary::of(&output.value).write(json));
            write_depends_on(json, &output.depends_on);
            json.optional("description", output.description.as_deref());
        });
        let mut resources: Vec<_> = module
            .resources
            .values()
            .filter(|block| block.address.mode != Mode::Ephemeral)
            .collect();
        resources.sort_by_cached_key(|ResourceBlock { address, .. }| {
            (address.mode != Mode::Managed, address.to_string())
        });
        json.unless_empty("resources", |json| {
            json.objects(resources, |json, resource| self.write_resource(json, module, resource));
        });
        json.map("module_calls", &module.calls, |json, call| self.write_call(json, call));
        json.map("variables", &module.variables, |json, variable| {
            if let Some(default) = &variable.default {
                json.key("default").value(default);
            }
            json.optional("description", variable.description.as_deref());
            json.flag("sensitive", variable.sensitive);
        });
    }

    fn write_resource(
        &self,
        json: &mut JsonWriter,
        module: &'a Module,
        resource: &'a ResourceBlock,
    ) {
        let address = &resource.address;
        json.key("address").string(&address.to_string());
        json.key("mode").string(address.mode.as_str());
        json.key("type").string(&address.type_name);
        json.key("name").string(&address.name);
        json.key("provider_config_key").string(&self.serving(module, resource).key());
        json.unless_empty("provisioners", |json| {
            json.objects(&resource.provisioners, |json, provisioner| {
                json.key("type").string(&provisioner.kind);
                write_expressions(json, &provisioner.body, None);
            });
        });
        let schema = (self.schemas)(&resource.provider.source, address.mode, &address.type_name);
        write_expressions(json, &resource.body, schema.as_ref().map(|schema| &schema.block));
        json.key("schema_version").raw(schema.map_or(0, |schema| schema.version));
        write_repetition(json, &resource.repetition);
        write_depends_on(json, &resource.depends_on);
    }

    fn write_call(&self, json: &mut JsonWriter, call: &ModuleCall) {
        json.key("source").string(&call.source);
        write_arguments(json, call.arguments.values());
        write_repetition(json, &call.repetition);
        json.key("module").object(|json| self.write_module(json, &self.config[call.child]));
        json.optional("version_constraint", call.version.as_deref());
        write_depends_on(json, &call.depends_on);
    }
}

fn write_repetition(json: &mut JsonWriter, repetition: &Repetition) {
    let (name, expr) = match repetition {
        Repetition::Single => return,
        Repetition::Count(expr) => ("count_expression", expr),
        Repetition::ForEach(expr) => ("for_each_expression", expr),
    };
    json.unless_empty(name, |json| json.object(|json| Summary::of(expr).write(json)));
}

fn write_depends_on(json: &mut JsonWriter, depends_on: &[Traversal]) {
    let subjects: Vec<_> =
        depends_on.iter().filter_map(referent).map(|(subject, ..)| subject).collect();
    json.strings("depends_on", &subjects);
}
