//! Terraform's expressions and functions: a syntax tree and a [`Scope`] in, a value out.
//!
//! It never sees state, schemas or a provider: what a reference means is the scope's to say. Its
//! only I/O is that of the file functions, whose paths are relative to the working directory.

mod access;
mod describe;
mod evaluator;
mod functions;
mod scope;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod type_constraint;

pub use access::{attribute, index};
pub use describe::{describe_references, references};
pub use evaluator::{Shared, evaluate, evaluate_constant};
pub use functions::{
    FunctionError, ProviderFunction, ProviderParameter, terraform_provider_function,
    working_directory,
};
pub use scope::{Clock, Scope};
pub use type_constraint::type_constraint;
