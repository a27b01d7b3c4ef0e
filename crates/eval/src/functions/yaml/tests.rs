//! Constant results were recorded from Terraform 1.15.5.

use crate::testing::TestScope;

#[test]
fn lays_out_collections() {
    TestScope::new().check(&[
        (
            "yamlencode({ a = [[1, []], { b = {}, c = [null] }] })",
            r#""\"a\":\n- - 1\n  - []\n- \"b\": {}\n  \"c\":\n  - null\n""#,
        ),
        (r#"yamlencode({ "a\nb" = [true] })"#, r#""? |-\n  a\n  b\n: - true\n""#),
        ("yamlencode(1.5)", r#""1.5\n...\n""#),
    ]);
}

#[test]
fn chooses_a_style_for_each_string() {
    TestScope::new().check(&[
        (
            r#"yamlencode(["a\n", "a\n\n", " a\nb"])"#,
            r#""- |\n  a\n- |+\n  a\n\n- |2-\n   a\n  b\n""#,
        ),
        (
            r#"yamlencode(["a \nb", "a\tb\n", "😀\n"])"#,
            r#""- \"a \\nb\"\n- \"a\\tb\\n\"\n- \"\\U0001F600\\n\"\n""#,
        ),
        (r#"yamlencode("\ufeffa b")"#, r#""\"\\uFEFF\\x61\\x20\\x62\"\n""#),
        (
            r#"substr(yamlencode({ k = format("%-82s%s", "a", "b c  d") }), 85, -1)"#,
            r#""   b\n  c  d\"\n""#,
        ),
    ]);
}

#[test]
fn resolves_scalars() {
    TestScope::new().check(&[
        (
            r#"yamldecode("[yes, Off, 010, 0x1F, -0x1, 0o17, 1_000, 1., inf, 'no']")"#,
            r#"[true, false, 10, 31, "-0x1", 15, "1_000", 1, "inf", "no"]"#,
        ),
        (
            r#"yamldecode("[2001-1-2, 2001-02-30, 2001-01-02t3:4:5.5+01:00]")"#,
            r#"["2001-01-02T00:00:00Z", "2001-02-30", "2001-01-02T03:04:05+01:00"]"#,
        ),
        (
            r#"yamldecode("[!!str 1, !!int 1_0, !!int '1', !!bool 1, !!binary YQ==]")"#,
            r#"["1", 10, "1", 1, "YQ=="]"#,
        ),
        (r#"yamldecode("a: |-\n  010\nb: >-\n  yes\n")"#, r#"{ a = "10", b = "true" }"#),
        (r#"yamldecode("{1.0: a, y: b}")"#, r#"{ "1" = "a", "true" = "b" }"#),
        (r#"yamldecode("---")"#, "null"),
    ]);
}

#[test]
fn reads_what_libyaml_reads() {
    TestScope::new().check(&[
        (r##"yamldecode("a: [\n1,\n2]\nb: \"x\ny\"#c")"##, r#"{ a = [1, 2], b = "x y" }"#),
        (r#"yamldecode("\ufeffa: |\n  x")"#, r#"{ a = "x" }"#),
        (r#"yamldecode("a: |+\n  x\n  ")"#, r#"{ a = "x\n" }"#),
        (r#"yamldecode("[hi!, 'a!,b', !!str , x]")"#, r#"["hi!", "a!,b", "", "x"]"#),
        (r#"yamldecode("a: &x {k: 1, j: 1}\nb: {k: 2, <<: *x, j: 2}").b"#, "{ j = 2, k = 1 }"),
    ]);
    TestScope::new().check_errors(&[
        (r##"yamldecode("# nothing")"##, "no document"),
        (r#"yamldecode("a\n---\nb")"#, "more than one document"),
        (r#"yamldecode("a: &x {}\nb: {<<: [*x]}")"#, r#"line 2: "<<" can merge"#),
        (r#"yamldecode("&x [*x]")"#, "inside the value"),
        (r#"yamldecode("*x")"#, "no earlier anchor"),
        (r#"yamldecode("~: 1")"#, "a key is null"),
        (r#"yamldecode("[a]: 1")"#, "a key is not"),
        (r#"yamldecode(".nan")"#, "NaN"),
        (r#"yamldecode("!Ref a")"#, "tag is not supported"),
        (r#"yamldecode("[!!str, a]")"#, "tag is not supported"),
        (r#"yamldecode("!!int a")"#, "does not fit"),
        (r#"yamldecode("\"\\")"#, "invalid"),
    ]);
}

#[test]
fn refuses_documents_past_the_limits() {
    let chain = |count: usize, uses: usize| -> String {
        let link = |n| format!("- &a{} [{}]\n", n + 1, format!("*a{n}, ").repeat(uses));
        format!("- &a0 x\n{}", (0..count).map(link).collect::<String>())
    };
    for (source, expected) in [
        (chain(40, 9), "more than 64 MiB"),
        (chain(300, 1), "more than 256 levels"),
        ("[".repeat(100_000), "more than 256 levels"),
        ("[".repeat(100_000) + "a!,", "more than 256 levels"),
    ] {
        TestScope::new().check_errors(&[(&format!("yamldecode({source:?})"), expected)]);
    }
}

#[test]
fn no_text_makes_the_parser_panic() {
    let pieces: Vec<_> =
        "a~: ~\n~  ~- ~[~]~{~}~,~\"~'~|~>+~&x~*x~!~!!str~!<~%~#~?~\t~\\~é".split('~').collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut valid = 0;
    for _ in 0..5000 {
        let text: String =
            (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        valid += usize::from(super::decode::document(&text).is_ok());
    }
    assert!((500..4500).contains(&valid), "{valid}");
}
