//! The difference between two values: first worked out as a tree, then printed.
//! A secret never enters the tree, so that no mistake in printing can show one.

mod align;
mod blocks;
mod compare;
mod pair;
mod print;
mod strings;

use terrane_plan::Action;
use terrane_value::Value;

pub use blocks::object;
pub use compare::compare;
pub use pair::{Pair, Paths};
pub use print::{Printer, symbol};

pub struct Diff<'a> {
    /// `NoOp`, `Create`, `Update` or `Delete`.
    pub action: Action,
    forces_replacement: bool,
    body: Body<'a>,
}

enum Body<'a> {
    /// Before and after. `None` is null.
    Scalar(Option<&'a Value>, Option<&'a Value>),
    /// The old value going and the new one coming, when they have nothing in common.
    Retyped(Box<[Diff<'a>; 2]>),
    /// With the old value going, if there is one.
    Unknown(Option<Box<Diff<'a>>>),
    Secret(Secret),
    WriteOnly {
        sensitive: bool,
    },
    /// A change in an `ordered` sequence is shown with its neighbours.
    Sequence {
        ordered: bool,
        elements: Vec<Diff<'a>>,
    },
    Keyed(Keyed, Vec<(&'a str, Diff<'a>)>),
    Block {
        attributes: Vec<(&'a str, Diff<'a>)>,
        blocks: Vec<NestedBlock<'a>>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keyed {
    Map,
    Object,
    /// Their insides are described by the schema, as a block's are.
    NestedMap,
    NestedObject,
}

#[derive(Clone, Copy)]
struct Secret {
    is_block: bool,
    /// Whether it is sensitive afterwards, where that changes.
    becomes_sensitive: Option<bool>,
    same_value: bool,
}

struct NestedBlock<'a> {
    name: &'a str,
    label: Option<&'a str>,
    diff: Diff<'a>,
}

/// The action on a whole, from that of the whole itself and those of its parts.
fn combine<'a, 'v: 'a>(own: Action, parts: impl IntoIterator<Item = &'a Diff<'v>>) -> Action {
    let differs = |part: &Diff| part.action != Action::NoOp && part.action != own;
    if parts.into_iter().any(differs) { Action::Update } else { own }
}
