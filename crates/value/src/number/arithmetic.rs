//! The language's arithmetic. A result is as precise as the more precise operand.

use dashu_int::IBig;

use super::float::Float;
use super::{FULL_PRECISION, Number, NumberError, Repr};

type Outcome = Result<Number, NumberError>;

impl Number {
    pub fn negate(&self) -> Number {
        let precision = self.precision();
        match self.float() {
            Some(float) => Number::finite(float.negated(), precision),
            None => Number(Repr::Infinite { negative: !self.is_negative(), precision }),
        }
    }

    pub fn abs(&self) -> Number {
        if self.sign_bit() { self.negate() } else { self.clone() }
    }

    pub fn add(&self, other: &Number) -> Outcome {
        if let Some(sum) = self.small_result(other, i64::checked_add) {
            return Ok(sum);
        }
        let precision = self.precision().max(other.precision());
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => Number::checked(a.sum(&b, precision), precision),
            (None, None) if self != other => Err(NumberError::OpposingInfinities),
            (None, _) => Ok(self.clone()),
            (_, None) => Ok(other.clone()),
        }
    }

    pub fn subtract(&self, other: &Number) -> Outcome {
        self.small_result(other, i64::checked_sub).map_or_else(|| self.add(&other.negate()), Ok)
    }

    /// Unlike the other operations, this gains precision, up to 512 bits, to stay exact.
    pub fn multiply(&self, other: &Number) -> Outcome {
        // A zero takes the long way, which keeps its sign.
        if let Some(product) = self.small_result(other, |a, b| a.checked_mul(b).filter(|p| *p != 0))
        {
            return Ok(product);
        }
        let precision = self.precision().max(other.precision());
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => {
                let product = a.product(&b, FULL_PRECISION);
                let precision = precision.max(product.bits() as u32);
                Number::checked(product, precision)
            }
            _ if self.is_zero() || other.is_zero() => Err(NumberError::ZeroTimesInfinity),
            _ => {
                let negative = self.sign_bit() != other.sign_bit();
                Ok(Number(Repr::Infinite { negative, precision }))
            }
        }
    }

    /// Anything but zero divided by zero is infinite.
    pub fn divide(&self, other: &Number) -> Outcome {
        let precision = self.precision().max(other.precision());
        let negative = self.sign_bit() != other.sign_bit();
        match (self.float(), other.float()) {
            _ if self.is_zero() && other.is_zero() => Err(NumberError::UndefinedQuotient),
            (None, None) => Err(NumberError::UndefinedQuotient),
            (Some(a), Some(b)) if !other.is_zero() => {
                Number::checked(a.quotient(&b, precision), precision)
            }
            (_, Some(_)) => Ok(Number(Repr::Infinite { negative, precision })),
            (_, None) => Ok(Number::finite(Float::new(negative, 0u8.into(), 0), precision)),
        }
    }

    /// The remainder, with the sign and precision of `self`. `x % 0` is `x`.
    pub fn modulo(&self, other: &Number) -> Outcome {
        if other.is_zero() {
            return Ok(self.clone());
        }
        let precision = self.precision();
        if let (Repr::Small { value: a, .. }, Repr::Small { value: b, .. }) = (&self.0, &other.0)
            && precision >= 64
        {
            return Ok(Number(Repr::Small { value: a.wrapping_rem(*b), precision }));
        }
        let (Some(a), Some(b)) = (self.float(), other.float()) else {
            return Err(NumberError::InfiniteRemainder);
        };
        let times = a.quotient(&b, precision.max(other.precision())).scaled(0);
        let taken = Float::from_integer(times, 0).round(precision).product(&b, precision);
        Number::checked(a.sum(&taken.negated(), precision), precision)
    }

    pub fn floor(&self) -> Number {
        self.whole(if self.is_negative() { IBig::NEG_ONE } else { IBig::ZERO })
    }

    pub fn ceil(&self) -> Number {
        self.whole(if self.is_negative() { IBig::ZERO } else { IBig::ONE })
    }

    /// Drops the fraction, and adds `step` if there was one.
    fn whole(&self, step: IBig) -> Number {
        let Repr::Big { float, precision } = &self.0 else { return self.clone() };
        let whole = float.scaled(0) + if self.is_integer() { IBig::ZERO } else { step };
        Number::finite(Float::from_integer(whole, 0), *precision)
    }

    fn small_result(&self, other: &Number, f: fn(i64, i64) -> Option<i64>) -> Option<Number> {
        let (Repr::Small { value: a, .. }, Repr::Small { value: b, .. }) = (&self.0, &other.0)
        else {
            return None;
        };
        Number::small(f(*a, *b)?, self.precision().max(other.precision()))
    }
}
