//! The kinds that are served, and how their objects are read from JSON and protocol buffers.
//! Kubernetes' Go client sends the latter, and accepts JSON in reply.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use serde_json::{Value, json};

use crate::fields::push;
use crate::refusal::{Refusal, Result};
use crate::router;

pub struct Resource {
    pub kind: &'static str,
    pub plural: &'static str,
    /// The middle of the names of its IAM permissions.
    pub permissions: &'static str,
    fields: Fields,
}

/// Each field's number, name and shape.
type Fields = &'static [(u64, &'static str, Shape)];

#[derive(Clone, Copy)]
enum Shape {
    Text,
    /// In JSON, as base64.
    Bytes,
    Flag,
    Message(Fields),
    List(&'static Shape),
    Map(&'static Shape),
}
use Shape::{Bytes, Flag, List, Map, Message, Text};

const METADATA: (u64, &str, Shape) = (
    1,
    "metadata",
    Message(&[
        (1, "name", Text),
        (2, "generateName", Text),
        (3, "namespace", Text),
        (6, "resourceVersion", Text),
        (11, "labels", Map(&Text)),
        (12, "annotations", Map(&Text)),
    ]),
);

pub const NAMESPACE: &Resource = &RESOURCES[0];
pub const ACCOUNT: &Resource = &RESOURCES[1];
pub const CONFIG_MAP: &Resource = &RESOURCES[2];

pub const RESOURCES: &[Resource] = &[
    Resource {
        kind: "Namespace",
        plural: "namespaces",
        permissions: "namespaces",
        fields: &[METADATA],
    },
    Resource {
        kind: "ServiceAccount",
        plural: "serviceaccounts",
        permissions: "serviceAccounts",
        fields: &[
            METADATA,
            (2, "secrets", List(&Message(&[(3, "name", Text)]))),
            (3, "imagePullSecrets", List(&Message(&[(1, "name", Text)]))),
            (4, "automountServiceAccountToken", Flag),
        ],
    },
    Resource {
        kind: "ConfigMap",
        plural: "configmaps",
        permissions: "configMaps",
        fields: &[
            METADATA,
            (2, "data", Map(&Text)),
            (3, "binaryData", Map(&Bytes)),
            (4, "immutable", Flag),
        ],
    },
    Resource {
        kind: "Secret",
        plural: "secrets",
        permissions: "secrets",
        fields: &[
            METADATA,
            (2, "data", Map(&Bytes)),
            (3, "type", Text),
            (4, "stringData", Map(&Text)),
            (5, "immutable", Flag),
        ],
    },
];

impl Resource {
    pub fn is_namespaced(&self) -> bool {
        self.kind != "Namespace"
    }

    pub fn decode(&self, media: &str, body: &[u8]) -> Result<Value> {
        if media != "application/vnd.kubernetes.protobuf" {
            return self.conform(&router::parse_body(body)?);
        }
        let envelope = body.strip_prefix(b"k8s\0").and_then(wire_fields);
        let raw = envelope.and_then(|fields| fields.into_iter().find(|(number, _)| *number == 2));
        let object = raw.and_then(|(_, raw)| from_wire(Message(self.fields), raw));
        self.conform(&object.ok_or_else(|| self.malformed())?)
    }

    /// Keeps the fields that a client may set and that hold something.
    pub fn conform(&self, object: &Value) -> Result<Value> {
        conform(Message(self.fields), object).ok_or_else(|| self.malformed())
    }

    fn malformed(&self) -> Refusal {
        Refusal::invalid(format!("the body of the request cannot be handled as a {}", self.kind))
    }
}

fn conform(shape: Shape, value: &Value) -> Option<Value> {
    let is_blank = |value: &Value| [Value::Null, json!(""), json!([]), json!({})].contains(value);
    match (shape, value) {
        (Text, Value::String(_)) | (Flag, Value::Bool(_)) => Some(value.clone()),
        (Bytes, Value::String(text)) => BASE64.decode(text).ok().map(|_| value.clone()),
        (List(shape), Value::Array(items)) => {
            items.iter().map(|item| conform(*shape, item)).collect()
        }
        (Map(shape), Value::Object(map)) => (map.iter().filter(|(_, value)| !value.is_null()))
            .map(|(key, value)| Some((key, conform(*shape, value)?)))
            .collect(),
        (Message(fields), Value::Object(_)) => {
            let mut object = json!({});
            for (_, name, shape) in fields.iter().filter(|(_, name, _)| !is_blank(&value[name])) {
                let field = conform(*shape, &value[name])?;
                if !is_blank(&field) {
                    object[name] = field;
                }
            }
            Some(object)
        }
        _ => None,
    }
}

fn from_wire(shape: Shape, bytes: &[u8]) -> Option<Value> {
    let fields = match shape {
        Text => return Some(str::from_utf8(bytes).ok()?.into()),
        Bytes => return Some(BASE64.encode(bytes).into()),
        Flag => return Some((bytes != [0]).into()),
        Message(fields) => fields,
        List(_) | Map(_) => return None,
    };
    let mut object = json!({});
    for (number, bytes) in wire_fields(bytes)? {
        match fields.iter().find(|(known, ..)| *known == number) {
            Some((_, name, List(item))) => push(&mut object[name], from_wire(**item, bytes)?),
            Some((_, name, Map(value))) => {
                let entry = wire_fields(bytes)?;
                let part =
                    |wanted| entry.iter().find(|(n, _)| *n == wanted).map_or(&[][..], |p| p.1);
                object[name][str::from_utf8(part(1)).ok()?] = from_wire(**value, part(2))?;
            }
            Some((_, name, shape)) => object[name] = from_wire(*shape, bytes)?,
            None => {}
        }
    }
    Some(object)
}

/// The number and the bytes of each field of a message.
fn wire_fields(mut bytes: &[u8]) -> Option<Vec<(u64, &[u8])>> {
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let key = varint(&mut bytes)?;
        let length = match key & 7 {
            0 => bytes.iter().position(|byte| byte & 0x80 == 0)? + 1,
            2 => usize::try_from(varint(&mut bytes)?).ok()?,
            _ => return None,
        };
        fields.push((key >> 3, bytes.split_off(..length)?));
    }
    Some(fields)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(9).position(|byte| byte & 0x80 == 0)? + 1;
    let digits = bytes.split_off(..length)?.iter().rev();
    Some(digits.fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}
