//! Address prefixes as Terraform reads and writes them.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};

#[derive(Clone, Copy)]
pub(super) struct Prefix {
    pub(super) first: u128,
    pub(super) length: u32,
    /// The size of an address: 32 or 128.
    pub(super) bits: u32,
}

impl Prefix {
    /// Any number may have leading zeros, which never mean octal. Host bits are dropped.
    pub(super) fn parse(text: &str) -> Option<Prefix> {
        let (address, length) = text.split_once('/')?;
        let address = without_leading_zeros(address);
        let (address, bits) = match address.parse::<Ipv4Addr>() {
            Ok(address) => (address.to_bits().into(), 32),
            Err(_) => (address.parse::<Ipv6Addr>().ok()?.to_bits(), 128),
        };
        let length = length.parse().ok().filter(|&n| n <= bits && !length.starts_with('+'))?;
        Some(Prefix { first: address & !ones(bits - length), length, bits })
    }

    pub(super) fn host_mask(self) -> u128 {
        ones(self.bits - self.length)
    }

    pub(super) fn last(self) -> u128 {
        self.first | self.host_mask()
    }

    /// An address of this family as text. One that maps IPv4 into IPv6 is written as IPv4.
    pub(super) fn address_text(self, address: u128) -> String {
        match self.bits {
            32 => Ipv4Addr::from_bits(address as u32).to_string(),
            _ => Ipv6Addr::from_bits(address).to_canonical().to_string(),
        }
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_mapped = Ipv6Addr::from_bits(self.first).to_ipv4_mapped().is_some();
        let length = if is_mapped { self.length.saturating_sub(96) } else { self.length };
        write!(f, "{}/{length}", self.address_text(self.first))
    }
}

/// The number whose lowest `count` bits are set.
pub(super) fn ones(count: u32) -> u128 {
    !u128::MAX.unbounded_shl(count)
}

fn without_leading_zeros(address: &str) -> String {
    fn trim(mut part: &str) -> &str {
        while let [b'0', next, ..] = part.as_bytes()
            && next.is_ascii_hexdigit()
        {
            part = &part[1..];
        }
        part
    }
    address.split_inclusive(['.', ':']).map(trim).collect()
}
