//! The binary encoding of plain data. Names, types and dependency lists are written once, and by
//! their number from then on.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::mem::Discriminant;
use std::sync::Arc;

use foldhash::HashMap;
use terrane_address::{ConfigResource, Name};
use terrane_value::Type;

/// Reading gives `None` for bytes that writing cannot have produced.
pub trait Wire: Sized {
    fn put<'a>(&'a self, out: &mut Encoder<'a>);
    fn get(input: &mut Decoder) -> Option<Self>;
}

/// It borrows what it has written, so that an address can stand for a shared item.
#[derive(Default)]
pub struct Encoder<'a> {
    pub bytes: Vec<u8>,
    names: HashMap<&'a str, u64>,
    dependencies: HashMap<*const [ConfigResource], u64>,
    pub types: HashMap<&'a Type, u64>,
    /// Spares hashing a whole type each time that a null bears it.
    pub types_by_address: HashMap<(Discriminant<Type>, *const ()), u64>,
}

#[derive(Default)]
pub struct Decoder<'a> {
    bytes: &'a [u8],
    depth: usize,
    names: Vec<Name>,
    dependencies: Vec<Arc<[ConfigResource]>>,
    pub types: Vec<Type>,
}

impl<'a> Encoder<'a> {
    /// Seven bits to a byte, the lowest first.
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    pub fn blob(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    pub fn list<T: Wire>(&mut self, items: &'a [T]) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| item.put(self));
    }

    /// Writes the item's number, or zero and its definition if it has none yet. Returns the number.
    pub fn once<K: Hash + Eq>(
        &mut self,
        table: fn(&mut Self) -> &mut HashMap<K, u64>,
        key: K,
        define: impl FnOnce(&mut Self),
    ) -> u64 {
        if let Some(&number) = table(self).get(&key) {
            self.number(number);
            return number;
        }
        self.number(0);
        define(self);
        let number = table(self).len() as u64 + 1;
        table(self).insert(key, number);
        number
    }
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.bytes.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    /// A count of things that each take at least a byte.
    fn length(&mut self) -> Option<usize> {
        usize::try_from(self.number()?).ok().filter(|&length| length <= self.bytes.len())
    }

    pub fn blob(&mut self) -> Option<&'a [u8]> {
        let length = self.length()?;
        self.bytes.split_off(..length)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        std::str::from_utf8(self.blob()?).ok()
    }

    pub fn get<T: Wire>(&mut self) -> Option<T> {
        T::get(self)
    }

    /// Guards the stack while reading something that may contain its own kind.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let item = (self.depth <= terrane_hcl::MAX_DEPTH).then(|| read(self))?;
        self.depth -= 1;
        item
    }

    /// The counterpart of [`Encoder::once`].
    pub fn once<T: Clone>(
        &mut self,
        table: fn(&mut Self) -> &mut Vec<T>,
        define: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if let Some(index) = self.number()?.checked_sub(1) {
            return table(self).get(usize::try_from(index).ok()?).cloned();
        }
        let item = define(self)?;
        table(self).push(item.clone());
        Some(item)
    }
}

/// Implements [`Wire`] from a writing and a reading expression.
macro_rules! wire {
    ($(impl$(<$($parameter:ident),*>)? for $ty:ty { |$item:ident, $out:ident| $put:expr, |$input:ident| $get:expr $(,)? })*) => {$(
        impl$(<$($parameter: Wire),*>)? Wire for $ty {
            fn put<'a>(&'a self, $out: &mut Encoder<'a>) {
                let $item = self;
                $put;
            }

            fn get($input: &mut Decoder) -> Option<Self> {
                $get
            }
        }
    )*};
}

pub(super) use wire;

wire! {
    impl for u64 { |number, out| out.number(*number), |input| input.number() }
    impl for i64 { |number, out| out.number(number.cast_unsigned()), |input| input.number().map(u64::cast_signed) }
    impl for bool { |flag, out| out.number(u64::from(*flag)), |input| Some(input.number()? != 0) }
    impl for String { |text, out| out.blob(text.as_bytes()), |input| input.text().map(String::from) }
    impl for Arc<[u8]> { |bytes, out| out.blob(bytes), |input| input.blob().map(Arc::from) }
    impl for Name {
        |name, out| out.once(|out| &mut out.names, &**name, |out| out.blob(name.as_bytes())),
        |input| input.once(|input| &mut input.names, |input| input.text().map(Name::from)),
    }
    impl for Arc<[ConfigResource]> {
        |list, out| out.once(|out| &mut out.dependencies, Arc::as_ptr(list), |out| out.list(list)),
        |input| input.once(|input| &mut input.dependencies, |input| Vec::get(input).map(Arc::from)),
    }
    impl<T> for Arc<T> { |item, out| T::put(item, out), |input| input.get().map(Arc::new) }
    impl<A, B> for (A, B) {
        |pair, out| { pair.0.put(out); pair.1.put(out) },
        |input| Some((input.get()?, input.get()?)),
    }
    impl<T> for Option<T> {
        |option, out| out.list(option.as_slice()),
        |input| if input.get()? { input.get().map(Some) } else { Some(None) },
    }
    impl<T> for Vec<T> {
        |items, out| out.list(items),
        |input| {
            let length = input.length()?;
            let mut items = Vec::with_capacity(length.min(1024));
            for _ in 0..length {
                items.push(input.get()?);
            }
            Some(items)
        },
    }
}

impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    fn put<'a>(&'a self, out: &mut Encoder<'a>) {
        out.number(self.len() as u64);
        for (key, value) in self {
            key.put(out);
            value.put(out);
        }
    }

    fn get(input: &mut Decoder) -> Option<Self> {
        Vec::<(K, V)>::get(input).map(Self::from_iter)
    }
}
