//! The methods on Kubernetes objects, and the rules that every write passes.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use serde_json::{Value, json};

use super::managers::Managers;
use super::shapes::{ACCOUNT, CONFIG_MAP, NAMESPACE, Resource};
use super::unprocessable;
use crate::fields::{entries, or_default, text, unset};
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::resource;
use crate::store::{Index, Record, Tx};

/// Where a secret's data is stored, out of sight of the cloud's other readers.
const HIDDEN_DATA: &str = "_data";
const PERMANENT: [&str; 3] = ["default", "kube-public", "kube-system"];
const SYSTEM: &str = "kube-controller-manager";

/// The objects of one kind in a namespace, or in the whole cluster when that is empty.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub cluster: &'a Record,
    pub resource: &'static Resource,
    pub namespace: &'a str,
}

/// Makes what every new cluster has.
pub fn populate(tx: &Tx, cluster: &Record) -> Result<()> {
    let named = |name: &str| json!({"metadata": {"name": name}});
    let namespaces = Place { cluster, resource: NAMESPACE, namespace: "" };
    for name in PERMANENT.into_iter().chain(["kube-node-lease", "gke-managed-system"]) {
        namespaces.create(tx, named(name), SYSTEM)?;
    }
    let system = Place { cluster, resource: CONFIG_MAP, namespace: "kube-system" };
    system.create(tx, named("kube-dns"), SYSTEM).map(drop)
}

impl Place<'_> {
    fn namespaces(self) -> Self {
        Self { resource: NAMESPACE, namespace: "", ..self }
    }

    fn collection(self) -> String {
        match self.namespace {
            "" => format!("{}/k8s/{}", self.cluster.name, self.resource.plural),
            namespace => format!("{}/{}", self.namespaces().name(namespace), self.resource.plural),
        }
    }

    fn name(self, id: &str) -> String {
        format!("{}/{id}", self.collection())
    }

    fn find(self, tx: &Tx, id: &str) -> Result<Option<Value>> {
        Ok(tx.find(&self.name(id))?.map(shown))
    }

    pub fn get(self, tx: &Tx, id: &str) -> Result<Value> {
        let missing = || Refusal::not_found(format!("{} \"{id}\" not found", self.resource.plural));
        self.find(tx, id)?.ok_or_else(missing)
    }

    pub fn list(self, tx: &Tx, query: &HashMap<String, String>) -> Result<Value> {
        let mut records = tx.members(&self.collection())?;
        if self.resource.is_namespaced() && self.namespace.is_empty() {
            for namespace in tx.members(&self.namespaces().collection())? {
                let namespace = last_segment(&namespace.name);
                records.extend(tx.members(&Place { namespace, ..self }.collection())?);
            }
        }
        let mut objects: Vec<_> = records.into_iter().map(shown).collect();
        for (parameter, selector) in query.iter().filter(|(name, _)| name.ends_with("Selector")) {
            for term in selector.split(',').filter(|term| !term.is_empty()) {
                let unknown = || Refusal::unimplemented(format!("the selector '{selector}'"));
                let (key, wanted) = term.split_once('=').ok_or_else(unknown)?;
                let (key, equal) = key.strip_suffix('!').map_or((key, true), |key| (key, false));
                objects.retain(|object| {
                    let value = match parameter.as_str() {
                        "labelSelector" => &object["metadata"]["labels"][key],
                        _ => key.split('.').fold(object, |value, name| &value[name]),
                    };
                    equal == (value == wanted.trim_start_matches('='))
                });
            }
        }
        let kind = format!("{}List", self.resource.kind);
        Ok(json!({"kind": kind, "apiVersion": "v1", "metadata": {}, "items": objects}))
    }

    pub fn create(self, tx: &Tx, mut object: Value, manager: &str) -> Result<Value> {
        let metadata = &mut object["metadata"];
        if let Some(prefix) = metadata["generateName"].as_str() {
            let name = format!("{prefix}{:05x}", tx.next_id() & 0xf_ffff);
            or_default(&mut metadata["name"], name);
        }
        let id = text(&metadata["name"]).to_owned();
        if tx.rival(&self.name(&id))? {
            let why = format!("{} \"{id}\" already exists", self.resource.plural);
            return Err(Refusal::already_exists(why));
        }
        let mut managers = Managers::of(&Value::Null);
        managers.update(manager, &Value::Null, &object);
        self.save(tx, &id, None, &object, &managers)
    }

    pub fn update(
        self,
        tx: &Tx,
        id: &str,
        manager: &str,
        change: impl FnOnce(Value) -> Result<Value>,
    ) -> Result<Value> {
        let old = self.get(tx, id)?;
        let new = self.resource.conform(&change(old.clone())?)?;
        let mut managers = Managers::of(&old);
        managers.update(manager, &self.resource.conform(&old)?, &new);
        self.save(tx, id, Some(&old), &new, &managers)
    }

    pub fn apply(
        self,
        tx: &Tx,
        id: &str,
        wanted: Value,
        manager: &str,
        force: bool,
    ) -> Result<Value> {
        let old = self.find(tx, id)?;
        let mut managers = Managers::of(old.as_ref().unwrap_or(&Value::Null));
        let mut new = self.resource.conform(old.as_ref().unwrap_or(&wanted))?;
        managers.apply(manager, &mut new, &wanted, force)?;
        self.save(tx, id, old.as_ref(), &new, &managers)
    }

    pub fn delete(self, tx: &Tx, id: &str) -> Result<Value> {
        self.get(tx, id)?;
        if !self.resource.is_namespaced() && PERMANENT.contains(&id) {
            let why =
                format!("namespaces \"{id}\" is forbidden: this namespace may not be deleted");
            return Err(Refusal::forbidden(why));
        }
        resource::remove(tx, &self.name(id), "")?;
        // A controller puts back what every namespace has.
        if self.resource.is_namespaced() {
            self.furnish(tx)?;
        }
        Ok(json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"}))
    }

    fn furnish(self, tx: &Tx) -> Result<()> {
        let authority =
            BASE64.decode(text(&self.cluster.body["masterAuth"]["clusterCaCertificate"]));
        let data = json!({"ca.crt": String::from_utf8_lossy(&authority.unwrap_or_default())});
        for (resource, id, data) in
            [(ACCOUNT, "default", None), (CONFIG_MAP, "kube-root-ca.crt", Some(data))]
        {
            let place = Place { resource, ..self };
            if tx.peek(&place.name(id))?.is_none() {
                let object = resource.conform(&json!({"metadata": {"name": id}, "data": data}))?;
                place.create(tx, object, SYSTEM)?;
            }
        }
        Ok(())
    }

    fn save(
        self,
        tx: &Tx,
        id: &str,
        old: Option<&Value>,
        new: &Value,
        managers: &Managers,
    ) -> Result<Value> {
        let mut object = self.resource.conform(new)?;
        let owner = match self.namespace {
            "" => self.cluster.name.clone(),
            namespace => {
                self.namespaces().get(tx, namespace).map(|_| self.namespaces().name(namespace))?
            }
        };
        match self.resource.kind {
            "Namespace" => {
                object["metadata"]["labels"]["kubernetes.io/metadata.name"] = id.into();
                object["spec"] = json!({"finalizers": ["kubernetes"]});
                object["status"] = json!({"phase": "Active"});
            }
            "Secret" => settle_secret(&mut object),
            _ => {}
        }
        self.check(id, old, &object)?;
        (object["kind"], object["apiVersion"]) = (self.resource.kind.into(), "v1".into());
        let was = old.map_or(&Value::Null, |old| &old["metadata"]);
        let metadata = &mut object["metadata"];
        if !self.namespace.is_empty() {
            metadata["namespace"] = self.namespace.into();
        }
        let version = crate::fields::int(&was["resourceVersion"]).unwrap_or(0) + 1;
        metadata["resourceVersion"] = version.to_string().into();
        metadata["uid"] = was["uid"].as_str().map_or_else(|| new_uid(tx), str::to_owned).into();
        let now = format!("{:.0}", tx.now());
        metadata["creationTimestamp"] = was["creationTimestamp"].as_str().unwrap_or(&now).into();
        metadata["managedFields"] = managers.list().into();

        let mut stored = object.clone();
        if self.resource.kind == "Secret"
            && let Some(data) = unset(&mut stored, "data")
        {
            stored[HIDDEN_DATA] = data;
        }
        let kind = format!("k8s.io/{}", self.resource.kind);
        tx.put(kind, &self.name(id), Some(&owner), stored, &Index::default())?;
        if old.is_none() && !self.resource.is_namespaced() {
            Place { namespace: id, ..self }.furnish(tx)?;
        }
        Ok(object)
    }

    fn check(self, id: &str, old: Option<&Value>, object: &Value) -> Result<()> {
        let (kind, metadata) = (self.resource.kind, &object["metadata"]);
        let invalid = |field: &str, why: &str| {
            Err(unprocessable(format!("{kind} \"{id}\" is invalid: {field}: {why}")))
        };
        if metadata["namespace"].as_str().is_some_and(|given| given != self.namespace)
            && !self.namespace.is_empty()
            || text(&metadata["name"]) != id
        {
            return Err(Refusal::invalid(
                "the name or namespace of the object does not match the URL",
            ));
        }
        let is_name = match self.resource.is_namespaced() {
            true => is_subdomain(id),
            false => id.len() <= 63 && !id.contains('.') && is_subdomain(id),
        };
        if !is_name {
            return invalid(
                "metadata.name",
                "must be lowercase letters, digits and '-', as in RFC 1123",
            );
        }
        for field in ["labels", "annotations"] {
            for (key, value) in entries(&metadata[field]) {
                let (prefix, name) = key.split_once('/').unwrap_or(("a", key));
                let is_value = field == "annotations" || value == "" || is_word(text(value));
                if !(is_subdomain(&prefix.to_ascii_lowercase()) && is_word(name) && is_value) {
                    return invalid(
                        &format!("metadata.{field}"),
                        &format!("\"{key}\" or its value is not valid"),
                    );
                }
            }
        }
        for (key, _) in entries(&object["data"]).chain(entries(&object["binaryData"])) {
            if key.is_empty() || key.len() > 253 || !key.bytes().all(is_word_byte) {
                return invalid(
                    &format!("data[{key}]"),
                    "a key must be letters, digits, '-', '_' or '.'",
                );
            }
        }
        let Some(old) = old else { return Ok(()) };
        if metadata
            .get("resourceVersion")
            .is_some_and(|given| *given != old["metadata"]["resourceVersion"])
        {
            return Err(Refusal::aborted(format!(
                "Operation cannot be fulfilled on {} \"{id}\": the object has been modified",
                self.resource.plural
            )));
        }
        let frozen: &[&str] = match old["immutable"] == true {
            true => &["type", "data", "binaryData", "immutable"],
            false => &["type"],
        };
        match frozen.iter().find(|field| old[field] != object[field]) {
            Some(field) => invalid(field, "field is immutable"),
            None => Ok(()),
        }
    }
}

fn shown(record: Record) -> Value {
    let mut object = record.body;
    if let Some(data) = unset(&mut object, HIDDEN_DATA) {
        object["data"] = data;
    }
    object
}

fn settle_secret(secret: &mut Value) {
    or_default(&mut secret["type"], "Opaque");
    for (key, value) in entries(&unset(secret, "stringData").unwrap_or_default()) {
        secret["data"][key] = BASE64.encode(text(value)).into();
    }
    // Clients wait until a controller has filled this in.
    if secret["type"] == "kubernetes.io/service-account-token" {
        or_default(&mut secret["data"]["token"], BASE64.encode("embedded-cloud"));
    }
}

fn new_uid(tx: &Tx) -> String {
    let hex = format!("{:016x}{:016x}", tx.next_id(), tx.next_id());
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

fn is_subdomain(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && part.trim_matches('-') == part
            && part.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
    };
    name.len() <= 253 && name.split('.').all(is_part)
}

fn is_word(word: &str) -> bool {
    (1..=63).contains(&word.len())
        && word.trim_matches(['-', '_', '.']) == word
        && word.bytes().all(is_word_byte)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)
}
