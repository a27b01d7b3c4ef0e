//! Sets of IPv4 addresses.

use std::fmt;
use std::net::Ipv4Addr;

use ipnet::{Ipv4Net, Ipv4Subnets};

/// Spans from a first to a last address: sorted, and neither overlapping nor touching.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Addresses(Vec<(u32, u32)>);

const NOT_PUBLIC: [&str; 9] = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "224.0.0.0/3",
];

impl Addresses {
    /// Ranges or single addresses. Whatever is neither, such as IPv6, adds nothing.
    pub fn of<'a>(ranges: impl IntoIterator<Item = &'a str>) -> Self {
        let net =
            |text: &str| text.parse().ok().or(text.parse::<Ipv4Addr>().ok().map(Ipv4Net::from));
        let spans = ranges.into_iter().filter_map(net);
        Self::joined(
            spans.map(|net| (net.network().to_bits(), net.broadcast().to_bits())).collect(),
        )
    }

    pub fn all() -> Self {
        Self(vec![(0, u32::MAX)])
    }

    pub fn public() -> Self {
        Self::all().without(&Self::of(NOT_PUBLIC))
    }

    fn joined(mut spans: Vec<(u32, u32)>) -> Self {
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(spans)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|(first, last)| u64::from(last - first) + 1).sum()
    }

    pub fn with(&self, other: &Self) -> Self {
        Self::joined([&self.0[..], &other.0].concat())
    }

    pub fn within(&self, other: &Self) -> Self {
        let overlaps = other.0.iter().flat_map(|&(first, last)| {
            let reach = self.0[self.0.partition_point(|span| span.1 < first)..].iter();
            reach
                .take_while(move |span| span.0 <= last)
                .map(move |s| (s.0.max(first), s.1.min(last)))
        });
        Self(overlaps.collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        let starts = [Some(0)].into_iter().chain(other.0.iter().map(|span| span.1.checked_add(1)));
        let ends = other.0.iter().map(|span| span.0.checked_sub(1)).chain([Some(u32::MAX)]);
        self.within(&Self(starts.zip(ends).filter_map(|(first, last)| first.zip(last)).collect()))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.within(other).is_empty()
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.within(other) == *other
    }
}

/// As a rule would have to name them. Most of the internet is all of it.
impl fmt::Display for Addresses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.count() >= 1 << 31 {
            return f.write_str("0.0.0.0/0");
        }
        let nets =
            self.0.iter().flat_map(|&(first, last)| Ipv4Subnets::new(first.into(), last.into(), 0));
        let shown: Vec<_> = nets.take(4).map(|net| net.to_string()).collect();
        write!(
            f,
            "{}{}",
            shown[..shown.len().min(3)].join(", "),
            if shown.len() > 3 { " and more" } else { "" }
        )
    }
}
