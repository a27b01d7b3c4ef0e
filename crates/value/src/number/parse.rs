//! Decimal text to a number, rounding at the same steps as Go's `big.ParseFloat`.

use std::str::FromStr;

use dashu_int::UBig;

use super::float::Float;
use super::{FULL_PRECISION, Number, NumberError, Repr};

/// Bounds the work of parsing; the range of the result is checked afterwards.
const MAX_DIGITS: usize = 50_000;

impl Number {
    /// Reads `[+-]digits[.digits][e[+-]digits]` or `[+-]Inf`, at 512 bits.
    pub fn parse(text: &str) -> Result<Number, NumberError> {
        if let Ok(value) = text.parse::<i64>()
            && (value != 0 || !text.starts_with('-'))
        {
            return Ok(Number(Repr::Small { value, precision: FULL_PRECISION }));
        }
        let negative = text.starts_with('-');
        let text = text.strip_prefix(['+', '-']).unwrap_or(text);
        if matches!(text, "Inf" | "inf") {
            return Ok(Number(Repr::Infinite { negative, precision: FULL_PRECISION }));
        }
        let (digits, exponent) = text.split_once(['e', 'E', 'p', 'P']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(NumberError::Syntax);
        }
        let exponent: i64 = exponent.parse().map_err(|_| NumberError::Syntax)?;
        if digits.len() > MAX_DIGITS {
            return Err(NumberError::OutOfRange);
        }
        let mantissa: UBig = digits.parse().map_err(|_| NumberError::Syntax)?;
        let exponent = if mantissa.is_zero() { 0 } else { exponent };
        if exponent.unsigned_abs() > 2 * MAX_DIGITS as u64 {
            return Err(NumberError::OutOfRange);
        }
        let twos = exponent - fraction.len() as i64;
        let fives = if text.contains(['p', 'P']) { twos - exponent } else { twos };
        let (unscaled, scale) = (Float::new(negative, mantissa, twos), power_of_five(fives));
        let float = if fives < 0 {
            unscaled.quotient(&scale, FULL_PRECISION)
        } else {
            unscaled.product(&scale, FULL_PRECISION)
        };
        Number::checked(float, FULL_PRECISION)
    }
}

/// `5^|power|`, with the guard bits that Go keeps.
fn power_of_five(power: i64) -> Float {
    let exact = power.unsigned_abs().min(27);
    let mut result = Float::new(false, 5u64.pow(exact as u32).into(), 0);
    let mut square = Float::new(false, 5u8.into(), 0);
    let mut rest = power.unsigned_abs() - exact;
    while rest > 0 {
        if rest & 1 == 1 {
            result = result.product(&square, FULL_PRECISION + 64);
        }
        square = square.product(&square, FULL_PRECISION + 128);
        rest >>= 1;
    }
    result
}

impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Number, NumberError> {
        Number::parse(text)
    }
}
