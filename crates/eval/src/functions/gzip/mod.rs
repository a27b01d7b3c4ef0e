//! Gzip with the very bytes that Go's standard library produces at its default level.
//!
//! `base64gzip` feeds resource arguments, so any other valid stream would show as a change to
//! existing state. Compression libraries choose other matches, block ends and codes.

mod block;
mod huffman;
mod matcher;

/// Deflate, with no name, no time and an unknown operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// Compresses `input` as one write, one flush and a close.
pub(super) fn compress(input: &[u8]) -> Vec<u8> {
    let mut writer = block::Writer::after(&HEADER);
    matcher::for_each_block(input, |tokens, raw| writer.block(tokens, raw));
    writer.stored(&[], false);
    writer.stored(&[], true);
    let mut output = writer.into_bytes();
    output.extend(crc32fast::hash(input).to_le_bytes());
    output.extend((input.len() as u32).to_le_bytes());
    output
}

#[cfg(test)]
mod tests;
