//! Unless a test says otherwise, its layout is that of Terraform 1.15.5 for a like input.

mod diagnostics;
mod diffs;
mod plans;
mod progress;
mod states;

use terrane_address::{Key, Mode, ObjectAddress, Resource, ResourceInstance};
use terrane_eval::{Clock, Scope, evaluate};
use terrane_hcl::{Diagnostic, FileId, Traversal, parse_expression};
use terrane_provider::{Attribute, Block, NestedBlock, Nesting};
use terrane_value::{Type, Value};

use crate::Style;

const PLAIN: Style = Style { color: false, width: 78 };
const COLOR: Style = Style { color: true, width: 78 };

struct Unknowns;

impl Scope for Unknowns {
    fn resolve(&self, _: &Traversal) -> Result<(Value, usize), Diagnostic> {
        Ok((Value::dynamic(), 0))
    }

    fn clock(&self) -> Clock {
        Clock::Validate
    }
}

/// The value of an expression in which every name is unknown.
fn hcl(source: &str) -> Value {
    let (expr, errors) = parse_expression(source, FileId::default());
    assert!(errors.is_empty(), "{source}: {errors}");
    evaluate(&expr, &Unknowns).unwrap()
}

/// `demo.NAME`.
fn address(name: &str) -> ObjectAddress {
    let resource = Resource { mode: Mode::Managed, type_name: "demo".into(), name: name.into() };
    ResourceInstance { module: Default::default(), resource, key: Key::None }.current()
}

fn strings(names: &[&str]) -> Vec<Attribute> {
    names.iter().map(|name| Attribute::new(name, Type::String)).collect()
}

fn nested(name: &str, nesting: Nesting) -> NestedBlock {
    let block = Block::new(strings(&["v"]), Vec::new());
    NestedBlock { name: name.into(), nesting, block, min_items: 0, max_items: 0 }
}

/// `expected` starts with a line break that is not part of it.
#[track_caller]
fn assert_text(actual: &str, expected: &str) {
    assert!(actual == &expected[1..], "got:\n{actual}\nexpected:{expected}");
}
