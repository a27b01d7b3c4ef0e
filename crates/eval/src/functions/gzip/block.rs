//! Writes deflate blocks (RFC 1951), each in the form that Go reckons the smallest.

use super::huffman::Code;
use super::matcher::Token;

const END_OF_BLOCK: Symbol = Symbol::bare(256);
const HEADER_ORDER: [usize; 19] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// A member of one of deflate's alphabets, and the plain bits that follow it.
#[derive(Clone, Copy)]
struct Symbol {
    index: usize,
    extra: usize,
    extra_bits: usize,
}

impl Symbol {
    const fn bare(index: usize) -> Symbol {
        Symbol { index, extra: 0, extra_bits: 0 }
    }

    /// Lengths and distances share one scheme: `1 << step_bits` symbols per doubling of the value.
    fn ranged(first: usize, value: usize, step_bits: usize) -> Symbol {
        let extra_bits = (value.max(1).ilog2() as usize).saturating_sub(step_bits);
        let index = first + (extra_bits << step_bits) + (value >> extra_bits);
        Symbol { index, extra: value % (1 << extra_bits), extra_bits }
    }

    /// The literal or length of a token, and its distance.
    fn of(token: &Token) -> (Symbol, Option<Symbol>) {
        match *token {
            Token::Literal(byte) => (Symbol::bare(byte.into()), None),
            Token::Repeat { length, distance } => (
                if length == 258 { Symbol::bare(285) } else { Symbol::ranged(257, length - 3, 2) },
                Some(Symbol::ranged(0, distance - 1, 1)),
            ),
        }
    }
}

/// How often each symbol of an alphabet occurs.
struct Tally {
    counts: Vec<usize>,
    extra_bits: usize,
}

impl Tally {
    fn of(alphabet: usize, symbols: impl Iterator<Item = Symbol>) -> Tally {
        let mut tally = Tally { counts: vec![0; alphabet], extra_bits: 0 };
        for symbol in symbols {
            tally.counts[symbol.index] += 1;
            tally.extra_bits += symbol.extra_bits;
        }
        tally
    }

    fn cost(&self, code: &Code) -> usize {
        code.cost(&self.counts) + self.extra_bits
    }
}

/// The codes of a block: one for literals and lengths, one for distances.
struct Codes {
    literals: Code,
    distances: Code,
}

impl Codes {
    fn fixed() -> Codes {
        let literals = [&[8; 144][..], &[9; 112], &[7; 24], &[8; 8]].concat();
        Codes { literals: Code::with_lengths(literals), distances: Code::with_lengths(vec![5; 30]) }
    }
}

/// The description of a block's own codes: their lengths, run-length and Huffman coded.
struct Description {
    runs: Vec<Symbol>,
    code: Code,
    listed_lengths: usize,
    cost: usize,
}

impl Description {
    fn of(codes: &Codes) -> Description {
        let lengths = [codes.literals.used_lengths(), codes.distances.used_lengths()].concat();
        let mut runs = Vec::new();
        for run in lengths.chunk_by(|a, b| a == b) {
            let length = usize::from(run[0]);
            let mut left = run.len();
            while left > 0 {
                let (index, least, most, extra_bits) = match (length, left) {
                    (0, 11..) => (18, 11, 138, 7),
                    (0, 3..) => (17, 3, 10, 3),
                    (_, 3..) if left < run.len() => (16, 3, 6, 2),
                    _ => (length, 1, 1, 0),
                };
                let taken = left.min(most);
                runs.push(Symbol { index, extra: taken - least, extra_bits });
                left -= taken;
            }
        }
        let tally = Tally::of(HEADER_ORDER.len(), runs.iter().copied());
        let code = Code::for_counts(&tally.counts, 7);
        let last_used = HEADER_ORDER.iter().rposition(|&index| tally.counts[index] > 0);
        let listed_lengths = last_used.map_or(0, |last| last + 1).max(4);
        let cost = 14 + 3 * listed_lengths + tally.cost(&code);
        Description { runs, code, listed_lengths, cost }
    }
}

pub(super) struct Writer {
    bytes: Vec<u8>,
    pending: usize,
    pending_bits: usize,
}

impl Writer {
    pub(super) fn after(header: &[u8]) -> Writer {
        Writer { bytes: header.to_vec(), pending: 0, pending_bits: 0 }
    }

    /// Everything written, complete when the last block was a stored one.
    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub(super) fn stored(&mut self, raw: &[u8], is_last: bool) {
        self.bits(is_last.into(), 3);
        self.bits(0, (8 - self.pending_bits) % 8);
        self.bits(raw.len(), 16);
        self.bits(raw.len() ^ 0xffff, 16);
        self.bytes.extend(raw);
    }

    /// Writes `tokens`, or the `raw` bytes that they stand for when those are smaller.
    pub(super) fn block(&mut self, tokens: &[Token], raw: Option<&[u8]>) {
        let symbols: Vec<_> = tokens.iter().map(Symbol::of).chain([(END_OF_BLOCK, None)]).collect();
        let literals = Tally::of(286, symbols.iter().map(|pair| pair.0));
        let mut distances = Tally::of(30, symbols.iter().filter_map(|pair| pair.1));
        if distances.counts.iter().all(|&count| count == 0) {
            distances.counts[0] = 1;
        }
        let cost =
            |codes: &Codes| 3 + literals.cost(&codes.literals) + distances.cost(&codes.distances);

        let fixed = Codes::fixed();
        let own = Codes {
            literals: Code::for_counts(&literals.counts, 15),
            distances: Code::for_counts(&distances.counts, 15),
        };
        let description = Description::of(&own);
        let (fixed_cost, own_cost) = (cost(&fixed), cost(&own) + description.cost);

        let is_smallest =
            |raw: &&[u8]| raw.len() <= 0xffff && (raw.len() + 5) * 8 < fixed_cost.min(own_cost);
        if let Some(raw) = raw.filter(is_smallest) {
            return self.stored(raw, false);
        }
        let codes = if own_cost < fixed_cost {
            self.bits(0b100, 3);
            self.describe(&own, &description);
            own
        } else {
            self.bits(0b010, 3);
            fixed
        };
        for (literal, distance) in symbols {
            self.symbol(literal, &codes.literals);
            if let Some(distance) = distance {
                self.symbol(distance, &codes.distances);
            }
        }
    }

    fn describe(&mut self, codes: &Codes, description: &Description) {
        self.bits(codes.literals.used_lengths().len() - 257, 5);
        self.bits(codes.distances.used_lengths().len() - 1, 5);
        self.bits(description.listed_lengths - 4, 4);
        for &index in &HEADER_ORDER[..description.listed_lengths] {
            self.bits(description.code.lengths[index].into(), 3);
        }
        for &run in &description.runs {
            self.symbol(run, &description.code);
        }
    }

    fn symbol(&mut self, symbol: Symbol, code: &Code) {
        self.bits(code.patterns[symbol.index].into(), code.lengths[symbol.index].into());
        self.bits(symbol.extra, symbol.extra_bits);
    }

    fn bits(&mut self, value: usize, count: usize) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            self.pending >>= 8;
            self.pending_bits -= 8;
        }
    }
}
