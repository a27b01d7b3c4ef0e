//! Constant results were recorded from Terraform 1.15.5.

use crate::Clock;
use crate::testing::{TestScope, plan_time};

#[test]
fn formats_dates() {
    TestScope::new().check(&[
        (
            r#"formatdate("EEE, D MMM YY H:m:s aa ZZZ", "0001-01-01T00:05:09-00:30")"#,
            r#""Mon, 1 Jan 01 12:5:9 am -0030""#,
        ),
        (
            r#"formatdate("YYYY MM DD hh HH AA Z ZZZ ZZZZZ", "2024-02-29T13:00:00-00:00")"#,
            r#""2024 02 29 13 01 PM Z UTC +00:00""#,
        ),
        (r#"formatdate("h 'o''clock' '' 'a''", "2024-02-29T13:00:00Z")"#, r#""13 o'clock ' a'""#),
    ]);
    TestScope::new().check_errors(&[
        (r#"formatdate("YYY", "2024-01-01T00:00:00Z")"#, "offset 0"),
        (r#"formatdate("M'", "2024-01-01T00:00:00Z")"#, "not closed"),
        (r#"formatdate("M", "2023-02-29T00:00:00Z")"#, "RFC 3339"),
        (r#"formatdate("M", "2024-01-01T23:59:60Z")"#, "RFC 3339"),
    ]);
}

#[test]
fn adds_durations() {
    TestScope::new().check(&[
        (
            r#"timeadd("2024-02-28T23:00:00.9+02:00", "1h.5m100ms")"#,
            r#""2024-02-29T00:00:31+02:00""#,
        ),
        (
            r#"timeadd("2024-01-01T00:00:00Z", "0.3333333333333333333333h")"#,
            r#""2024-01-01T00:20:00Z""#,
        ),
        (r#"timeadd("9999-12-31T23:00:00Z", "2h")"#, r#""10000-01-01T01:00:00Z""#),
        (r#"timeadd("0000-01-01T00:00:00Z", "-1ns")"#, r#""-0001-12-31T23:59:59Z""#),
    ]);
    TestScope::new().check_errors(&[
        (r#"timeadd("2024-01-01T00:00:00Z", "1d")"#, "duration"),
        (r#"timeadd("2024-01-01T00:00:00Z", "")"#, "duration"),
        (r#"timeadd("2024-01-01T00:00:00Z", "2562048h")"#, "292 years"),
        (r#"timeadd("2024-01-01T1:00:00Z", "1h")"#, "RFC 3339"),
    ]);
}

#[test]
fn compares_looser_timestamps() {
    TestScope::new().check(&[
        (r#"timecmp("2024-01-01T01:00:00+01:00", "2024-01-01T00:00:00Z")"#, "0"),
        (r#"timecmp("2024-01-01T1:00:00,5Z", "2024-01-01T01:00:00Z")"#, "1"),
        (r#"timecmp("2024-01-01T00:00:00+24:00", "2024-01-01T00:00:00Z")"#, "-1"),
    ]);
}

#[test]
fn the_present_depends_on_the_phase() {
    let mut scope = TestScope::new();
    scope.check(&[("plantimestamp()", r#""2001-09-09T01:46:40Z""#)]);
    assert!(!scope.value("timestamp()").is_known());
    scope.clock = Clock::Apply(plan_time());
    scope.check(&[
        (r#"replace(timestamp(), "/[0-9]/", "0")"#, r#""0000-00-00T00:00:00Z""#),
        ("timecmp(timestamp(), plantimestamp())", "1"),
    ]);
    scope.clock = Clock::Validate;
    assert!(!scope.value("plantimestamp()").is_known());
}
