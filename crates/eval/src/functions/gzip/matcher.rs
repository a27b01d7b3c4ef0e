//! Finds repeats with hash chains and lazy matching. Each constant here shows in the output.

const WINDOW: usize = 1 << 15;
const SHORTEST: usize = 4;
const LONGEST: usize = 258;
/// A repeat of the shortest length pays off only this near.
const NEAR: usize = 4096;
/// A repeat this long is taken without trying the next position.
const LAZY: usize = 16;
/// A repeat this long ends the search.
const NICE: usize = 128;
const CANDIDATES: usize = 128;
const HASH_BITS: u32 = 17;
const BLOCK_TOKENS: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) enum Token {
    Literal(u8),
    Repeat { length: usize, distance: usize },
}

/// Earlier positions that start with the same four bytes, newest first. A link is the position
/// plus one, so that zero ends a chain.
struct Chains<'a> {
    input: &'a [u8],
    heads: Vec<usize>,
    links: Vec<usize>,
}

impl Chains<'_> {
    /// Records `position` and returns the newest one before it with the same hash.
    fn insert(&mut self, position: usize) -> Option<usize> {
        let word = u32::from_be_bytes(*self.input[position..].first_chunk()?);
        let hash = word.wrapping_mul(0x1e35_a7bd) >> (32 - HASH_BITS);
        let previous = std::mem::replace(&mut self.heads[hash as usize], position + 1);
        self.links[position % WINDOW] = previous;
        previous.checked_sub(1)
    }

    /// The length and distance of the best repeat at `position` that starts at `oldest` or later.
    fn search(&self, position: usize, newest: usize, oldest: usize) -> Option<(usize, usize)> {
        let ahead = &self.input[position..self.input.len().min(position + LONGEST)];
        // The link of the oldest position may already have been reused.
        let earlier = |&at: &usize| self.links[at % WINDOW].checked_sub(1).filter(|_| at > oldest);
        let candidates = std::iter::successors(Some(newest), earlier);
        let mut best = None;
        let mut to_beat = SHORTEST - 1;
        for at in candidates.take_while(|&at| at >= oldest).take(CANDIDATES) {
            if self.input[at + to_beat] != ahead[to_beat] {
                continue;
            }
            let length = ahead.iter().zip(&self.input[at..]).take_while(|(a, b)| a == b).count();
            if length > to_beat && (length > SHORTEST || position - at <= NEAR) {
                best = Some((length, position - at));
                to_beat = length;
                if length >= NICE.min(ahead.len()) {
                    break;
                }
            }
        }
        best
    }
}

/// Calls `emit` with the tokens of each block, and with the bytes they stand for when Go's
/// sliding buffer of two windows would still hold them.
pub(super) fn for_each_block(input: &[u8], mut emit: impl FnMut(&[Token], Option<&[u8]>)) {
    let mut chains = Chains { input, heads: vec![0; 1 << HASH_BITS], links: vec![0; WINDOW] };
    let mut tokens = Vec::new();
    let (mut position, mut buffer_start, mut block_start) = (0, 0, 0);
    // The token for the previous position, held back in case this one starts a longer repeat.
    let mut held = None;
    while position < input.len() || held.is_some() {
        let buffer_end = buffer_start + 2 * WINDOW;
        if buffer_end < input.len() && buffer_end - position < SHORTEST + LONGEST {
            buffer_start += WINDOW;
        }
        let held_length = match held {
            Some(Token::Repeat { length, .. }) => length,
            _ => 1,
        };
        let oldest = position.saturating_sub(WINDOW).max(buffer_start);
        let longer = chains
            .insert(position)
            .filter(|_| held_length < LAZY)
            .and_then(|newest| chains.search(position, newest, oldest))
            .filter(|&(length, _)| length > held_length);

        let tokens_end;
        if let (Some(repeat @ Token::Repeat { .. }), None) = (held, longer) {
            tokens.push(repeat);
            tokens_end = position - 1 + held_length;
            for covered in position + 1..tokens_end {
                chains.insert(covered);
            }
            (position, held) = (tokens_end, None);
        } else {
            tokens.extend(held.map(|_| Token::Literal(input[position - 1])));
            tokens_end = position;
            held = match longer {
                Some((length, distance)) => Some(Token::Repeat { length, distance }),
                None => input.get(position).copied().map(Token::Literal),
            };
            position += 1;
        }

        if tokens.len() == BLOCK_TOKENS || tokens_end == input.len() {
            emit(&tokens, (block_start >= buffer_start).then(|| &input[block_start..tokens_end]));
            tokens.clear();
            block_start = tokens_end;
        }
    }
}
