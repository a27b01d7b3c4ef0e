//! The file that `plan -out` writes: a magic line, a version, a checksum and the plan.

mod layout;
#[cfg(test)]
mod tests;
mod values;
mod wire;

use terrane_state::Revision;

use crate::Plan;
use wire::{Decoder, Encoder, Wire};

const MAGIC: &[u8] = b"terrane plan\n";
/// Rises with every change to the layout. Only the current version is read.
const VERSION: u32 = 1;

#[derive(Clone, PartialEq)]
pub struct SavedPlan {
    pub plan: Plan,
    /// Planned against the embedded cloud, and so not for the real one.
    pub rehearsal: bool,
    pub workspace: String,
    /// Of the state that the plan was made against.
    pub revision: Revision,
    /// The path and text of each configuration file.
    pub files: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error(
        "it is a zip archive, as plans of Terraform and OpenTofu are. Terrane reads only its own: plan again with Terrane"
    )]
    TerraformPlan,
    #[error("it is a state file, not a plan")]
    State,
    #[error(
        "it is JSON. The output of \"show -json\" cannot be applied; use the file from \"plan -out\""
    )]
    Json,
    #[error("it is not a plan that Terrane saved")]
    Foreign,
    #[error("its format is version {0}, and this Terrane reads only version {VERSION}: plan again")]
    Version(u32),
    #[error("it is damaged or cut short: plan again")]
    Damaged,
}

/// Whether the bytes start as a saved plan does.
pub fn is_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

impl SavedPlan {
    pub fn encode(&self) -> Vec<u8> {
        let mut encoder = Encoder::default();
        self.put(&mut encoder);
        let checksum = crc32fast::hash(&encoder.bytes);
        [MAGIC, &VERSION.to_le_bytes(), &checksum.to_le_bytes(), &encoder.bytes].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| identify(bytes))?;
        let (version, rest) = rest.split_first_chunk().ok_or(DecodeError::Damaged)?;
        let (checksum, body) = rest.split_first_chunk().ok_or(DecodeError::Damaged)?;
        match u32::from_le_bytes(*version) {
            VERSION if u32::from_le_bytes(*checksum) == crc32fast::hash(body) => {
                Self::get(&mut Decoder::new(body)).ok_or(DecodeError::Damaged)
            }
            VERSION => Err(DecodeError::Damaged),
            version => Err(DecodeError::Version(version)),
        }
    }
}

fn identify(bytes: &[u8]) -> DecodeError {
    match bytes.trim_ascii_start() {
        [b'P', b'K', 3, 4, ..] => DecodeError::TerraformPlan,
        [b'{', ..] if terrane_state::State::decode(bytes).is_ok() => DecodeError::State,
        [b'{', ..] => DecodeError::Json,
        _ => DecodeError::Foreign,
    }
}
