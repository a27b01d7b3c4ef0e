//! Resource identities: JSON in the state and the plan, and values for the provider.

use terrane_address::ResourceInstance;
use terrane_hcl::Diagnostic;
use terrane_provider::StoredIdentity;
use terrane_state::Identity;
use terrane_value::{Value, json};

use crate::driver::Driver;
use crate::run::Outcome;

pub fn as_stored(identity: &Identity) -> StoredIdentity<'_> {
    StoredIdentity { version: identity.schema_version, json: &identity.json }
}

impl Driver<'_> {
    /// `identity` is of the current version.
    pub fn identity_value(&self, identity: Option<&Identity>) -> Option<Value> {
        let value = json::decode_dropping_extras(
            &identity?.json,
            self.schema.identity.as_ref()?.block.ty(),
        );
        value.ok().filter(|value| !value.is_null())
    }

    pub fn encode_identity(&self, identity: Option<&Value>) -> Option<Identity> {
        let (identity, schema) =
            (identity.filter(|value| !value.is_null())?, self.schema.identity.as_ref()?);
        let json = json::encode(&identity.unknown_as_null(), schema.block.ty()).ok()?;
        Some(Identity { schema_version: schema.version, json: json.into() })
    }

    /// A provider that knows no identities leaves a stored one as it is, for the one that does.
    pub fn upgrade_identity(
        &self,
        address: &ResourceInstance,
        stored: Option<&Identity>,
    ) -> Outcome<Option<Identity>> {
        match stored.zip(self.schema.identity.as_ref()) {
            Some((stored, schema)) if stored.schema_version > schema.version => {
                Err(from_newer_provider(address, "identity", stored.schema_version, schema.version)
                    .into())
            }
            Some((stored, schema)) if stored.schema_version < schema.version => {
                let upgraded =
                    self.session()?.upgrade_identity(self.call(address)?, as_stored(stored));
                Ok(self.encode_identity(Some(&self.accept(upgraded, address)?)))
            }
            _ => Ok(stored.cloned()),
        }
    }
}

pub fn from_newer_provider(
    address: &ResourceInstance,
    what: &str,
    stored: u64,
    known: u64,
) -> Diagnostic {
    let detail = format!(
        "The state holds {address} in {what} version {stored}, but the provider knows only \
         version {known}. Use a newer release of the provider."
    );
    Diagnostic::error("Resource instance managed by newer provider version", detail)
}
