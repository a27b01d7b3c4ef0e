//! Numbers: binary floats that each carry a precision, as Go's `big.Float` does.
//!
//! Text is read at 512 bits, a machine integer has 64 and an `f64` has 53. The precision shows in
//! what users see: `length(a) / length(b)` prints about 20 digits where `1 / 3` prints 155.

mod arithmetic;
mod decimal;
mod float;
mod parse;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_int::IBig;

use decimal::Decimal;
pub use decimal::Notation;
use float::Float;

const FULL_PRECISION: u32 = 512;
/// The largest binary exponent, a little past 1e10000. Numbers print without an exponent, so a
/// short literal could otherwise ask for gigabytes of digits.
const MAX_MAGNITUDE: u64 = 33_223;

#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    /// An integer with no more bits than the precision; never negative zero.
    Small {
        value: i64,
        precision: u32,
    },
    Big {
        float: Arc<Float>,
        precision: u32,
    },
    Infinite {
        negative: bool,
        precision: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("a number is required")]
    Syntax,
    #[error("the number is outside the supported range of 1e-10000 to 1e10000, or is too long")]
    OutOfRange,
    #[error("the result is not a number")]
    NotANumber,
    #[error("infinities of opposite signs have no sum")]
    OpposingInfinities,
    #[error("can't multiply zero by infinity")]
    ZeroTimesInfinity,
    #[error("can't divide zero by zero or infinity by infinity")]
    UndefinedQuotient,
    #[error("can't use modulo with infinity")]
    InfiniteRemainder,
}

impl Number {
    pub const ZERO: Number = Number(Repr::Small { value: 0, precision: 53 });
    pub const INFINITY: Number = Number(Repr::Infinite { negative: false, precision: 53 });
    pub const NEG_INFINITY: Number = Number(Repr::Infinite { negative: true, precision: 53 });

    /// The same value at 53 bits. Fails on NaN.
    pub fn from_f64(value: f64) -> Result<Number, NumberError> {
        let (bits, negative) = (value.to_bits(), value.is_sign_negative());
        let (fraction, biased) = (bits & ((1 << 52) - 1), (bits >> 52 & 0x7ff) as i64);
        let (mantissa, exponent) = match biased {
            0x7ff if value.is_nan() => return Err(NumberError::NotANumber),
            0x7ff => return Ok(Number(Repr::Infinite { negative, precision: 53 })),
            0 => (fraction, -1074),
            _ => (fraction | 1 << 52, biased - 1075),
        };
        Ok(Number::finite(Float::new(negative, mantissa.into(), exponent), 53))
    }

    /// The same value, at 64 bits or as many as it needs.
    pub fn from_big_int(value: IBig) -> Result<Number, NumberError> {
        let float = Float::from_integer(value, 0);
        let precision = float.magnitude().max(64) as u32;
        Number::checked(float, precision)
    }

    /// The value, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small { value, .. } => Some(value),
            _ => self.to_big_int()?.try_into().ok(),
        }
    }

    /// The value, if it is whole, not negative and fits.
    pub fn to_usize(&self) -> Option<usize> {
        self.to_i64()?.try_into().ok()
    }

    /// The value, if it is whole.
    pub fn to_big_int(&self) -> Option<IBig> {
        self.float().filter(|float| float.exponent >= 0).map(|float| float.scaled(0))
    }

    /// The nearest `f64`; infinite when the number is too large for one.
    pub fn to_f64(&self) -> f64 {
        let size = match &self.0 {
            Repr::Small { value, .. } => return *value as f64,
            Repr::Big { float, .. } if float.magnitude() <= 1024 => {
                // Subnormal floats have fewer bits; below half of the smallest, none.
                let bits = (float.magnitude() + 1074).min(53);
                u32::try_from(bits).map_or(0.0, |bits| {
                    let near = Float::clone(float).round(bits);
                    let half = near.exponent as i32 / 2;
                    let scale = |power: i32| f64::from_bits(((power + 1023) as u64) << 52);
                    near.mantissa.to_f64().value()
                        * scale(half)
                        * scale(near.exponent as i32 - half)
                })
            }
            _ => f64::INFINITY,
        };
        if self.sign_bit() { -size } else { size }
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small { .. } => true,
            Repr::Big { float, .. } => float.exponent >= 0,
            Repr::Infinite { .. } => false,
        }
    }

    pub fn is_infinite(&self) -> bool {
        matches!(self.0, Repr::Infinite { .. })
    }

    pub fn is_zero(&self) -> bool {
        match &self.0 {
            Repr::Small { value, .. } => *value == 0,
            Repr::Big { float, .. } => float.mantissa.is_zero(),
            Repr::Infinite { .. } => false,
        }
    }

    /// Whether the number is below zero, which `-0` is not.
    pub fn is_negative(&self) -> bool {
        self.sign_bit() && !self.is_zero()
    }

    /// The order of the exact binary values, which the language's `<` and `>` use. It can tell
    /// apart two numbers of different precisions that print alike and so are `==`.
    pub fn compare(&self, other: &Number) -> Ordering {
        if let (Repr::Small { value: a, .. }, Repr::Small { value: b, .. }) = (&self.0, &other.0) {
            return a.cmp(b);
        }
        let side = |n: &Number| i8::from(n.is_infinite()) * if n.sign_bit() { -1 } else { 1 };
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => a.compare(&b),
            _ => side(self).cmp(&side(other)),
        }
    }

    fn small(value: i64, precision: u32) -> Option<Number> {
        let bits = 64 - value.unsigned_abs().leading_zeros();
        (bits <= precision).then_some(Number(Repr::Small { value, precision }))
    }

    fn finite(float: Float, precision: u32) -> Number {
        let negative_zero = float.negative && float.mantissa.is_zero();
        let may_be_small = float.exponent >= 0 && float.magnitude() <= 64 && !negative_zero;
        may_be_small
            .then(|| Number::small(float.scaled(0).try_into().ok()?, precision))
            .flatten()
            .unwrap_or_else(|| Number(Repr::Big { float: Arc::new(float), precision }))
    }

    fn checked(float: Float, precision: u32) -> Result<Number, NumberError> {
        if float.magnitude().unsigned_abs() > MAX_MAGNITUDE {
            return Err(NumberError::OutOfRange);
        }
        Ok(Number::finite(float, precision))
    }

    /// `None` for an infinity.
    fn float(&self) -> Option<Float> {
        match &self.0 {
            Repr::Small { value, .. } => Some(Float::from_integer((*value).into(), 0)),
            Repr::Big { float, .. } => Some(Float::clone(float)),
            Repr::Infinite { .. } => None,
        }
    }

    fn precision(&self) -> u32 {
        let (Repr::Small { precision, .. }
        | Repr::Big { precision, .. }
        | Repr::Infinite { precision, .. }) = self.0;
        precision
    }

    fn sign_bit(&self) -> bool {
        match &self.0 {
            Repr::Small { value, .. } => *value < 0,
            Repr::Big { float, .. } => float.negative,
            Repr::Infinite { negative, .. } => *negative,
        }
    }

    /// The digits by which a number with a fraction is compared.
    fn fraction_digits(&self) -> Option<Decimal> {
        match &self.0 {
            Repr::Big { float, precision } if float.exponent < 0 => {
                Some(Decimal::shortest(float, *precision))
            }
            _ => None,
        }
    }
}

/// Whole numbers are equal by value and others by their shortest digits, so that a provider's
/// 53-bit 0.1 equals the 512-bit 0.1 of a configuration.
impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        if self.precision() == other.precision() || self.is_integer() || self.is_infinite() {
            return self.compare(other).is_eq();
        }
        self.sign_bit() == other.sign_bit() && self.fraction_digits() == other.fraction_digits()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (self.to_i64(), self.fraction_digits()) {
            (Some(value), _) => value.hash(state),
            (_, Some(digits)) => digits.hash(state),
            _ => self.float().hash(state),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(if self == other { Ordering::Equal } else { self.compare(other) })
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(Repr::Small { value, precision: 64 })
    }
}

impl From<i32> for Number {
    fn from(value: i32) -> Number {
        i64::from(value).into()
    }
}

impl From<u64> for Number {
    fn from(value: u64) -> Number {
        i64::try_from(value)
            .map_or_else(|_| Number::finite(Float::new(false, value.into(), 0), 64), Number::from)
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Number {
        (value as u64).into()
    }
}
