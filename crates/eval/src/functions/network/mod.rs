//! Arithmetic on address prefixes.

mod prefix;

use terrane_value::{BigInt, Type, Value};

use super::{Args, Function, FunctionError, Outcome, STRING, STRINGS, number, string};
use prefix::{Prefix, ones};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("cidrhost", &[string("prefix"), number("hostnum")], STRING, host),
    Function::new("cidrnetmask", &[string("prefix")], STRING, netmask),
    Function::new(
        "cidrsubnet",
        &[string("prefix"), number("newbits"), number("netnum")],
        STRING,
        subnet,
    ),
    Function::new("cidrsubnets", &[string("prefix")], STRINGS, subnets).variadic(number("newbits")),
];

fn prefix(args: &Args) -> Result<Prefix, FunctionError> {
    let message = "it must be an address prefix such as \"10.0.0.0/16\" or \"fd00::/48\"";
    Prefix::parse(args.string(0)?).ok_or(FunctionError::argument(0, message))
}

fn whole_number(args: &Args, index: usize) -> Result<BigInt, FunctionError> {
    args.number(index)?.to_big_int().ok_or(FunctionError::argument(index, "it must be whole"))
}

/// The length of `parent` with the new bits of an argument.
fn extended_length(parent: Prefix, args: &Args, index: usize) -> Result<u32, FunctionError> {
    let length = args.integer(index)?.saturating_add(parent.length.into());
    u32::try_from(length).ok().filter(|&length| length <= parent.bits).ok_or_else(|| {
        let message =
            format!("it makes a prefix of {length} bits, in an address of {}", parent.bits);
        FunctionError::argument(index, message)
    })
}

/// A negative number counts back from the end.
fn host(args: &Args) -> Outcome {
    let (prefix, number) = (prefix(args)?, whole_number(args, 1)?);
    let offset =
        if number < BigInt::ZERO { &number + prefix.host_mask() + 1 } else { number.clone() };
    match u128::try_from(offset) {
        Ok(offset) if offset <= prefix.host_mask() => {
            Ok(prefix.address_text(prefix.first | offset).into())
        }
        _ => Err(FunctionError::argument(1, format!("{prefix} has no host numbered {number}"))),
    }
}

fn netmask(args: &Args) -> Outcome {
    let prefix = prefix(args)?;
    if prefix.bits != 32 {
        return Err(FunctionError::argument(0, "only an IPv4 prefix has a netmask"));
    }
    Ok(prefix.address_text(!prefix.host_mask()).into())
}

/// Terraform lets both numbers be negative, and the prefix then lies outside its parent. Existing
/// state may hold such a result, so it is the same here.
fn subnet(args: &Args) -> Outcome {
    let (parent, number) = (prefix(args)?, whole_number(args, 2)?);
    let length = extended_length(parent, args, 1)?;
    let largest = ones(length.checked_sub(parent.length).unwrap_or(length));
    let is_negative = number < BigInt::ZERO;
    let magnitude = u128::try_from(if is_negative { -&number } else { number.clone() });
    let Some(magnitude) = magnitude.ok().filter(|&magnitude| magnitude <= largest) else {
        let message = format!("{parent} has no subnet of {length} bits numbered {number}");
        return Err(FunctionError::argument(2, message));
    };
    let signed = |bits: u128| if is_negative { bits.wrapping_neg() } else { bits };
    let first = signed(parent.first | signed(magnitude.unbounded_shl(parent.bits - length)));
    Ok(Prefix { first, length, ..parent }.to_string().into())
}

/// Lays the subnets out in order, each on the next boundary of its own size.
fn subnets(args: &Args) -> Outcome {
    let parent = prefix(args)?;
    let mut results = Vec::new();
    // Terraform starts from the address before the prefix, and fails when there is none.
    let mut last_taken = parent.first.checked_sub(1);
    for index in 1..args.len() {
        if !(1..=32).contains(&args.integer(index)?) {
            return Err(FunctionError::argument(index, "it must be from 1 to 32"));
        }
        let length = extended_length(parent, args, index)?;
        let first = last_taken.and_then(|last| (last | ones(parent.bits - length)).checked_add(1));
        let Some(first) = first.filter(|&first| first <= parent.last()) else {
            let message = format!("{parent} has no room left for a subnet of {length} bits");
            return Err(FunctionError::argument(index, message));
        };
        let subnet = Prefix { first, length, ..parent };
        last_taken = Some(subnet.last());
        results.push(subnet.to_string().into());
    }
    Ok(Value::list(Type::String, results))
}

#[cfg(test)]
mod tests;
