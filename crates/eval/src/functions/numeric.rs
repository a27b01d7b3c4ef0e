//! Functions on numbers.

use std::cmp::Ordering;

use terrane_value::{BigInt, Number, NumberError, Type, Value};

use super::{Args, Function, FunctionError, NUMBER, Outcome, Shape, any, number};

const MAX_RANGE: usize = 1024;

/// More than any number in the supported range has, in any base.
const MAX_DIGITS: usize = 40_000;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("abs", &[number("num").allow_marked()], NUMBER, |args| {
        Ok(Value::from(args.number(0)?.abs()).with_marks(args.marks()))
    }),
    Function::new("ceil", &[number("num")], NUMBER, |args| Ok(args.number(0)?.ceil().into())),
    Function::new("floor", &[number("num")], NUMBER, |args| Ok(args.number(0)?.floor().into())),
    Function::new("log", &[number("num"), number("base")], NUMBER, log),
    Function::new("max", &[], NUMBER, |args| extreme(args, Ordering::Greater))
        .variadic(number("numbers")),
    Function::new("min", &[], NUMBER, |args| extreme(args, Ordering::Less))
        .variadic(number("numbers")),
    Function::new("parseint", &[any("number"), number("base")], NUMBER, parse_int).typed_by(
        |args| match args[0].ty() {
            Type::String => Ok(Type::Number),
            _ => Err(args.wrong_type(0, "a string")),
        },
    ),
    Function::new("pow", &[number("num"), number("power")], NUMBER, |args| {
        Ok(Number::from_f64(power(float(args, 0)?, float(args, 1)?))?.into())
    }),
    Function::new("range", &[], Shape::List(&NUMBER), range).variadic(number("params")),
    Function::new("signum", &[number("num")], NUMBER, |args| {
        let whole = args.number(0)?.to_i64();
        Ok(whole.ok_or(FunctionError::new("it takes a whole number of 64 bits"))?.signum().into())
    }),
    Function::new("sum", &[any("list")], NUMBER, sum),
];

fn float(args: &Args, index: usize) -> Result<f64, FunctionError> {
    let number = args.number(index)?;
    match number.to_f64() {
        float if float.is_infinite() && !number.is_infinite() => {
            Err(FunctionError::new("an argument is too large for a 64-bit float"))
        }
        float => Ok(float),
    }
}

/// `libm` has the same algorithm as Go, and so the same last digit.
fn log(args: &Args) -> Outcome {
    Ok(Number::from_f64(libm::log(float(args, 0)?) / libm::log(float(args, 1)?))?.into())
}

/// Go raises to the whole part of the exponent by squaring, and its rounding shows in the result.
fn power(base: f64, exponent: f64) -> f64 {
    let size = exponent.abs();
    let whole = if size.fract() > 0.5 { size.ceil() } else { size.floor() };
    let mut result = match size - whole {
        0.0 => 1.0,
        _ if size == 0.5 => base.sqrt(),
        fraction => exp(fraction * libm::log(base)),
    };
    let (mut square, mut bits) = (base, whole as u64);
    while bits != 0 {
        result *= if bits & 1 == 1 { square } else { 1.0 };
        (square, bits) = (square * square, bits >> 1);
    }
    match result {
        _ if !result.is_normal() || size >= 2f64.powi(63) => base.powf(exponent),
        _ if exponent < 0.0 => result.recip(),
        _ => result,
    }
}

/// As Go computes it on x86-64: a Taylor series for a sixteenth of the reduced argument, then four
/// squarings.
fn exp(x: f64) -> f64 {
    const LN_2_HIGH: f64 = 0.693_147_180_559_663;
    const LN_2_LOW: f64 = 2.823_529_056_303_157_7e-13;
    let twos = (x * std::f64::consts::LOG2_E).round_ties_even();
    let small = twos.mul_add(-LN_2_LOW, twos.mul_add(-LN_2_HIGH, x)) / 16.0;
    let factorials = [40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0];
    let series = factorials.into_iter().fold(0.0, |sum, n: f64| small.mul_add(sum, n.recip()));
    let less_one = (0..3).fold(small * series, |y, _| y * (y + 2.0));
    libm::ldexp(less_one.mul_add(less_one + 2.0, 1.0), twos as i32)
}

fn extreme(args: &Args, wanted: Ordering) -> Outcome {
    let numbers = args.iter().filter_map(Value::as_number);
    let best = numbers.reduce(|best, next| if next.compare(best) == wanted { next } else { best });
    Ok(best.ok_or(FunctionError::new("it needs at least one number"))?.clone().into())
}

fn parse_int(args: &Args) -> Outcome {
    let (text, base) = (args.string(0)?, args.integer(1)?);
    if !(2..=62).contains(&base) {
        return Err(FunctionError::argument(1, "the base must be from 2 to 62"));
    }
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if digits.trim_start_matches('0').len() > MAX_DIGITS {
        return Err(FunctionError::from(NumberError::OutOfRange).blame(0));
    }
    let add_digit = |total: BigInt, c: char| {
        // Past base 36, the capitals follow the small letters.
        let capital = base > 36 && c.is_ascii_uppercase();
        let digit = i64::from(c.to_digit(36)?) + if capital { 26 } else { 0 };
        (digit < base).then(|| total * base + digit)
    };
    let size = digits.chars().try_fold(BigInt::ZERO, add_digit).filter(|_| !digits.is_empty());
    let size = size.ok_or_else(|| {
        FunctionError::argument(0, format!("{text:?} is not an integer in base {base}"))
    })?;
    Ok(Number::from_big_int(if text.starts_with('-') { -size } else { size })?.into())
}

fn range(args: &Args) -> Outcome {
    let (mut next, end) = match args.len() {
        1 => (Number::ZERO, args.number(0)?),
        2 | 3 => (args.number(0)?.clone(), args.number(1)?),
        _ => return Err(FunctionError::new("it takes one, two or three arguments")),
    };
    let step = match args.len() {
        3 => args.number(2)?.clone(),
        _ => Number::from(if end.compare(&next).is_lt() { -1 } else { 1 }),
    };
    let ahead = if step.is_negative() { Ordering::Greater } else { Ordering::Less };
    if next.compare(end) == ahead.reverse() {
        return Err(FunctionError::argument(1, "the step leads away from the end"));
    }
    let mut numbers = Vec::new();
    while next.compare(end) == ahead && next != *end {
        if numbers.len() == MAX_RANGE {
            return Err(FunctionError::new("the result would have more than 1024 numbers"));
        }
        numbers.push(next.clone().into());
        next = next.add(&step)?;
    }
    Ok(Value::list(Type::Number, numbers))
}

fn sum(args: &Args) -> Outcome {
    let elements = args.elements(0)?;
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(Type::Number));
    }
    let mut numbers = elements.iter().map(|element| {
        let number = terrane_value::convert(element, &Type::Number).ok();
        (number.and_then(|number| number.as_number().cloned()))
            .ok_or(FunctionError::argument(0, "every element must be a number"))
    });
    let first = numbers.next().ok_or(FunctionError::argument(0, "an empty list has no sum"))??;
    let add = |total: Number, next: Result<Number, FunctionError>| Ok(total.add(&next?)?);
    numbers.try_fold(first, add).map(Value::from)
}
