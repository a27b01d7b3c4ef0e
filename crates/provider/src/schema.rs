//! The shape of a resource type or of a provider's configuration.

use std::sync::{Arc, OnceLock};

use terrane_value::{Type, Value};

#[derive(Debug, Default)]
pub struct Schema {
    pub version: u64,
    pub block: Block,
    pub identity: Option<IdentitySchema>,
}

/// The attributes that name a remote object for life.
#[derive(Debug)]
pub struct IdentitySchema {
    pub version: u64,
    /// Attributes are `required` or `optional` according to what an import must give.
    pub block: Block,
}

#[derive(Debug, Default)]
pub struct Block {
    attributes: Vec<Attribute>,
    blocks: Vec<NestedBlock>,
    pub deprecated: bool,
    has_sensitive: bool,
    has_write_only: bool,
    ty: OnceLock<Type>,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Arc<str>,
    pub ty: Type,
    /// Protocol 6 describes the inside of some attributes; `ty` is then the type this implies.
    pub nested: Option<NestedAttributes>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
}

#[derive(Debug)]
pub struct NestedAttributes {
    pub nesting: Nesting,
    pub block: Block,
}

#[derive(Debug)]
pub struct NestedBlock {
    pub name: Arc<str>,
    pub nesting: Nesting,
    pub block: Block,
    pub min_items: usize,
    /// Zero means no limit.
    pub max_items: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    Single,
    /// Like `Single`, but an absent block is an object of nulls instead of null.
    Group,
    List,
    Set,
    Map,
}

impl Block {
    pub fn new(mut attributes: Vec<Attribute>, mut blocks: Vec<NestedBlock>) -> Self {
        attributes.sort_by(|a, b| a.name.cmp(&b.name));
        blocks.sort_by(|a, b| a.name.cmp(&b.name));
        let hides =
            |a: &Attribute| a.sensitive || a.nested.as_ref().is_some_and(|n| n.block.has_sensitive);
        let has_sensitive =
            attributes.iter().any(hides) || blocks.iter().any(|b| b.block.has_sensitive);
        let forgets = |a: &Attribute| {
            a.write_only || a.nested.as_ref().is_some_and(|n| n.block.has_write_only)
        };
        let has_write_only =
            attributes.iter().any(forgets) || blocks.iter().any(|b| b.block.has_write_only);
        Self {
            attributes,
            blocks,
            deprecated: false,
            has_sensitive,
            has_write_only,
            ty: OnceLock::new(),
        }
    }

    /// Whether any attribute is write-only, at any depth.
    pub(crate) fn has_write_only(&self) -> bool {
        self.has_write_only
    }

    /// Whether any attribute is sensitive, at any depth.
    pub fn has_sensitive(&self) -> bool {
        self.has_sensitive
    }

    /// In name order.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    /// In name order.
    pub fn blocks(&self) -> &[NestedBlock] {
        &self.blocks
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        let found = self.attributes.binary_search_by(|attribute| (*attribute.name).cmp(name));
        found.ok().map(|index| &self.attributes[index])
    }

    pub fn block(&self, name: &str) -> Option<&NestedBlock> {
        let found = self.blocks.binary_search_by(|block| (*block.name).cmp(name));
        found.ok().map(|index| &self.blocks[index])
    }

    /// The object type of this block's values.
    pub fn ty(&self) -> &Type {
        self.ty.get_or_init(|| {
            let attributes = self.attributes.iter().map(|a| (a.name.clone(), a.ty.clone()));
            let blocks = self.blocks.iter().map(|b| (b.name.clone(), b.ty()));
            Type::object(attributes.chain(blocks))
        })
    }

    /// The value of a block in which nothing is written.
    pub fn empty_value(&self) -> Value {
        let attributes =
            self.attributes.iter().map(|a| (a.name.clone(), Value::null(a.ty.clone())));
        let blocks = self.blocks.iter().map(|b| (b.name.clone(), b.empty_value()));
        Value::object(attributes.chain(blocks))
    }
}

impl Attribute {
    /// An attribute with no flag set.
    pub fn new(name: &str, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            nested: None,
            required: false,
            optional: false,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecated: false,
        }
    }

    pub fn with_nested(name: &str, nesting: Nesting, block: Block) -> Self {
        let ty = nesting.wrap(block.ty().clone());
        Self { nested: Some(NestedAttributes { nesting, block }), ..Self::new(name, ty) }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub fn computed(self) -> Self {
        Self { computed: true, ..self }
    }

    pub fn is_read_only(&self) -> bool {
        !self.required && !self.optional
    }
}

impl NestedBlock {
    pub fn ty(&self) -> Type {
        // Blocks with a dynamic attribute may differ in type, so they form a tuple or an object.
        if matches!(self.nesting, Nesting::List | Nesting::Map) && self.block.ty().has_dynamic() {
            return Type::Dynamic;
        }
        self.nesting.wrap(self.block.ty().clone())
    }

    /// The value when no such block is written.
    pub fn empty_value(&self) -> Value {
        let element = self.block.ty().clone();
        let nothing = || std::iter::empty::<(Arc<str>, Value)>();
        match self.nesting {
            Nesting::Single => Value::null(element),
            Nesting::Group => self.block.empty_value(),
            Nesting::List if element.has_dynamic() => Value::tuple([]),
            Nesting::List => Value::list(element, []),
            Nesting::Set => Value::set(element, []),
            Nesting::Map if element.has_dynamic() => Value::object(nothing()),
            Nesting::Map => Value::map(element, nothing()),
        }
    }
}

impl Nesting {
    pub fn wrap(self, element: Type) -> Type {
        match self {
            Self::Single | Self::Group => element,
            Self::List => Type::list(element),
            Self::Set => Type::set(element),
            Self::Map => Type::map(element),
        }
    }
}
