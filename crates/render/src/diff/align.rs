//! Which elements of two sequences belong together.

use std::collections::{HashMap, VecDeque};
use std::hash::{Hash, Hasher};

use terrane_value::{Data, Value};

/// A position before, a position after, or both.
pub type Step = (Option<usize>, Option<usize>);

/// Sequences whose lengths multiply to more than this get a good alignment in place of the best.
const EXACT_LIMIT: usize = 1 << 16;

/// A value as JSON has it: without marks or types. An unknown equals nothing.
#[derive(Clone, Copy)]
pub struct Plain<'a>(pub &'a Value);

impl PartialEq for Plain<'_> {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (self.0, other.0);
        let same_children = || a.children().map(Plain).eq(b.children().map(Plain));
        match (a.data(), b.data()) {
            (Data::Unknown(..), _) => false,
            (Data::Null(_), _) => b.is_null(),
            (Data::Map(x) | Data::Object(x), Data::Map(y) | Data::Object(y)) => {
                x.iter().map(|(key, _)| key).eq(y.iter().map(|(key, _)| key)) && same_children()
            }
            _ if a.elements().is_some() => b.elements().is_some() && same_children(),
            (x, y) => x == y,
        }
    }
}

impl Eq for Plain<'_> {}

impl Hash for Plain<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let value = self.0;
        (value.as_str(), value.as_number(), value.as_bool(), value.len()).hash(state);
        value.entries().unwrap_or_default().iter().for_each(|(key, _)| key.hash(state));
        value.children().for_each(|child| Plain(child).hash(state));
    }
}

/// Two sequences, with each element replaced by a small number that equal elements share.
pub struct Sequences {
    before: Vec<usize>,
    after: Vec<usize>,
    distinct: usize,
}

impl Sequences {
    pub fn of_values(before: &[Value], after: &[Value]) -> Self {
        fn key(value: &Value) -> Option<Plain<'_>> {
            value.is_wholly_known().then_some(Plain(value))
        }
        Self::new(before.iter().map(key), after.iter().map(key))
    }

    pub fn of_lines(before: &[&str], after: &[&str]) -> Self {
        Self::new(before.iter().map(Some), after.iter().map(Some))
    }

    /// An element without a key equals no other.
    fn new<K: Hash + Eq>(
        before: impl Iterator<Item = Option<K>>,
        after: impl Iterator<Item = Option<K>>,
    ) -> Self {
        let (mut numbers, mut distinct) = (HashMap::new(), 0);
        let mut number = |key: Option<K>| {
            let number = key.map_or(distinct, |key| *numbers.entry(key).or_insert(distinct));
            distinct += usize::from(number == distinct);
            number
        };
        let (before, after) = (before.map(&mut number).collect(), after.map(&mut number).collect());
        Self { before, after, distinct }
    }

    /// The old elements, each with its equal if it has one, and then the new ones.
    pub fn as_sets(&self) -> Vec<Step> {
        let partners = partners(&self.before, &self.after, self.distinct);
        let mut is_new = vec![true; self.after.len()];
        partners.iter().flatten().for_each(|&index| is_new[index] = false);
        let old = partners.into_iter().enumerate().map(|(index, partner)| (Some(index), partner));
        let new = (0..self.after.len()).filter(|&index| is_new[index]);
        old.chain(new.map(|index| (None, Some(index)))).collect()
    }

    /// Lists of one length go side by side, unless every old element is still there. Between
    /// the elements that other lists share, an old and a new one go together if `alike`.
    pub fn as_lists(&self, alike: impl Fn(usize, usize) -> bool) -> Vec<Step> {
        let (before, after) = (&self.before, &self.after);
        if before.len() == after.len() && (before == after || !self.loses_nothing()) {
            return (0..before.len()).map(|index| (Some(index), Some(index))).collect();
        }
        let mut steps = Vec::new();
        let (mut old, mut new) = (0, 0);
        for shared in self.common().into_iter().map(Some).chain([None]) {
            let is_unshared = |side: &[usize], at| side.get(at).is_some_and(|&n| Some(n) != shared);
            while is_unshared(before, old) {
                let partner = (is_unshared(after, new) && alike(old, new)).then_some(new);
                steps.push((Some(old), partner));
                (old, new) = (old + 1, new + usize::from(partner.is_some()));
            }
            while is_unshared(after, new) {
                steps.push((None, Some(new)));
                new += 1;
            }
            steps.extend(shared.map(|_| (Some(old), Some(new))));
            (old, new) = (old + 1, new + 1);
        }
        steps
    }

    fn loses_nothing(&self) -> bool {
        let mut remains = vec![false; self.distinct];
        self.after.iter().for_each(|&number| remains[number] = true);
        self.before.iter().all(|&number| remains[number])
    }

    /// A subsequence of both.
    fn common(&self) -> Vec<usize> {
        let (before, after) = (&self.before[..], &self.after[..]);
        if before.len().saturating_mul(after.len()) <= EXACT_LIMIT {
            return longest_common(before, after);
        }
        let head = before.iter().zip(after).take_while(|(a, b)| a == b).count();
        let ends = before[head..].iter().rev().zip(after[head..].iter().rev());
        let tail = ends.take_while(|(a, b)| a == b).count();
        let (old, new) = (&before[head..before.len() - tail], &after[head..after.len() - tail]);
        let rising = longest_rising(partners(old, new, self.distinct).into_iter().flatten());
        let middle = Vec::from_iter(rising.into_iter().map(|index| new[index]));
        [&before[..head], &middle, &before[before.len() - tail..]].concat()
    }
}

/// For each old element, the position of the first equal new one that is not yet taken.
fn partners(before: &[usize], after: &[usize], distinct: usize) -> Vec<Option<usize>> {
    let mut positions = vec![VecDeque::new(); distinct];
    after.iter().enumerate().for_each(|(index, &number)| positions[number].push_back(index));
    before.iter().map(|&number| positions[number].pop_front()).collect()
}

/// Of several equally long answers, this is the one that Terraform shows.
fn longest_common(before: &[usize], after: &[usize]) -> Vec<usize> {
    let width = after.len() + 1;
    let mut lengths = vec![0_u16; (before.len() + 1) * width];
    for (old, a) in before.iter().enumerate() {
        for (new, b) in after.iter().enumerate() {
            let at = old * width + new;
            lengths[at + width + 1] =
                if a == b { lengths[at] + 1 } else { lengths[at + 1].max(lengths[at + width]) };
        }
    }
    let (mut old, mut new, mut common) = (before.len(), after.len(), Vec::new());
    while old > 0 && new > 0 {
        if before[old - 1] == after[new - 1] {
            common.push(before[old - 1]);
            (old, new) = (old - 1, new - 1);
        } else if lengths[(old - 1) * width + new] > lengths[old * width + new - 1] {
            old -= 1;
        } else {
            new -= 1;
        }
    }
    common.reverse();
    common
}

/// The longest rising subsequence, by patience sorting.
fn longest_rising(numbers: impl Iterator<Item = usize>) -> Vec<usize> {
    // Each number with the link that comes before it, and the last link of each length of chain.
    let mut links: Vec<(usize, Option<usize>)> = Vec::new();
    let mut ends: Vec<usize> = Vec::new();
    for number in numbers {
        let length = ends.partition_point(|&end| links[end].0 < number);
        links.push((number, length.checked_sub(1).map(|shorter| ends[shorter])));
        match ends.get_mut(length) {
            Some(end) => *end = links.len() - 1,
            None => ends.push(links.len() - 1),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&link| links[link].1);
    let mut rising = Vec::from_iter(chain.map(|link| links[link].0));
    rising.reverse();
    rising
}
