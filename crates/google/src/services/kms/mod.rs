//! Cloud KMS. Google deletes no ring, key or handle, so destroying one only forgets it.

mod autokey;
mod keys;
mod secrets;

pub use autokey::{folder_autokey, handle, handle_data, project_autokey};
pub use keys::{key, key_data, version, version_data};
pub use secrets::{ciphertext, secret_data};
use terrane_value::Value;

use crate::error::Result;
use crate::iam::Parent;
use crate::names::Pattern;
use crate::operation::{Api, immediate};
use crate::runtime::{Context, Declaration, Field, Rest};

const BASE: &str = "https://cloudkms.googleapis.com/v1/";
static KMS: Api = Api { base: BASE, wait: immediate };

const RING: Pattern = Pattern("projects/{project}/locations/{location}/keyRings/{name}");
const KEY: Pattern =
    Pattern("projects/{project}/locations/{location}/keyRings/{ring}/cryptoKeys/{name}");

pub static RING_POLICY: Parent = Parent {
    rules: |attribute| attribute,
    stores_full_name: false,
    ..Parent::new(&KMS, RING, "key_ring_id")
};
pub static KEY_POLICY: Parent = Parent {
    rules: |attribute| attribute,
    stores_full_name: false,
    ..Parent::new(&KMS, KEY, "crypto_key_id")
};

pub fn ring() -> Declaration {
    let rest = Rest::at(&KMS, RING).id_parameter("keyRingId").delete_with(forget);
    Declaration::resource(rest).each(&["name", "location"], in_name)
}

pub fn ring_data() -> Declaration {
    ring().into_data(|_, config| Ok(config))
}

fn in_name(field: Field) -> Field {
    field.local().replaces()
}

fn forget(_: &Rest, _: &Context, _: &Value) -> Result<()> {
    Ok(())
}

/// The full name of a ring or key, which may be given as `PROJECT/LOCATION/...` or `LOCATION/...`.
fn full_name(context: &Context, pattern: Pattern, given: &str) -> Result<String> {
    let parts = pattern.parse_into(given, &Value::object([("project", "".into())]))?;
    pattern.name(&context.settings.locate(pattern, &parts)?)
}
