//! One provider's part of `providers schema -json`, descriptions included.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use terrane_value::{Type, json};

use crate::catalog::{Catalog, Decoded, Table, nesting};
use crate::messages::{self as wire, Protocol};

/// A JSON object whose members keep their order, and are left out when empty, false or zero.
#[derive(Default)]
struct Object(Vec<String>);

impl Object {
    fn always(mut self, name: &str, json: &str) -> Self {
        self.0.push(format!("{}:{json}", quoted(name)));
        self
    }

    fn json(self, name: &str, json: &str) -> Self {
        let is_empty = matches!(json, "" | "{}" | "[]" | "\"\"" | "false" | "0");
        if is_empty { self } else { self.always(name, json) }
    }

    fn text(self, name: &str, text: &str) -> Self {
        self.json(name, &quoted(text))
    }

    fn scalar(self, name: &str, value: impl ToString) -> Self {
        self.json(name, &value.to_string())
    }

    fn described(self, description: &str, markdown: bool) -> Self {
        let kind = if markdown { "markdown" } else { "plain" };
        self.text("description", description).text("description_kind", kind)
    }

    fn end(self) -> String {
        format!("{{{}}}", self.0.join(","))
    }
}

fn quoted(text: &str) -> String {
    let mut out = String::new();
    json::write_string(&mut out, text);
    out
}

/// An object of these members, in name order.
fn sorted(members: impl Iterator<Item = Decoded<(String, String)>>) -> Decoded<String> {
    let members: BTreeMap<_, _> = members.collect::<Decoded<_>>()?;
    Ok(members
        .iter()
        .fold(Object::default(), |object, (name, json)| object.always(name, json))
        .end())
}

fn table<M: Message + Default>(
    table: &Table,
    show: impl Fn(M) -> Decoded<String>,
) -> Decoded<String> {
    sorted(
        table
            .iter()
            .map(|(name, lazy)| Ok((name.clone(), show(M::decode(lazy.encoded.clone())?)?))),
    )
}

fn ty(json: &str) -> Decoded<String> {
    Ok(Type::from_json(json)?.to_json())
}

pub fn write(catalog: &Catalog) -> Decoded<String> {
    let protocol = catalog.protocol;
    let schema = |schema: wire::Schema| {
        let object = Object::default().always("version", &schema.version.to_string());
        Ok(object.json("block", &block(protocol, schema.block)?).end())
    };
    let action = |action: wire::ActionSchema| {
        let inside = action.schema.and_then(|schema| schema.block);
        Ok(Object::default().json("block", &block(protocol, inside)?).end())
    };
    Ok(Object::default()
        .json("provider", &schema(Message::decode(catalog.encoded_config.clone())?)?)
        .json("resource_schemas", &table(&catalog.resources, schema)?)
        .json("data_source_schemas", &table(&catalog.data_sources, schema)?)
        .json("ephemeral_resource_schemas", &table(&catalog.ephemeral_resources, schema)?)
        .json("list_resource_schemas", &table(&catalog.list_resources, schema)?)
        .json("functions", &table(&catalog.functions, function)?)
        .json("resource_identity_schemas", &table(&catalog.identities, identity)?)
        .json("action_schemas", &table(&catalog.actions, action)?)
        .json("state_store_schemas", &table(&catalog.state_stores, schema)?)
        .end())
}

fn block(protocol: Protocol, described: Option<wire::Block>) -> Decoded<String> {
    let described = described.unwrap_or_default();
    let nested = |nested: wire::NestedBlock| {
        let object = Object::default()
            .text("nesting_mode", nesting(nested.nesting)?.1)
            .json("block", &block(protocol, nested.block)?)
            .scalar("min_items", nested.min_items)
            .scalar("max_items", nested.max_items);
        Ok((nested.name, object.end()))
    };
    Ok(Object::default()
        .json("attributes", &attributes(protocol, &described.attributes)?)
        .json("block_types", &sorted(described.blocks.into_iter().map(nested))?)
        .described(&described.description, described.markdown)
        .scalar("deprecated", described.deprecated)
        .text("deprecation_message", &described.deprecation_message)
        .end())
}

fn attributes(protocol: Protocol, encoded: &[Bytes]) -> Decoded<String> {
    sorted(encoded.iter().map(|encoded| {
        let (head, tail) = protocol.attribute(encoded)?;
        let object = match tail.nested {
            Some(nested) => {
                let inside = Object::default()
                    .json("attributes", &attributes(protocol, &nested.attributes)?)
                    .text("nesting_mode", nesting(nested.nesting)?.1);
                Object::default().json("nested_type", &inside.end())
            }
            None => Object::default().json("type", &ty(&head.ty)?),
        };
        let object = object
            .described(&head.description, head.markdown)
            .scalar("deprecated", head.deprecated)
            .text("deprecation_message", &tail.deprecation_message)
            .scalar("required", head.required)
            .scalar("optional", head.optional)
            .scalar("computed", head.computed)
            .scalar("sensitive", head.sensitive)
            .scalar("write_only", tail.write_only);
        Ok((head.name, object.end()))
    }))
}

fn identity(schema: wire::IdentitySchema) -> Decoded<String> {
    let attribute = |attribute: wire::IdentityAttribute| {
        let object = Object::default()
            .json("type", &ty(&attribute.ty)?)
            .text("description", &attribute.description)
            .scalar("required_for_import", attribute.required_for_import)
            .scalar("optional_for_import", attribute.optional_for_import);
        Ok((attribute.name, object.end()))
    };
    let object = Object::default().always("version", &schema.version.to_string());
    Ok(object.json("attributes", &sorted(schema.attributes.into_iter().map(attribute))?).end())
}

fn function(function: wire::Function) -> Decoded<String> {
    let parameter = |parameter: &wire::Parameter| -> Decoded<String> {
        let object = Object::default()
            .text("name", &parameter.name)
            .text("description", &parameter.description)
            .scalar("is_nullable", parameter.allow_null);
        Ok(object.json("type", &ty(&parameter.ty)?).end())
    };
    let parameters: Vec<_> = function.parameters.iter().map(parameter).collect::<Decoded<_>>()?;
    let variadic = function.variadic.as_ref().map(parameter).transpose()?;
    Ok(Object::default()
        .text("description", &function.description)
        .text("summary", &function.summary)
        .text("deprecation_message", &function.deprecation_message)
        .json("return_type", &ty(&function.returns.unwrap_or_default().ty)?)
        .json("parameters", &format!("[{}]", parameters.join(",")))
        .json("variadic_parameter", &variadic.unwrap_or_default())
        .end())
}
