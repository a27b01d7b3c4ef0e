//! Length-limited canonical Huffman codes.

pub(super) struct Code {
    /// In bits, per symbol; zero for a symbol that never occurs.
    pub(super) lengths: Vec<u8>,
    /// Per symbol, with the first bit to write lowest.
    pub(super) patterns: Vec<u16>,
}

impl Code {
    pub(super) fn with_lengths(lengths: Vec<u8>) -> Code {
        let mut patterns = vec![0; lengths.len()];
        let mut next = 0u32;
        for length in 1..16 {
            for symbol in (0..lengths.len()).filter(|&symbol| lengths[symbol] == length) {
                patterns[symbol] = (next.reverse_bits() >> (32 - length)) as u16;
                next += 1;
            }
            next <<= 1;
        }
        Code { lengths, patterns }
    }

    /// The cheapest code of at most `max_length` bits, by package-merge. Among equally cheap codes
    /// Go's is the one where a package comes before a symbol of the same weight.
    pub(super) fn for_counts(counts: &[usize], max_length: usize) -> Code {
        let mut symbols: Vec<usize> = (0..counts.len()).filter(|&s| counts[s] > 0).collect();
        symbols.sort_by_key(|&symbol| counts[symbol]);

        // Each item is a weight, and whether it is a symbol rather than a package.
        let mut levels: Vec<Vec<(usize, bool)>> = Vec::new();
        for _ in 0..max_length {
            let below = levels.last().map_or(&[][..], Vec::as_slice);
            let packages = below.chunks_exact(2).map(|pair| (pair[0].0 + pair[1].0, false));
            let mut level: Vec<_> =
                packages.chain(symbols.iter().map(|&symbol| (counts[symbol], true))).collect();
            level.sort();
            levels.push(level);
        }

        let mut lengths = vec![0; counts.len()];
        // A lone symbol still takes one bit.
        let mut wanted = (2 * symbols.len()).saturating_sub(2).max(symbols.len());
        for level in levels.iter().rev() {
            let taken = level.iter().take(wanted).filter(|(_, is_symbol)| *is_symbol).count();
            for &symbol in &symbols[..taken] {
                lengths[symbol] += 1;
            }
            wanted = 2 * (wanted - taken);
        }
        Code::with_lengths(lengths)
    }

    /// The bits that symbols with these counts take.
    pub(super) fn cost(&self, counts: &[usize]) -> usize {
        counts.iter().zip(&self.lengths).map(|(count, &length)| count * usize::from(length)).sum()
    }

    /// The lengths up to the last symbol that occurs.
    pub(super) fn used_lengths(&self) -> &[u8] {
        let last = self.lengths.iter().rposition(|&length| length > 0);
        &self.lengths[..last.map_or(0, |last| last + 1)]
    }
}
