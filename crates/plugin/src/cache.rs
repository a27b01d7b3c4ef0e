//! A plugin's description of itself, kept on disk as the plugin sent it.

use std::io::{self, Write};
use std::path::Path;

use bytes::Bytes;
use prost::Message;

/// Changes whenever the layout does. A checksum of the rest follows it.
const MAGIC: &[u8] = b"terrane schemas 1\n";

#[derive(Clone, Message)]
pub struct Description {
    #[prost(uint32, tag = "1")]
    pub protocol: u32,
    #[prost(bytes = "bytes", tag = "2")]
    pub schemas: Bytes,
    #[prost(bytes = "bytes", tag = "3")]
    pub identities: Bytes,
}

/// Nothing when the file is missing, damaged or of another version.
pub fn read(path: &Path) -> Option<Description> {
    let file = Bytes::from(std::fs::read(path).ok()?);
    let (checksum, body) = file.strip_prefix(MAGIC)?.split_first_chunk()?;
    (crc32fast::hash(body).to_le_bytes() == *checksum).then_some(())?;
    Description::decode(file.slice_ref(body)).ok()
}

pub fn write(path: &Path, description: &Description) -> io::Result<()> {
    let dir = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    std::fs::create_dir_all(dir)?;
    let body = description.encode_to_vec();
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    for part in [MAGIC, &crc32fast::hash(&body).to_le_bytes(), &body] {
        file.write_all(part)?;
    }
    file.persist(path)?;
    Ok(())
}
