//! Dates, times and durations.

mod date_format;
pub(super) mod moment;

use std::time::SystemTime;

use terrane_value::{Type, Value};

use super::{Args, Function, FunctionError, NUMBER, Outcome, STRING, string};
use moment::{LOOSE_RFC_3339, Layout, Moment, RFC_3339, parse_duration};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("formatdate", &[string("format"), string("time")], STRING, format_date),
    Function::new("plantimestamp", &[], STRING, |args| {
        args.scope.clock().plan_time().map_or(Ok(Value::unknown(Type::String)), timestamp)
    })
    .may_be_null(),
    Function::new("timeadd", &[string("timestamp"), string("duration")], STRING, add).may_be_null(),
    Function::new("timecmp", &[string("timestamp_a"), string("timestamp_b")], NUMBER, compare),
    Function::new("timestamp", &[], STRING, |_| timestamp(SystemTime::now())).impure(),
];

fn timestamp(time: SystemTime) -> Outcome {
    let time = jiff::Timestamp::try_from(time);
    let time = time.map_err(|_| FunctionError::new("the system's clock is out of range"))?;
    Ok(format!("{time:.0}").into())
}

fn moment(args: &Args, index: usize, layout: &Layout) -> Result<Moment, FunctionError> {
    let message = "it must be a valid time in RFC 3339, such as \"2006-01-02T15:04:05Z\"";
    Moment::parse(args.string(index)?, layout).ok_or(FunctionError::argument(index, message))
}

fn format_date(args: &Args) -> Outcome {
    let text = date_format::render(args.string(0)?, moment(args, 1, &RFC_3339)?);
    text.map(Value::from).map_err(|message| FunctionError::argument(0, message))
}

fn add(args: &Args) -> Outcome {
    let start = moment(args, 0, &RFC_3339)?;
    let message = "it must be a duration such as \"-1h30m\", in ns, us, ms, s, m and h, \
                   of at most 292 years";
    let nanoseconds = parse_duration(args.string(1)?).ok_or(FunctionError::argument(1, message))?;
    Ok(start.text_after(nanoseconds).into())
}

fn compare(args: &Args) -> Outcome {
    let order = moment(args, 0, &LOOSE_RFC_3339)?.compare(moment(args, 1, &LOOSE_RFC_3339)?);
    Ok((order as i64).into())
}

#[cfg(test)]
mod tests;
