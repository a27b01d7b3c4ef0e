//! `terrane state ...`.

mod list;

pub use list::LIST;
