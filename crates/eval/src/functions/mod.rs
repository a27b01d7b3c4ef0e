//! The built-in functions. Each file declares a table of them in the words of [`declaration`], and
//! [`Function::call`] gives all of them the same treatment of nulls, unknowns and marks.
//!
//! ```text
//! pub(super) const FUNCTIONS: &[Function] = &[
//!     Function::new("upper", &[string("str")], STRING, upper),
//!     Function::new("join", &[string("separator")], STRING, join)
//!         .variadic(param("lists", STRINGS)),
//! ];
//!
//! fn upper(args: &Args) -> Outcome {
//!     Ok(args.string(0)?.to_uppercase().into())
//! }
//! ```

mod arguments;
mod call;
mod conversion;
mod crypto;
mod declaration;
mod encoding;
mod error;
mod files;
mod format;
mod gzip;
mod maps;
mod marks;
mod network;
mod numeric;
mod provider;
mod regex;
mod search;
mod sequences;
mod sets;
pub(crate) mod strings;
mod templates;
mod terraform;
mod time;
mod yaml;

use arguments::Args;
pub(crate) use declaration::Function;
use declaration::{ANY, BOOL, NUMBER, STRING, STRINGS, Shape, any, number, param, string};
pub use error::FunctionError;
use error::Outcome;
pub use files::working_directory;
pub use provider::{ProviderFunction, ProviderParameter};
pub use terraform::terraform_provider_function;

static TABLES: &[&[Function]] = &[
    conversion::FUNCTIONS,
    crypto::FUNCTIONS,
    encoding::FUNCTIONS,
    files::FUNCTIONS,
    format::FUNCTIONS,
    maps::FUNCTIONS,
    marks::FUNCTIONS,
    network::FUNCTIONS,
    numeric::FUNCTIONS,
    regex::FUNCTIONS,
    search::FUNCTIONS,
    sequences::FUNCTIONS,
    sets::FUNCTIONS,
    strings::FUNCTIONS,
    templates::FUNCTIONS,
    time::FUNCTIONS,
    yaml::FUNCTIONS,
];

pub(crate) fn all() -> impl Iterator<Item = &'static Function<'static>> {
    TABLES.iter().copied().flatten()
}

pub(crate) fn find(name: &str) -> Option<&'static Function<'static>> {
    all().find(|function| function.name == name)
}
