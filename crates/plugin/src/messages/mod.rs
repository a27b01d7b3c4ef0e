//! The plugin protocols' methods and messages, declared by hand.

mod calls;
mod schemas;

pub use calls::*;
pub use schemas::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    V5 = 5,
    V6 = 6,
}

impl Protocol {
    pub fn numbered(number: u8) -> Option<Self> {
        [Self::V5, Self::V6].into_iter().find(|protocol| *protocol as u8 == number)
    }

    /// The HTTP path of a method, given by its name in protocol 6.
    pub fn path(self, method: &str) -> String {
        let method = match (self, method) {
            (Self::V5, "GetProviderSchema") => "GetSchema",
            (Self::V5, "ValidateProviderConfig") => "PrepareProviderConfig",
            (Self::V5, "ValidateResourceConfig") => "ValidateResourceTypeConfig",
            (Self::V5, "ValidateDataResourceConfig") => "ValidateDataSourceConfig",
            (Self::V5, "ConfigureProvider") => "Configure",
            (Self::V5, "StopProvider") => "Stop",
            _ => method,
        };
        format!("/tfplugin{}.Provider/{method}", self as u8)
    }

    /// Decodes an attribute, with its later fields as protocol 6 has them.
    pub fn attribute(
        self,
        encoded: &[u8],
    ) -> Result<(Attribute, AttributeTail6), prost::DecodeError> {
        use prost::Message;
        let tail = match self {
            Self::V6 => AttributeTail6::decode(encoded)?,
            Self::V5 => {
                let AttributeTail5 { write_only, deprecation_message } = Message::decode(encoded)?;
                AttributeTail6 { nested: None, write_only, deprecation_message }
            }
        };
        Ok((Attribute::decode(encoded)?, tail))
    }
}

/// A diagnostic's severity when it is not an error.
pub const WARNING: i32 = 2;

/// Deferred changes are not offered, so no answer may be deferred.
pub const CAPABILITIES: Option<ClientCapabilities> =
    Some(ClientCapabilities { write_only_attributes_allowed: true });
