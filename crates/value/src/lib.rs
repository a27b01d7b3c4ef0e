//! Terraform's type system, as go-cty defines it: types, values, unknowns and their refinements,
//! marks, paths, conversion, and the JSON and msgpack encodings.
//!
//! It never sees syntax, schemas or state, and does no I/O. Everything here is immutable,
//! `Send + Sync` and cheap to clone.

mod collection;
mod convert;
mod defaults;
mod equality;
mod error;
pub mod json;
mod marks;
pub mod msgpack;
mod number;
mod path;
mod refinement;
mod set;
mod text;
mod types;
mod value;
mod wire;

pub use collection::{Children, Elements, Entries, Entry};
pub use convert::{can_convert, convert, unify};
pub use dashu_int::IBig as BigInt;
pub use defaults::Defaults;
pub use error::ConvertError;
pub use marks::Marks;
pub use number::{Notation, Number, NumberError};
pub use path::{Path, PathStep};
pub use refinement::{Bound, Refinement, Refiner};
pub use set::ValueSet;
pub use text::{normalize, quote};
pub use types::{Attribute, ObjectType, Type, conforms};
pub use value::{Data, Value};

#[cfg(test)]
mod tests;
