//! What a declaration can say about one field. A field that it does not mention is sent and read
//! under its name in camel case, and updated in place.

use std::sync::Arc;

use serde_json::Value as Json;
use terrane_provider::Block;
use terrane_value::{Type, Value};

use super::{check, compare};
use crate::accounts::{self, AccountForm};
use crate::attributes::zero;
use crate::names::Pattern;

type Check = Box<dyn Fn(&Value) -> Result<(), String> + Send + Sync>;

/// Takes the JSON of a field and the object that holds the field.
type Encode = fn(Json, &Value) -> Json;

/// A judgement of the prior value and the new one.
type Comparison = fn(&Value, &Value) -> bool;

#[derive(Default)]
pub struct Field {
    pub name: Arc<str>,
    pub shape: Shape,
    /// Of a block or an object; in name order once bound.
    pub children: Vec<Field>,

    pub wire: String,
    pub(super) flow: Option<Flow>,
    pub(super) send_empty: bool,
    pub(super) presence_flag: Option<&'static str>,
    pub(super) link: Option<Pattern>,
    pub(super) decode: Option<fn(&Json, &Value) -> Json>,

    pub(super) encode: Option<Encode>,

    pub(super) default: Option<Value>,
    pub(super) absent_means_default: bool,
    pub(super) immutable: bool,
    pub(super) replaces: Option<Comparison>,
    pub(super) follows: &'static [&'static str],
    pub(super) same: Option<Comparison>,
    pub(super) canonical: Option<fn(&str) -> String>,
    pub(super) unordered: bool,

    pub account_forms: &'static [AccountForm],
    pub(super) checks: Vec<Check>,
    pub(super) conflicts: &'static [&'static str],
    pub(super) needs: &'static [&'static str],
    pub(super) exactly_one_of: &'static [&'static str],
    pub(super) at_least_one_of: &'static [&'static str],
    pub(super) needs_content: bool,
}

/// What the shape table says about a field.
pub struct Shape {
    pub ty: Type,
    pub is_block: bool,
    pub required: bool,
    pub read_only: bool,
    pub computed: bool,
    pub write_only: bool,
    pub deprecated: bool,
    pub min_items: usize,
    /// Zero means no limit. A block limited to one is an object on the wire, not an array.
    pub max_items: usize,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            ty: Type::Dynamic,
            is_block: false,
            required: false,
            read_only: false,
            computed: false,
            write_only: false,
            deprecated: false,
            min_items: 0,
            max_items: 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Both,
    Input,
    Output,
    Local,
}

pub fn field(name: &str) -> Field {
    Field { name: name.into(), ..Field::default() }
}

/// A reference to another resource, given as a bare name or as a link. The last attribute of
/// `target` stands for the name, and the others are those of the resource that refers to it.
pub fn link(name: &str, target: Pattern) -> Field {
    Field { link: Some(target), ..field(name) }.same_if(compare::same_link)
}

/// How a field travels.
impl Field {
    /// Its name in JSON. Dots lead into nested objects.
    pub fn wire(self, name: &str) -> Self {
        Self { wire: name.into(), ..self }
    }

    /// Sent, but never read back.
    pub fn input(self) -> Self {
        Self { flow: Some(Flow::Input), ..self }
    }

    /// Read, but never sent.
    pub fn output(self) -> Self {
        Self { flow: Some(Flow::Output), ..self }
    }

    /// Neither sent nor read.
    pub fn local(self) -> Self {
        Self { flow: Some(Flow::Local), ..self }
    }

    /// Zero, `false` or an empty block means something other than leaving it out.
    pub fn send_empty(self) -> Self {
        Self { send_empty: true, ..self }
    }

    /// The block stands for an object in which this flag is true.
    pub fn presence_sets(self, flag: &'static str) -> Self {
        Self { presence_flag: Some(flag), ..self }
    }

    /// Rewrites Google's value, given the prior one.
    pub fn decode(self, decode: fn(&Json, &Value) -> Json) -> Self {
        Self { decode: Some(decode), ..self }
    }

    /// Rewrites what is sent, given the object that holds the field.
    pub fn encode(self, encode: Encode) -> Self {
        Self { encode: Some(encode), ..self }
    }
}

/// How a field is planned.
impl Field {
    pub fn default_to(self, value: impl Into<Value>) -> Self {
        Self { default: Some(value.into()), ..self }
    }

    /// A default that is also what Google means when it leaves the field out.
    pub fn default_when_absent(self, value: impl Into<Value>) -> Self {
        Self { absent_means_default: true, ..self.default_to(value) }
    }

    /// A block that Google fills in when it is not written, which a shape cannot say.
    pub fn server_default(mut self) -> Self {
        self.shape.computed = true;
        self
    }

    pub fn replaces(self) -> Self {
        Self { immutable: true, ..self }
    }

    pub fn replaces_if(self, replaces: Comparison) -> Self {
        Self { replaces: Some(replaces), ..self }
    }

    /// Unless it is configured, Google works it out again when one of these siblings changes.
    pub fn follows(self, siblings: &'static [&'static str]) -> Self {
        Self { follows: siblings, ..self }
    }

    /// When a new value is no change from the prior one.
    pub fn same_if(self, same: Comparison) -> Self {
        Self { same: Some(same), ..self }
    }

    /// Texts with the same canonical form are the same, also as elements and inside sets.
    pub fn compare_as(self, canonical: fn(&str) -> String) -> Self {
        Self { canonical: Some(canonical), ..self }
    }

    /// A list whose order means nothing.
    pub fn unordered(self) -> Self {
        Self { unordered: true, ..self }
    }
}

/// What a configuration may say.
impl Field {
    /// `check` sees each known value, or each element of a list or set. Its error continues a
    /// sentence that starts with the field's name.
    pub fn check(
        mut self,
        check: impl Fn(&Value) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.checks.push(Box::new(check));
        self
    }

    /// It names a service account in one of these forms. Another is refused with advice, also when
    /// the value is not known yet but refers straight to the wrong attribute.
    pub fn account(self, forms: &'static [AccountForm]) -> Self {
        Self { account_forms: forms, ..self }.check(move |value| accounts::check(forms, value))
    }

    /// The text must match a regular expression as a whole, which `wanted` puts into words.
    pub fn matching(self, pattern: &str, wanted: &'static str) -> Self {
        let pattern = format!("^(?:{pattern})$");
        let compiled = std::sync::LazyLock::new(move || {
            regex::Regex::new(&pattern).expect("declared patterns are valid")
        });
        self.check(move |value| check::text(value, wanted, |text| compiled.is_match(text)))
    }

    pub fn one_of(self, choices: &'static [&'static str]) -> Self {
        self.check(move |value| check::one_of(value, choices))
    }

    pub fn at_most(mut self, items: usize) -> Self {
        self.shape.max_items = items;
        self
    }

    /// Siblings that cannot be set with this field. One side of a pair is enough.
    pub fn conflicts(self, siblings: &'static [&'static str]) -> Self {
        Self { conflicts: siblings, ..self }
    }

    /// Siblings that must be set when this field is.
    pub fn needs(self, siblings: &'static [&'static str]) -> Self {
        Self { needs: siblings, ..self }
    }

    pub fn exactly_one_of(self, children: &'static [&'static str]) -> Self {
        Self { exactly_one_of: children, ..self }
    }

    pub fn at_least_one_of(self, children: &'static [&'static str]) -> Self {
        Self { at_least_one_of: children, ..self }
    }

    /// A block in which at least one thing must be written.
    pub fn needs_content(self) -> Self {
        Self { needs_content: true, ..self }
    }

    /// A child's name may be a path with dots. Each field is declared once.
    pub fn fields(mut self, children: impl IntoIterator<Item = Field>) -> Self {
        for mut child in children {
            let path = child.name.clone();
            child.name = path.rsplit('.').next().unwrap_or_default().into();
            let place = self.descendant(&path);
            // Its own children may have been declared before it, by their paths.
            let earlier = std::mem::take(&mut place.children);
            *place = child.fields(earlier);
        }
        self
    }

    /// Applies `rule` to each field at these paths, declared or not.
    pub fn each(mut self, paths: &[&str], rule: impl Fn(Field) -> Field) -> Self {
        for path in paths {
            let place = self.descendant(path);
            *place = rule(std::mem::take(place));
        }
        self
    }

    fn descendant(&mut self, path: &str) -> &mut Field {
        path.split('.').fold(self, |parent, name| {
            let index = parent.children.iter().position(|child| *child.name == *name);
            let index = index.unwrap_or_else(|| {
                parent.children.push(field(name));
                parent.children.len() - 1
            });
            &mut parent.children[index]
        })
    }

    /// The paths of the declared fields that objects of type `ty` lack.
    pub(super) fn strangers(&self, ty: &Type) -> Vec<String> {
        let attributes = match ty.element().unwrap_or(ty) {
            Type::Object(object) => object.attributes(),
            _ => &[],
        };
        let of = |child: &Field| match attributes.iter().find(|known| known.name == child.name) {
            Some(known) => child
                .strangers(&known.ty)
                .iter()
                .map(|path| format!("{}.{path}", child.name))
                .collect(),
            None => vec![child.name.to_string()],
        };
        self.children.iter().flat_map(of).collect()
    }
}

impl Field {
    /// Joins a declared block with its shape, adding the fields that it does not mention. Those that
    /// the shape lacks, being beta only, are dropped.
    pub fn bind(mut self, block: &Block) -> Self {
        let mut declared = std::mem::take(&mut self.children);
        for attribute in block.attributes() {
            let mut child = take(&mut declared, &attribute.name);
            child.shape = Shape {
                required: attribute.required,
                read_only: attribute.is_read_only(),
                computed: attribute.computed,
                write_only: attribute.write_only,
                deprecated: attribute.deprecated,
                ..child.shape
            };
            self.children.push(child.bind_type(&attribute.ty));
        }
        for nested in block.blocks() {
            let mut child = take(&mut declared, &nested.name).bind(&nested.block);
            child.shape.ty = nested.ty();
            (child.shape.min_items, child.shape.max_items) = (nested.min_items, nested.max_items);
            self.children.push(child);
        }

        self.children.sort_by(|a, b| a.name.cmp(&b.name));
        self.shape.ty = block.ty().clone();
        (self.shape.is_block, self.shape.deprecated) = (true, block.deprecated);
        self
    }

    fn bind_type(mut self, ty: &Type) -> Self {
        self.shape.ty = ty.clone();
        if let Type::Object(object) = ty.element().unwrap_or(ty) {
            let mut declared = std::mem::take(&mut self.children);
            for attribute in object.attributes() {
                let mut child = take(&mut declared, &attribute.name);
                child.shape.read_only = self.shape.read_only;
                self.children.push(child.bind_type(&attribute.ty));
            }
        }
        self
    }

    pub fn child(&self, name: &str) -> Option<&Field> {
        let index = self.children.binary_search_by(|child| (*child.name).cmp(name)).ok()?;
        Some(&self.children[index])
    }

    /// Whether it is a list or a set of objects.
    pub(super) fn has_objects(&self) -> bool {
        let ty = &self.shape.ty;
        matches!((ty, ty.element()), (Type::List(_) | Type::Set(_), Some(Type::Object(_))))
    }

    pub(super) fn is_sent(&self) -> bool {
        self.flow.map_or(!self.shape.read_only, |flow| matches!(flow, Flow::Both | Flow::Input))
    }

    /// Whether a load sends it: what Google set too, where it travels unchanged.
    pub(super) fn is_loaded(&self) -> bool {
        self.is_sent() || self.is_read() && self.decode.is_none()
    }

    pub(super) fn is_read(&self) -> bool {
        self.flow.is_none_or(|flow| matches!(flow, Flow::Both | Flow::Output))
    }

    /// The value of a field that is not written: no blocks, or null.
    pub(super) fn unset(&self) -> Value {
        if self.shape.is_block { zero(&self.shape.ty) } else { Value::null(self.shape.ty.clone()) }
    }

    /// An object with one attribute for each child.
    pub(super) fn object(&self, mut value: impl FnMut(&Field) -> Value) -> Value {
        Value::object(self.children.iter().map(|child| (child.name.clone(), value(child))))
    }

    /// Where an import starts. A read keeps the form of a blank collection, so those start empty.
    pub fn blank_object(&self) -> Value {
        self.object(|child| match child.is_read() && child.shape.ty.is_collection() {
            true => zero(&child.shape.ty),
            false => child.unset(),
        })
    }
}

fn take(declared: &mut Vec<Field>, name: &Arc<str>) -> Field {
    let index = declared.iter().position(|field| field.name == *name);
    let mut field = index.map_or_else(|| field(name), |index| declared.swap_remove(index));
    if field.wire.is_empty() {
        field.wire = camel_case(name);
    }
    field
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut camel = words.next().unwrap_or_default().to_owned();
    for mut letters in words.map(str::chars) {
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel.extend(letters);
    }
    camel
}
