//! Values, and which expressions fail, are as in Terraform 1.15.5 unless a test says otherwise.

mod collections;
mod constraints;
mod diagnostics;
mod expressions;
mod scalars;
mod scale;
mod scopes;
