//! Reads a state or a saved plan, up to a size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MAX_SIZE: u64 = 4 << 30;

pub fn read_file(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    read_open(&File::open(path)?)
}

pub(crate) fn read_open(file: &File) -> io::Result<Vec<u8>> {
    read_stream(file, file.metadata()?.len())
}

/// `expected` is the size, or 0 if that is not known.
pub fn read_stream(input: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let check = |size: u64| match size > MAX_SIZE {
        true => Err(io::Error::other(format!("it is over the limit of {} GiB", MAX_SIZE >> 30))),
        false => Ok(()),
    };
    check(expected)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected as usize)?;
    check(input.take(MAX_SIZE + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}
