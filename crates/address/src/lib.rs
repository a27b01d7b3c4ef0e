//! One immutable, cheaply cloned type for each kind of name: a block, a block in a module
//! instance, one instance, one stored object. Addresses sort as Terraform lists them.

mod module;
mod provider;
mod reference;
mod resource;
mod target;
#[cfg(test)]
mod tests;

pub use module::*;
pub use provider::*;
pub use reference::*;
pub use resource::*;
pub use target::*;

pub type Name = std::sync::Arc<str>;
