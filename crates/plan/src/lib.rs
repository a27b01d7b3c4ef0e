//! A plan as plain data, and its saved form. It decides nothing and calls no provider.

mod model;

pub use model::*;
