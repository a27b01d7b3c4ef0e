//! Constant results were recorded from Terraform 1.15.5.

use crate::testing::TestScope;

#[test]
fn case_maps_one_character_to_one() {
    TestScope::new().check(&[
        (r#"upper("straße ǆ ᾳ ᾀ ﬁ")"#, r#""STRAßE Ǆ ᾼ ᾈ ﬁ""#),
        (r#"lower("İ ΑΣ ẞ")"#, r#""i ασ ß""#),
        (r#"title("ǆa ßa o'neil a_b a-b é«a 1a აბ")"#, r#""ǅa ßa O'Neil A_b A-B É«a 1a აბ""#),
    ]);
}

#[test]
fn counts_in_graphemes_and_splits_in_code_points() {
    TestScope::new().check(&[
        (r#"strrev("a👍🏽b")"#, r#""b👍🏽a""#),
        (r#"substr("a👍🏽bc", 1, 2)"#, r#""👍🏽b""#),
        (r#"substr("abc", -2, 0)"#, r#""bc""#),
        (r#"substr("abc", -9, 2)"#, r#""ab""#),
        (r#"substr("abc", 1, 0)"#, r#""""#),
        (r#"substr("abc", 9, -1)"#, r#""""#),
        (r#"split("", "aé")"#, r#"tolist(["a", "é"])"#),
        (r#"split(",", "")"#, r#"tolist([""])"#),
        (r#"length(split("", ""))"#, "0"),
    ]);
}

#[test]
fn trims_joins_and_replaces() {
    TestScope::new().check(&[
        (r#"chomp("a\n \r\n\r")"#, r#""a\n ""#),
        (r#"trim("-a-b_-", "_-")"#, r#""a-b""#),
        (r#"trimspace("\u0085 a\u200b\t")"#, r#""a\u200b""#),
        (
            r#"[trimprefix("aab", "a"), trimsuffix("abb", "b"), trimprefix("a", "b")]"#,
            r#"["ab", "ab", "a"]"#,
        ),
        (
            r#"[startswith("ab", "a"), endswith("ab", "a"), strcontains("ab", "")]"#,
            "[true, false, true]",
        ),
        (r#"indent(2, "a\n\nb\n")"#, r#""a\n  \n  b\n  ""#),
        (r#"join("-", ["a"], [], [1, true])"#, r#""a-1-true""#),
        (r#"replace("aé", "", "-")"#, r#""-a-é-""#),
        (r#"replace("a/b", "/", "$0")"#, r#""a$0b""#),
    ]);
    TestScope::new().check_errors(&[
        (r#"indent(-1, "a")"#, "must not be negative"),
        (r#"join(",")"#, "at least one list"),
        (r#"join(",", ["a", null])"#, "element 1 is null"),
        (r#"substr("a", 0.5, 1)"#, "whole number"),
    ]);
}

#[test]
fn unknown_strings() {
    TestScope::new().check(&[
        (r#"startswith("arn:aws:${u.s}", "arn:")"#, "true"),
        (r#"startswith("arn:aws:${u.s}", "urn:")"#, "false"),
        (r#"startswith(u.s, "")"#, "true"),
        (r#"join(",", [u.s]) == null"#, "false"),
    ]);
    assert!(!TestScope::new().value(r#"startswith("a:${u.s}", "a:b")"#).is_known());
}

#[test]
fn refuses_huge_results() {
    TestScope::new().with("long", r#"format("%100000s", "")"#).check_errors(&[
        (r#"indent(1e12, "a")"#, "256 MiB"),
        (r#"indent(100000, replace(long, " ", "\n"))"#, "256 MiB"),
        (r#"replace(long, "", long)"#, "256 MiB"),
        (r#"join(long, split("", substr(long, 0, 3000)))"#, "256 MiB"),
    ]);
}
