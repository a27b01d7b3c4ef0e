//! Reads a state file. Members stay slices of the text until they are needed: that gives each
//! complaint a place, and lets repeated text be looked up where it would be parsed again.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use terrane_address::{
    Checkable, ConfigResource, Key, Mode, ModuleInstance, Name, ObjectAddress, ProviderConfig,
    Resource, ResourceInstance, Target,
};
use terrane_value::{Path, PathStep, Type, Value};

use super::{DecodeError, kind_name};
use crate::json::compact_into;
use crate::{
    Attributes, CheckResult, CheckStatus, CheckedInstance, Identity, Object, Output, Revision,
    State,
};

type Result<T> = std::result::Result<T, DecodeError>;

const NOT_UTF_8: &str = "the file is not UTF-8 text. Save it in that encoding; the > of Windows \
                         PowerShell writes UTF-16";

/// What tells the formats apart. Go reads null as absent, so nearly every member is optional.
#[derive(Deserialize)]
#[serde(expecting = "a state, which is a JSON object")]
struct Header {
    version: Option<u64>,
    encryption_version: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(expecting = "a state, which is a JSON object")]
struct File<'a> {
    version: u64,
    serial: Option<u64>,
    lineage: Option<String>,
    #[serde(borrow)]
    outputs: Option<BTreeMap<Name, TypedEntry<'a>>>,
    resources: Option<Vec<ResourceEntry<'a>>>,
    check_results: Option<Vec<CheckEntry>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a value and a type")]
struct TypedEntry<'a> {
    #[serde(borrow)]
    value: &'a RawValue,
    r#type: &'a RawValue,
    sensitive: Option<bool>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object that describes a resource")]
pub(crate) struct ResourceEntry<'a> {
    #[serde(borrow)]
    module: Option<&'a RawValue>,
    mode: &'a RawValue,
    r#type: &'a RawValue,
    name: &'a RawValue,
    provider: Option<&'a RawValue>,
    instances: Option<Vec<ObjectEntry<'a>>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object that describes an instance")]
struct ObjectEntry<'a> {
    #[serde(borrow)]
    index_key: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
    deposed: Option<&'a RawValue>,
    schema_version: Option<u64>,
    attributes: Option<&'a RawValue>,
    attributes_flat: Option<BTreeMap<String, String>>,
    sensitive_attributes: Option<&'a RawValue>,
    identity_schema_version: Option<u64>,
    identity: Option<&'a RawValue>,
    private: Option<&'a RawValue>,
    dependencies: Option<&'a RawValue>,
    create_before_destroy: Option<bool>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object that describes a step of a path")]
struct StepEntry<'a> {
    r#type: String,
    #[serde(borrow)]
    value: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(expecting = "an object that describes a check")]
struct CheckEntry {
    object_kind: Option<String>,
    config_addr: String,
    status: Option<String>,
    objects: Option<Vec<CheckedEntry>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object that describes a checked instance")]
struct CheckedEntry {
    object_addr: String,
    status: Option<String>,
    failure_messages: Option<Vec<String>>,
}

impl State {
    /// An empty file gives the default state and revision.
    pub fn decode(bytes: &[u8]) -> Result<(State, Revision)> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        if bytes.is_empty() {
            return Ok(Default::default());
        }
        let text = std::str::from_utf8(bytes)
            .map_err(|error| damaged(bytes, error.valid_up_to(), NOT_UTF_8))?;
        let mut reader = Reader::new(text);
        match reader.parse::<File>(text) {
            Ok(file) if file.version == 4 => reader.file(file),
            outcome => Err(match (reader.parse::<Header>(text)?, outcome) {
                (Header { version: Some(4), .. }, Err(error)) => error,
                (header, _) => header.refusal(),
            }),
        }
    }
}

impl Header {
    fn refusal(&self) -> DecodeError {
        let detail = match self.version {
            _ if self.encryption_version.is_some() => {
                "it is encrypted, and neither an encryption block nor TF_ENCRYPTION gives its key"
                    .into()
            }
            None => "there is no \"version\" member, so this is not a state file".into(),
            Some(version @ ..4) => format!(
                "the format is version {version}, from before Terraform 0.12, and Terrane reads only \
                 version 4. One apply with Terraform 0.13 upgrades it"
            ),
            Some(version) => {
                format!("the format is version {version}, and Terrane reads only version 4")
            }
        };
        DecodeError { summary: "Unsupported state file format", detail, position: None }
    }
}

fn damaged(text: &[u8], offset: usize, detail: impl Display) -> DecodeError {
    let before = String::from_utf8_lossy(&text[..offset.min(text.len())]);
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    let position = Some((before.matches('\n').count() + 1, column));
    DecodeError { summary: "Damaged state file", detail: detail.to_string(), position }
}

/// Every slice given to a reader must be part of its text.
#[derive(Default)]
pub(crate) struct Reader<'a> {
    text: &'a str,
    scratch: String,
    names: HashMap<&'a str, Name>,
    modules: HashMap<&'a str, ModuleInstance>,
    providers: HashMap<&'a str, ProviderConfig>,
    paths: HashMap<&'a str, Vec<Path>>,
    dependency_lists: HashMap<&'a str, Arc<[ConfigResource]>>,
    dependencies: HashMap<&'a str, ConfigResource>,
}

/// Reads `raw` unless the same text has been read before.
fn remembered<'a, T: Clone>(
    reader: &mut Reader<'a>,
    cache: for<'r> fn(&'r mut Reader<'a>) -> &'r mut HashMap<&'a str, T>,
    raw: &'a RawValue,
    read: fn(&mut Reader<'a>, &'a RawValue) -> Result<T>,
) -> Result<T> {
    if let Some(known) = cache(reader).get(raw.get()) {
        return Ok(known.clone());
    }
    let value = read(reader, raw)?;
    cache(reader).insert(raw.get(), value.clone());
    Ok(value)
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    fn offset(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    fn invalid(&self, raw: &RawValue, detail: impl Display) -> DecodeError {
        damaged(self.text.as_bytes(), self.offset(raw.get()), detail)
    }

    fn parse<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T> {
        serde_json::from_str(part).map_err(|error| {
            let lines = part.split_inclusive('\n').take(error.line().saturating_sub(1));
            let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            let message = error.to_string();
            let message =
                message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
            // Serde quotes the value that it did not expect, and that may be a secret.
            let found = part.get(offset..).and_then(|rest| rest.chars().next());
            let detail = match message.rsplit_once(", expected ") {
                _ if found == Some('\u{a0}') => {
                    "this is a non-breaking space, not a plain one".into()
                }
                _ if matches!(found, Some('“' | '”')) => {
                    "this is a curly quote, not a straight one".into()
                }
                _ if error.is_eof() => {
                    "the JSON ends too soon, as if the file were cut short".into()
                }
                Some((_, "u64")) => "expected a whole number that is not negative".into(),
                Some((_, wanted)) => format!("expected {wanted}"),
                None => message.into(),
            };
            damaged(self.text.as_bytes(), self.offset(part) + offset, detail)
        })
    }

    fn string(&self, raw: Option<&'a RawValue>) -> Result<String> {
        raw.map_or(Ok(String::new()), |raw| self.parse(raw.get()))
    }

    fn compact(&mut self, raw: &RawValue) -> Arc<str> {
        compact_into(&mut self.scratch, raw.get());
        Arc::from(&*self.scratch)
    }

    fn file(&mut self, file: File<'a>) -> Result<(State, Revision)> {
        let mut state = State::default();
        for (name, entry) in file.outputs.into_iter().flatten() {
            let value = self.typed(&entry)?;
            state.outputs.insert(name, Output { value, sensitive: entry.sensitive == Some(true) });
        }
        let mut objects = Vec::new();
        for resource in file.resources.into_iter().flatten() {
            self.resource(resource, |address, object, place| {
                objects.push((address, object, place))
            })?;
        }
        objects.sort_by(|a, b| a.0.cmp(&b.0));
        if let Some([_, (address, _, place)]) =
            objects.windows(2).find(|pair| pair[0].0 == pair[1].0)
        {
            return Err(self.invalid(place, format_args!("{address} appears more than once")));
        }
        state.objects = objects.into_iter().map(|(address, object, _)| (address, object)).collect();
        state.checks =
            file.check_results.into_iter().flatten().filter_map(CheckEntry::read).collect();
        Ok((
            state,
            Revision {
                lineage: file.lineage.unwrap_or_default(),
                serial: file.serial.unwrap_or(0),
            },
        ))
    }

    fn typed(&self, entry: &TypedEntry<'a>) -> Result<Value> {
        let ty: Type = self.parse(entry.r#type.get())?;
        terrane_value::json::decode(entry.value.get(), &ty).map_err(|_| {
            self.invalid(entry.value, "this value does not have the type stated beside it")
        })
    }

    /// Passes on each object of a resource, with the text that stands for it in a complaint.
    pub fn resource(
        &mut self,
        entry: ResourceEntry<'a>,
        mut found: impl FnMut(ObjectAddress, Arc<Object>, &'a RawValue),
    ) -> Result<()> {
        let mode = match &*self.string(Some(entry.mode))? {
            "managed" => Mode::Managed,
            "data" => Mode::Data,
            _ => {
                return Err(self.invalid(entry.mode, r#"a resource's mode is "managed" or "data""#));
            }
        };
        let type_name = remembered(self, |reader| &mut reader.names, entry.r#type, Self::name)?;
        let resource = Resource { mode, type_name, name: self.name(entry.name)? };
        let module = match entry.module {
            Some(raw) => remembered(self, |reader| &mut reader.modules, raw, Self::module)?,
            None => ModuleInstance::default(),
        };
        let Some(provider) = entry.provider else {
            let detail = "names no provider. OpenTofu writes one for each instance when a provider block has \
                          for_each, which Terraform and Terrane do not support";
            return Err(
                self.invalid(entry.name, format_args!("{} {detail}", module.qualify(&resource)))
            );
        };
        let provider = remembered(self, |reader| &mut reader.providers, provider, Self::provider)?;
        for object in entry.instances.into_iter().flatten() {
            let key = object.index_key.map_or(Ok(Key::None), |raw| self.key(raw))?;
            let instance =
                ResourceInstance { module: module.clone(), resource: resource.clone(), key };
            let deposed = match (object.deposed, self.string(object.deposed)?) {
                (_, key) if key.len() == 8 => Some(key.into()),
                (Some(raw), key) if !key.is_empty() => {
                    return Err(self.invalid(raw, "a deposed object's key has eight characters"));
                }
                _ => None,
            };
            let place = object.index_key.or(object.attributes).unwrap_or(entry.name);
            found(
                ObjectAddress { instance, deposed },
                Arc::new(self.object(object, &provider)?),
                place,
            );
        }
        Ok(())
    }

    fn object(&mut self, entry: ObjectEntry<'a>, provider: &ProviderConfig) -> Result<Object> {
        let tainted = match (entry.status, &*self.string(entry.status)?) {
            (None, _) | (_, "") => false,
            (_, "tainted") => true,
            (Some(raw), _) => return Err(self.invalid(raw, r#"the only status is "tainted""#)),
        };
        let attributes = match (entry.attributes, entry.attributes_flat) {
            (Some(raw), _) => Attributes::Json(self.compact(raw)),
            (None, Some(flat)) => Attributes::Flat(flat),
            (None, None) => Attributes::Json("{}".into()),
        };
        let private = entry.private.map(|raw| {
            let bytes = BASE64_STANDARD.decode(self.string(Some(raw))?);
            bytes.map(Arc::from).map_err(|_| self.invalid(raw, "private data must be in base64"))
        });
        let sensitive_paths = entry
            .sensitive_attributes
            .map(|raw| remembered(self, |reader| &mut reader.paths, raw, Self::paths));
        let dependencies = entry.dependencies.map(|raw| {
            remembered(self, |reader| &mut reader.dependency_lists, raw, Self::dependency_list)
        });
        Ok(Object {
            provider: provider.clone(),
            schema_version: entry.schema_version.unwrap_or(0),
            attributes,
            sensitive_paths: sensitive_paths.transpose()?.unwrap_or_default(),
            identity: entry.identity.map(|raw| Identity {
                schema_version: entry.identity_schema_version.unwrap_or(0),
                json: self.compact(raw),
            }),
            private: private.transpose()?.unwrap_or_default(),
            dependencies: dependencies.transpose()?.unwrap_or_default(),
            create_before_destroy: entry.create_before_destroy == Some(true),
            tainted,
        })
    }

    fn name(&mut self, raw: &'a RawValue) -> Result<Name> {
        self.parse(raw.get())
    }

    fn key(&self, raw: &'a RawValue) -> Result<Key> {
        if raw.get().starts_with('"') {
            return self.parse(raw.get()).map(Key::String);
        }
        // Go reads every number as a float, so 1.0 is a key too.
        let whole = raw.get().parse::<f64>().ok().filter(|index| index.fract() == 0.0);
        let key = whole.map(|index| Key::Int(index as i64));
        key.ok_or_else(|| self.invalid(raw, "an instance's key is a string or a whole number"))
    }

    fn module(&mut self, raw: &'a RawValue) -> Result<ModuleInstance> {
        let text = self.string(Some(raw))?;
        match text.parse() {
            Ok(Target { module, resource: None }) => Ok(module),
            _ if text.is_empty() => Ok(ModuleInstance::default()),
            _ => Err(self.invalid(raw, format_args!("{text:?} is not the address of a module"))),
        }
    }

    fn provider(&mut self, raw: &'a RawValue) -> Result<ProviderConfig> {
        self.string(Some(raw))?.parse().map_err(|detail: String| self.invalid(raw, detail))
    }

    fn dependency_list(&mut self, raw: &'a RawValue) -> Result<Arc<[ConfigResource]>> {
        let items = self.parse::<Vec<&RawValue>>(raw.get())?.into_iter();
        items
            .map(|raw| remembered(self, |reader| &mut reader.dependencies, raw, Self::dependency))
            .collect()
    }

    fn dependency(&mut self, raw: &'a RawValue) -> Result<ConfigResource> {
        let text = self.string(Some(raw))?;
        let instance = text.parse::<Target>().ok().and_then(|target| target.instance());
        let block = instance.map(|instance| instance.config_resource());
        block.ok_or_else(|| {
            self.invalid(raw, format_args!("{text:?} is not the address of a resource"))
        })
    }

    fn paths(&mut self, raw: &'a RawValue) -> Result<Vec<Path>> {
        let step = |step: &StepEntry<'a>| match &*step.r#type {
            "get_attr" => self.parse(step.value.get()).map(PathStep::Attr),
            "index" => self.typed(&self.parse(step.value.get())?).map(PathStep::Index),
            _ => Err(self.invalid(step.value, r#"the type of a step is "get_attr" or "index""#)),
        };
        let paths: Vec<Vec<StepEntry>> = self.parse(raw.get())?;
        paths.iter().map(|steps| steps.iter().map(step).collect()).collect()
    }
}

impl CheckEntry {
    /// Like Terraform, this drops a kind of check that a later release may add.
    fn read(self) -> Option<CheckResult> {
        let kinds = [Checkable::Check, Checkable::Output, Checkable::Resource, Checkable::Variable];
        let kind =
            kinds.into_iter().find(|kind| Some(kind_name(*kind)) == self.object_kind.as_deref())?;
        let status = |text: Option<String>| {
            let known = [CheckStatus::Pass, CheckStatus::Fail, CheckStatus::Error];
            known
                .into_iter()
                .find(|status| Some(status.as_str()) == text.as_deref())
                .unwrap_or(CheckStatus::Unknown)
        };
        let instances = self.objects.into_iter().flatten().map(|entry| CheckedInstance {
            address: entry.object_addr,
            status: status(entry.status),
            failures: entry.failure_messages.unwrap_or_default(),
        });
        Some(CheckResult {
            kind,
            address: self.config_addr,
            status: status(self.status),
            instances: instances.collect(),
        })
    }
}
