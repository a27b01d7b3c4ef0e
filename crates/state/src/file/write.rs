//! Writes a state with Terraform's members in Terraform's order.

use base64::prelude::{BASE64_STANDARD, Engine};
use terrane_address::{ConfigResource, Mode, ObjectAddress};
use terrane_value::{PathStep, Value};

use super::kind_name;
use crate::{Attributes, CheckResult, JsonWriter, Object, Revision, State, TERRAFORM_VERSION};

impl State {
    pub fn encode(&self, revision: &Revision) -> Vec<u8> {
        let mut json = JsonWriter::default();
        json.object(|json| {
            json.key("version").raw(4);
            json.key("terraform_version").string(TERRAFORM_VERSION);
            json.key("serial").raw(revision.serial);
            json.key("lineage").string(&revision.lineage);
            json.key("outputs").object(|json| {
                for (name, output) in &self.outputs {
                    json.key(name).object(|json| {
                        write_typed(json, &output.value);
                        json.flag("sensitive", output.sensitive);
                    });
                }
            });
            self.write_resources(json.key("resources"));
            match &self.checks[..] {
                [] => json.key("check_results").raw("null"),
                checks => json.key("check_results").objects(checks, write_check),
            }
        });
        json.indented().into_bytes()
    }

    fn write_resources(&self, json: &mut JsonWriter) {
        let objects = self.objects.iter().map(|(address, object)| (address, &**object));
        let objects: Vec<_> = objects
            .filter(|(address, _)| address.instance.resource.mode != Mode::Ephemeral)
            .collect();
        let mut resources: Vec<_> = objects
            .chunk_by(|(a, _), (b, _)| {
                a.instance.resource == b.instance.resource && a.instance.module == b.instance.module
            })
            .collect();
        // The file orders modules by their text, where addresses put shallow modules first.
        resources.sort_by_cached_key(|objects| objects[0].0.instance.module.to_string());
        json.array(resources, write_resource);
    }
}

/// Writes objects of one resource, of which there must be at least one.
pub(crate) fn write_resource(json: &mut JsonWriter, objects: &[(&ObjectAddress, &Object)]) {
    // The file has one provider for each resource, and a deposed object's may be out of date.
    let (address, first) =
        objects.iter().find(|(address, _)| address.deposed.is_none()).unwrap_or(&objects[0]);
    let (module, resource) = (&address.instance.module, &address.instance.resource);
    let mut dependencies: (&[ConfigResource], Option<String>) = (&[], None);
    json.object(|json| {
        json.optional("module", Some(&module.to_string()));
        json.key("mode").string(resource.mode.as_str());
        json.key("type").string(&resource.type_name);
        json.key("name").string(&resource.name);
        json.key("provider").string(&first.provider.to_string());
        json.key("instances").objects(objects, |json, (address, object)| {
            if !std::ptr::eq(dependencies.0, &*object.dependencies) {
                dependencies = (&object.dependencies, dependencies_json(&object.dependencies));
            }
            write_object(json, address, object, dependencies.1.as_deref());
        });
    });
}

fn dependencies_json(dependencies: &[ConfigResource]) -> Option<String> {
    let mut names: Vec<_> = dependencies.iter().map(ToString::to_string).collect();
    names.sort_unstable();
    let mut json = JsonWriter::default();
    json.array(&names, |json, name| json.string(name));
    (!names.is_empty()).then(|| json.compact())
}

fn write_object(
    json: &mut JsonWriter,
    address: &ObjectAddress,
    object: &Object,
    dependencies: Option<&str>,
) {
    json.instance_key("index_key", &address.instance.key);
    json.optional("status", object.tainted.then_some("tainted"));
    json.optional("deposed", address.deposed.as_deref());
    json.key("schema_version").raw(object.schema_version);
    match &object.attributes {
        Attributes::Json(attributes) => json.key("attributes").raw(attributes),
        Attributes::Flat(attributes) => json.key("attributes_flat").object(|json| {
            attributes.iter().for_each(|(name, value)| json.key(name).string(value));
        }),
    }
    json.key("sensitive_attributes").array(&object.sensitive_paths, |json, path| {
        json.objects(path.steps(), |json, step| match step {
            PathStep::Attr(name) => {
                json.key("type").string("get_attr");
                json.key("value").string(name);
            }
            PathStep::Index(key) => {
                json.key("type").string("index");
                json.key("value").object(|json| write_typed(json, key));
            }
        });
    });
    let identity = object.identity.as_ref();
    json.key("identity_schema_version").raw(identity.map_or(0, |identity| identity.schema_version));
    if let Some(identity) = identity {
        json.key("identity").raw(&identity.json);
    }
    json.optional("private", Some(&BASE64_STANDARD.encode(&object.private)));
    if let Some(dependencies) = dependencies {
        json.key("dependencies").raw(dependencies);
    }
    json.flag("create_before_destroy", object.create_before_destroy);
}

fn write_typed(json: &mut JsonWriter, value: &Value) {
    json.key("value").value(value);
    json.key("type").ty(value.ty());
}

fn write_check(json: &mut JsonWriter, check: &CheckResult) {
    json.key("object_kind").string(kind_name(check.kind));
    json.key("config_addr").string(&check.address);
    json.key("status").string(check.status.as_str());
    if check.instances.is_empty() {
        return json.key("objects").raw("null");
    }
    json.key("objects").objects(&check.instances, |json, instance| {
        json.key("object_addr").string(&instance.address);
        json.key("status").string(instance.status.as_str());
        json.strings("failure_messages", &instance.failures);
    });
}
