//! The contract between the engine and providers: schemas, calls, and pure checks of the answers.
//! It sees no configuration text and no state file.

mod consistency;
mod function;
mod normalize;
mod problem;
mod propose;
mod protocol;
mod schema;
#[cfg(test)]
mod tests;
mod walk;

pub use consistency::*;
pub use function::*;
pub use problem::*;
pub use propose::*;
pub use protocol::*;
pub use schema::*;
