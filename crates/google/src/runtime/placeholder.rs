//! Stands in for types whose behaviour is not built in. It sends no request.

use terrane_value::{Type, Value};

use super::{Context, Field, Incomplete, Lifecycle};
use crate::attributes::{Attributes, sequence, zero};
use crate::error::Result;

pub struct Placeholder;

impl Lifecycle for Placeholder {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        Ok(fill(context, context.root, planned))
    }

    fn read(&self, _: &Context, current: &Value) -> Result<Option<Value>> {
        Ok(Some(current.clone()))
    }

    fn update(&self, context: &Context, _: &Value, planned: &Value) -> Result<Value> {
        Ok(fill(context, context.root, planned))
    }

    fn delete(&self, _: &Context, _: &Value) -> Result<()> {
        Ok(())
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        let unset = context.root.object(|field| match field.shape.computed {
            true => field.unset(),
            false => blank.attr(&field.name).clone(),
        });
        look_up(context, &unset.with_entry("id", id.into()))
    }
}

pub fn look_up(context: &Context, config: &Value) -> Result<Value> {
    Ok(fill_where(context, context.root, config, |field, value| {
        field.shape.computed && value.is_null()
    }))
}

fn fill(context: &Context, root: &Field, planned: &Value) -> Value {
    fill_where(context, root, planned, |_, value| !value.is_known())
}

fn fill_where(
    context: &Context,
    parent: &Field,
    object: &Value,
    open: fn(&Field, &Value) -> bool,
) -> Value {
    parent.object(|field| match object.attr(&field.name) {
        value if open(field, value) => invent(context, field, &field.shape.ty),
        value if field.has_objects() => {
            value.map_children(|item| fill_where(context, field, item, open))
        }
        value => value.clone(),
    })
}

/// A list that only Google fills gets one element, so that `[0]` works on it.
fn invent(context: &Context, field: &Field, ty: &Type) -> Value {
    match ty {
        Type::String => {
            let location = context.settings.location(&field.name);
            location.filter(|known| known.is_known() && !known.is_blank()).unwrap_or_else(|| {
                let instance = crc32fast::hash(context.client.origin.to_string().as_bytes());
                format!("placeholder-{}-{instance:08x}", field.name.replace('_', "-")).into()
            })
        }
        Type::List(element) | Type::Set(element) if field.shape.read_only => {
            sequence(ty, [invent(context, field, element)])
        }
        Type::Object(_) => field.object(|child| invent(context, child, &child.shape.ty)),
        _ => zero(ty),
    }
}
