//! What the fake provider offers.

use bytes::Bytes;
use prost::Message;

use crate::cache::Description;
use crate::messages::*;

const STRING: &str = r#""string""#;
const NUMBER: &str = r#""number""#;
const LIST: i32 = 2;

fn attribute(name: &str, ty: &str, flags: &str, nested: Option<NestedType>) -> Bytes {
    let head = Attribute {
        name: name.into(),
        ty: ty.into(),
        required: flags.contains("required"),
        optional: flags.contains("optional"),
        computed: flags.contains("computed"),
        sensitive: flags.contains("sensitive"),
        ..Attribute::default()
    };
    let tail = AttributeTail6 {
        nested,
        write_only: flags.contains("write-only"),
        ..AttributeTail6::default()
    };
    [head.encode_to_vec(), tail.encode_to_vec()].concat().into()
}

fn text(name: &str, flags: &str) -> Bytes {
    attribute(name, STRING, flags, None)
}

fn schema(version: u64, attributes: Vec<Bytes>) -> Schema {
    Schema { version, block: Some(Block { attributes, ..Block::default() }) }
}

fn entry(name: &str, message: impl Message) -> Vec<Entry> {
    vec![Entry { name: name.into(), message: message.encode_to_vec().into() }]
}

pub fn description(eager: bool) -> Description {
    let rule =
        vec![attribute("port", NUMBER, "required", None), text("key", "optional write-only")];
    let thing = vec![
        text("id", "computed"),
        text("name", "required"),
        text("note", "optional"),
        text("password", "optional write-only"),
        text("quirk", "optional"),
        attribute("rules", "", "optional", Some(NestedType { attributes: rule, nesting: LIST })),
    ];
    let token =
        vec![text("name", "required"), text("quirk", "optional"), text("value", "computed")];
    let upper = Function {
        parameters: vec![Parameter {
            name: "text".into(),
            ty: STRING.into(),
            ..Parameter::default()
        }],
        returns: Some(Return { ty: STRING.into() }),
        summary: "Upper <case>".into(),
        ..Function::default()
    };
    let schemas = SchemaResponse {
        provider: schema(0, vec![text("token", "optional sensitive")]).encode_to_vec().into(),
        provider_meta: Some(
            schema(0, vec![text("module_name", "optional")]).encode_to_vec().into(),
        ),
        resources: entry("fake_thing", schema(1, thing)),
        data_sources: entry(
            "fake_session",
            schema(0, vec![text("token", "computed"), text("module_name", "computed")]),
        ),
        ephemeral_resources: entry("fake_token", schema(0, token)),
        functions: entry("upper", upper),
        capabilities: Some(ServerCapabilities {
            plan_destroy: true,
            get_provider_schema_optional: !eager,
            move_resource_state: true,
        }),
        ..SchemaResponse::default()
    };
    let name = IdentityAttribute {
        name: "name".into(),
        ty: STRING.into(),
        required_for_import: true,
        ..Default::default()
    };
    let identities = entry("fake_thing", IdentitySchema { version: 1, attributes: vec![name] });
    let identities = IdentitySchemasResponse { identities, diagnostics: Vec::new() };
    Description {
        protocol: 6,
        schemas: schemas.encode_to_vec().into(),
        identities: identities.encode_to_vec().into(),
    }
}
