//! Constant results were recorded from Terraform 1.15.5.

use crate::testing::TestScope;

#[test]
fn classes_and_boundaries_are_ascii() {
    TestScope::new().check(&[
        (r#"regexall("\\w+", "aé_1")"#, r#"tolist(["a", "_1"])"#),
        (r#"regexall("\\d", "1٣")"#, r#"tolist(["1"])"#),
        (r#"regexall("[^\\S]", "\u000b\u00a0 ")"#, r#"tolist([" "])"#),
        (r#"replace("éa b", "/\\b/", "|")"#, r#""é|a| |b|""#),
        (r#"regexall("\\p{Greek}|\\P{^Lu}", "aαB")"#, r#"tolist(["α", "B"])"#),
        (r#"regexall("[[:^alpha:]x]", "ax1")"#, r#"tolist(["x", "1"])"#),
    ]);
}

#[test]
fn reads_what_only_go_reads() {
    TestScope::new().check(&[
        (r#"regex("\\Qa.*\\E+", "a.**")"#, r#""a.**""#),
        (r#"regex("a{,2}b{", "a{,2}b{")"#, r#""a{,2}b{""#),
        (r#"regex("\\101\\x42\\x{43}\\<\\_", "ABC<_")"#, r#""ABC<_""#),
        (r#"regexall("[a&&b~~[]", "a&~[c")"#, r#"tolist(["a", "&", "~", "["])"#),
        (r#"regexall("[]\\d-z]", "]-y1")"#, r#"tolist(["]", "-", "1"])"#),
        (r#"regex("(?i)a(?-i:b)c", "ABC AbC")"#, r#""AbC""#),
        (r#"regex("(?U)a+?b+", "aabb")"#, r#""aab""#),
        (r#"regex("(?ms)^b.c$", "a\nb\nc\n")"#, r#""b\nc""#),
    ]);
}

#[test]
fn groups_shape_the_result() {
    TestScope::new().check(&[
        (r#"regex("(a)(b*)", "a")"#, r#"["a", ""]"#),
        (r#"regex("(?P<1st>a)(?<rest>.*)", "abc")"#, r#"{ "1st" = "a", rest = "bc" }"#),
        (r#"regex("(a)|(b)", "a")[1] == null"#, "true"),
        (r#"length(regexall("a*", "baab"))"#, "3"),
        (r#"replace("ab", "/(?P<x>a)|(?P<x>b)/", "[$x]")"#, r#""[a][b]""#),
        (r#"replace("ab", "/(a)/", "$01|$1x|$${1}x|$$|$|$${|$é")"#, r#""||ax|$|$|$${|b""#),
    ]);
    TestScope::new().check_errors(&[
        (r#"regex("a", "b")"#, "does not match"),
        (r#"regex("(a)(?P<b>b)", "ab")"#, "all of its groups or none"),
        (r#"regex("a**", "a")"#, "follows another"),
        (r#"regex("(*)", "a")"#, "nothing to repeat"),
        (r#"regex("(a{100}){11}", "a")"#, "more than 1000 times"),
        (r#"regex("a{2,1}", "a")"#, "below its minimum"),
        (r#"regex("(a)\\1", "aa")"#, "back-references"),
        (r#"regex("(?=a)", "a")"#, "look-around"),
        (r#"regex("(?x)a", "a")"#, "flags"),
        (r#"regex("[b-a]", "a")"#, "backwards"),
        (r#"regex("[]", "a")"#, "not closed"),
        (r#"regex("\\p{Alphabetic}", "a")"#, "unknown Unicode"),
        (r#"replace("a", "/(/", "")"#, "not closed"),
    ]);
}

#[test]
fn a_known_pattern_gives_the_type_of_an_unknown_result() {
    for (source, ty) in [
        (r#"regex("a", u.s)"#, "string"),
        (r#"regexall("(?P<k>a)", u.s)"#, "list(object({k=string}))"),
        (r#"regexall(u.s, "a")"#, "list(any)"),
    ] {
        assert_eq!(TestScope::new().value(source).ty().to_string(), ty, "{source}");
    }
    TestScope::new().check_errors(&[(r#"regex("(", u.s)"#, "not closed")]);
}

#[test]
fn refuses_deep_nesting() {
    let pattern = format!("{}a{}", "(".repeat(5000), ")".repeat(5000));
    TestScope::new().check_errors(&[(&format!(r#"regex("{pattern}", "a")"#), "250 nested levels")]);
}
