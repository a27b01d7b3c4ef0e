//! Binary floating point at any precision, rounding to nearest even as Go's `big.Float` does.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// `mantissa × 2^exponent`. The mantissa is odd, or both are zero, so each value has one form.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Float {
    pub negative: bool,
    pub mantissa: UBig,
    pub exponent: i64,
}

impl Float {
    pub fn new(negative: bool, mantissa: UBig, exponent: i64) -> Float {
        match mantissa.trailing_zeros() {
            Some(zeros) => {
                Float { negative, mantissa: mantissa >> zeros, exponent: exponent + zeros as i64 }
            }
            None => Float { negative, mantissa, exponent: 0 },
        }
    }

    pub fn from_integer(value: IBig, exponent: i64) -> Float {
        Float::new(value < IBig::ZERO, value.unsigned_abs(), exponent)
    }

    pub fn bits(&self) -> usize {
        self.mantissa.bit_len()
    }

    /// The value lies below 2 to this power, and at or above half of that.
    pub fn magnitude(&self) -> i64 {
        self.bits() as i64 + self.exponent
    }

    pub fn round(self, precision: u32) -> Float {
        let excess = self.bits().saturating_sub(precision as usize);
        if excess == 0 {
            return self;
        }
        // The lowest bit is set, so a tie is possible only when that bit alone is dropped.
        let up = self.mantissa.bit(excess - 1) && (excess > 1 || self.mantissa.bit(excess));
        let kept = (self.mantissa >> excess) + u8::from(up);
        Float::new(self.negative, kept, self.exponent + excess as i64)
    }

    /// The value in units of `2^exponent`, cut toward zero.
    pub fn scaled(&self, exponent: i64) -> IBig {
        let shift = self.exponent - exponent;
        let by = shift.unsigned_abs() as usize;
        let size = IBig::from(if shift < 0 { &self.mantissa >> by } else { &self.mantissa << by });
        if self.negative { -size } else { size }
    }

    pub fn compare(&self, other: &Float) -> Ordering {
        let unit = self.exponent.min(other.exponent);
        self.scaled(unit).cmp(&other.scaled(unit))
    }

    pub fn negated(self) -> Float {
        Float { negative: !self.negative, ..self }
    }

    pub fn sum(&self, other: &Float, precision: u32) -> Float {
        let unit = self.exponent.min(other.exponent);
        let mut sum = Float::from_integer(self.scaled(unit) + other.scaled(unit), unit);
        sum.negative |= self.negative && other.negative;
        sum.round(precision)
    }

    pub fn product(&self, other: &Float, precision: u32) -> Float {
        let mantissa = &self.mantissa * &other.mantissa;
        Float::new(self.negative != other.negative, mantissa, self.exponent + other.exponent)
            .round(precision)
    }

    /// The divisor must not be zero.
    pub fn quotient(&self, divisor: &Float, precision: u32) -> Float {
        let shift = (precision as usize + 2 + divisor.bits()).saturating_sub(self.bits());
        let (whole, rest) = (&self.mantissa << shift).div_rem(&divisor.mantissa);
        // One more bit records a remainder, so that an inexact result never looks like a tie.
        let mantissa = (whole << 1) + u8::from(!rest.is_zero());
        let exponent = self.exponent - divisor.exponent - shift as i64 - 1;
        Float::new(self.negative != divisor.negative, mantissa, exponent).round(precision)
    }
}
