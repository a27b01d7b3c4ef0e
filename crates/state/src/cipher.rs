//! The seam at which a state, its copies and its journal are encrypted.

use std::{fmt, io};

pub trait Cipher: fmt::Debug + Send + Sync {
    /// False when it only reads what is encrypted, and writes in the clear.
    fn encrypts(&self) -> bool;

    /// What to store in place of `plain`. If it is encrypted, it is one line of text.
    fn seal(&self, plain: Vec<u8>) -> io::Result<Vec<u8>>;

    /// Fails without the key, and on plain text that should have been encrypted.
    fn open(&self, stored: &[u8]) -> io::Result<Opened>;
}

pub struct Opened {
    pub plain: Vec<u8>,
    /// It was stored in an older way than [`Cipher::seal`] would store it.
    pub outdated: bool,
}
