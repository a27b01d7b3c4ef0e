//! A number's decimal digits, as Go's `big.Float` prints them.

use std::fmt;

use dashu_int::UBig;

use super::float::Float;
use super::{Number, Repr};

/// A layout of Go's `fmt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// `%e`: `1.5e+03`. The precision counts digits after the point.
    Exponent,
    /// `%f`: `1500.0`. The precision counts digits after the point.
    Fixed,
    /// `%g`: an exponent only for large and small values. The precision counts significant digits.
    General,
}

/// `0.digits × 10^point`, with no trailing zero.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Decimal {
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    fn exact(mantissa: &UBig, exponent: i64) -> Decimal {
        let by = exponent.unsigned_abs() as usize;
        let whole = if exponent < 0 { mantissa * UBig::from(5u8).pow(by) } else { mantissa << by };
        let digits = whole.to_string().into_bytes();
        let mut decimal = Decimal { point: digits.len() as i64 + exponent.min(0), digits };
        decimal.cut(usize::MAX);
        decimal
    }

    /// The fewest digits that lie within half a unit in the last place of the float.
    pub fn shortest(float: &Float, precision: u32) -> Decimal {
        let mut decimal = Decimal::exact(&float.mantissa, float.exponent);
        if decimal.digits.is_empty() {
            return decimal;
        }
        let shift = precision as usize + 1 - float.bits();
        let (halves, exponent) = (&float.mantissa << shift, float.exponent - shift as i64);
        let lower = Decimal::exact(&(&halves - 1u8), exponent);
        let upper = Decimal::exact(&(halves + 1u8), exponent);
        // A value exactly between two floats reads back as the even one.
        let even = shift > 1;
        for count in 1..=decimal.digits.len() {
            let [low, own, high] = [&lower, &decimal, &upper].map(|d| d.at(count as i64 - 1));
            let may_cut = low != own || even && count == lower.digits.len();
            let may_raise = own != high && (even || own + 1 < high || count < upper.digits.len());
            match (may_cut, may_raise) {
                (true, true) => decimal.round(count as i64),
                (true, false) => decimal.cut(count),
                (false, true) => decimal.raise(count),
                (false, false) => continue,
            }
            break;
        }
        decimal
    }

    fn at(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).map_or(b'0', |d| *d)
    }

    fn count(&self) -> i64 {
        self.digits.len() as i64
    }

    fn cut(&mut self, count: usize) {
        self.digits.truncate(count);
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        if self.digits.is_empty() {
            self.point = 0;
        }
    }

    fn raise(&mut self, count: usize) {
        if count >= self.digits.len() {
            return;
        }
        self.digits.truncate(count);
        while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
        match self.digits.last_mut() {
            Some(digit) => *digit += 1,
            None => (self.digits, self.point) = (vec![b'1'], self.point + 1),
        }
    }

    /// Keeps `count` digits, rounding half to even.
    fn round(&mut self, count: i64) {
        let Ok(kept) = usize::try_from(count) else { return };
        let tie = self.at(count) == b'5' && count + 1 == self.count();
        let up = if tie { self.at(count - 1) % 2 == 1 } else { self.at(count) >= b'5' };
        if up { self.raise(kept) } else { self.cut(kept) }
    }

    fn span(&self, from: i64, to: i64) -> String {
        (from..to).map(|index| char::from(self.at(index))).collect()
    }

    fn fraction(&self, from: i64, places: i64) -> String {
        if places > 0 { format!(".{}", self.span(from, from + places)) } else { String::new() }
    }

    fn fixed(&self, places: Option<i64>) -> String {
        let whole = if self.point > 0 { self.span(0, self.point) } else { "0".into() };
        whole + &self.fraction(self.point, places.unwrap_or(self.count() - self.point))
    }

    fn scientific(&self, places: Option<i64>) -> String {
        let exponent = if self.digits.is_empty() { 0 } else { self.point - 1 };
        let fraction = self.fraction(1, places.unwrap_or(self.count() - 1));
        format!("{}{fraction}e{exponent:+03}", self.span(0, 1))
    }

    fn general(&self, significant: Option<i64>) -> String {
        let exponent = self.point - 1;
        if exponent < -4 || exponent >= significant.unwrap_or(6) {
            self.scientific(None)
        } else {
            self.fixed(None)
        }
    }
}

impl Number {
    /// The text that Go's `big.Float.Text` gives. With no precision, it has the fewest digits that
    /// identify the number. The caller bounds the precision, since that many digits are written.
    pub fn format(&self, notation: Notation, precision: Option<usize>) -> String {
        let Some(float) = self.float() else {
            return if self.is_negative() { "-Inf" } else { "+Inf" }.into();
        };
        let least = i64::from(notation == Notation::General);
        let precision = precision.map(|digits| (digits as i64).max(least));
        let decimal = match precision {
            None => Decimal::shortest(&float, self.precision()),
            Some(digits) => {
                let mut decimal = Decimal::exact(&float.mantissa, float.exponent);
                decimal.round(match notation {
                    Notation::Exponent => digits + 1,
                    Notation::Fixed => digits + decimal.point,
                    Notation::General => digits,
                });
                decimal
            }
        };
        let text = match notation {
            Notation::Exponent => decimal.scientific(precision),
            Notation::Fixed => decimal.fixed(precision),
            Notation::General => decimal.general(precision),
        };
        if float.negative { format!("-{text}") } else { text }
    }
}

/// The shortest decimal form with no exponent, as `tostring` gives it.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Repr::Small { value, .. } => value.fmt(f),
            _ => f.pad(&self.format(Notation::Fixed, None)),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
