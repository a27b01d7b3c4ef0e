//! Constant results were recorded from Terraform 1.15.5.

use crate::testing::TestScope;

#[test]
fn formats_numbers_as_go_does() {
    TestScope::new().check(&[
        (
            r#"format("%v %v %v %#v", 123456789, 0.00001, 1 / 0, 1e21)"#,
            r#""1.23456789e+08 1e-05 +Inf 1000000000000000000000""#,
        ),
        (
            r#"format("%#x %#o %#b %X %#08x", 255, 8, 5, -255, 255)"#,
            r#""0xff 010 0b101 -FF 0x0000ff""#,
        ),
        (
            r#"format("%.3d|%08.3d|%-05d|%+05d|% d|%5.0d|", 5, 5, 5, 5, 5, 0)"#,
            r#""005|     005|5    |+0005| 5||""#,
        ),
        (
            r#"format("%.f|%010f|%-07.1f|%E|%.3g|%G", 2.5, -1.5, 1.5, 1234.5, 1234.5, 1e-10)"#,
            r#""2|-01.500000|00001.5|1.234500E+03|1.23e+03|1E-10""#,
        ),
        (r#"format("%06f|% f", 1 / 0, 1 / 0)"#, r#""  +Inf| Inf""#),
        (
            r#"format("%d %.20f", "99999999999999999999", 1 / 3)"#,
            r#""99999999999999999999 0.33333333333333333333""#,
        ),
    ]);
}

#[test]
fn formats_other_values() {
    TestScope::new().check(&[
        (r#"format("%-05s|%3s|%.2s|%.0s", "a", "👍🏽", "é👍🏽x", "abc")"#, r#""a0000|  👍🏽|é👍🏽|abc""#),
        (
            r#"format("%q %#v %v %v %5t", "<\n", "a", { a = [1] }, null, "true")"#,
            r#""\"\\u003c\\n\" \"a\" {\"a\":[1]} null true""#,
        ),
        (r#"format("%[2]s %s %[1]s 100%%", "a", "b", "c")"#, r#""b c a 100%""#),
        (
            r#"formatlist("%s=%v", toset(["b", "a"]), { k = 1 })"#,
            r#"tolist(["a={\"k\":1}", "b={\"k\":1}"])"#,
        ),
        (r#"formatlist("a")"#, r#"tolist(["a"])"#),
        (r#"length(formatlist("%s%s", [], "a"))"#, "0"),
    ]);
    TestScope::new().check_errors(&[
        (r#"format("%d", 1.5)"#, "whole number"),
        (r#"format("%s", null)"#, "given null"),
        (r#"format("%s", [])"#, "given tuple"),
        (r#"format("%s%s", "a")"#, "needs value 2"),
        (r#"format("%s", "a", "b")"#, "no verb for it"),
        (r#"format("%[0]s", "a")"#, "from 1 up"),
        (r#"format("%[1]5s", "a")"#, "must end in"),
        (r#"format("50%")"#, "must end in"),
        (r#"formatlist("%s%s", [1], [1, 2])"#, "its length is 2"),
    ]);
}

#[test]
fn unknown_values_leave_the_rest_known() {
    TestScope::new().check(&[
        (r#"startswith(format("v-%s", u.d), "v")"#, "true"),
        (r#"formatlist("%s!", ["a", u.s])[0]"#, r#""a!""#),
        (r#"formatlist("%s", u.l) == null"#, "false"),
    ]);
    TestScope::new().check_errors(&[(r#"formatlist("%s%s", u.t, [1])"#, "its length is 1")]);
}

#[test]
fn refuses_huge_widths() {
    TestScope::new().check_errors(&[
        (r#"format("%99999999999999999999999s", "a")"#, "limit of 1000000"),
        (r#"format("%.1000001f", 1)"#, "limit of 1000000"),
    ]);
}
