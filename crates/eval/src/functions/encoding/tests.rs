//! Constant results were recorded from Terraform 1.15.5.

use crate::testing::TestScope;

#[test]
fn base64_and_urls() {
    TestScope::new().check(&[
        (r#"base64decode("YW\r\nJjYR==")"#, r#""abca""#),
        (r#"urlencode("a b+%20~*é")"#, r#""a+b%2B%2520~%2A%C3%A9""#),
        (
            r#"[textencodebase64("", "UTF-16"), textencodebase64("a😀", "csUTF16LE")]"#,
            r#"["/v8=", "YQA92ADe"]"#,
        ),
        (
            r#"[textencodebase64("\u0080é", " Latin1 "), textencodebase64("€", "windows-1252")]"#,
            r#"["gOk=", "gA=="]"#,
        ),
        (
            r#"[textdecodebase64("//5hAA==", "UTF-16"), textdecodebase64("AGE=", "UTF-16")]"#,
            r#"["a", "a"]"#,
        ),
        (r#"textdecodebase64(textencodebase64("日本", "Shift_JIS"), "MS_Kanji")"#, r#""日本""#),
    ]);
    TestScope::new().check_errors(&[
        (r#"base64decode("YQ")"#, "not valid Base64"),
        (r#"base64decode("/w==")"#, "not UTF-8"),
        (r#"textencodebase64("é", "us-ascii")"#, "lacks"),
        (r#"textencodebase64("€", "ISO-8859-9")"#, "lacks"),
        (r#"textencodebase64("a", "utf8")"#, "IANA name"),
        (r#"textdecodebase64("gQ==", "windows-1252")"#, "not text"),
    ]);
}

#[test]
fn json() {
    TestScope::new().check(&[
        (
            r#"jsonencode({ b = "<\u2028", a = [1e21, null] })"#,
            r#""{\"a\":[1000000000000000000000,null],\"b\":\"\\u003c\\u2028\"}""#,
        ),
        (r#"jsondecode("{\"a\": [1.50, \"\\ud800\"]}")"#, r#"{ a = [1.5, "�"] }"#),
        (r#"jsondecode("{\"a\": 1}\n} ignored")"#, "{ a = 1 }"),
    ]);
    TestScope::new().check_errors(&[
        (r#"jsondecode("1 2")"#, "invalid JSON"),
        ("jsonencode(1 / 0)", "infinity"),
    ]);
}

#[test]
fn csv() {
    TestScope::new().check(&[
        (
            r#"csvdecode("\na, b\r\n\r\n\"x\r\n\"\"y\",\r")"#,
            r#"tolist([{ " b" = "", a = "x\n\"y" }])"#,
        ),
        (r#"length(csvdecode("a,b"))"#, "0"),
    ]);
    TestScope::new().check_errors(&[
        (r#"csvdecode("")"#, "no header"),
        (r#"csvdecode("a,a")"#, "two columns"),
        (r#"csvdecode("a,b\n\n1")"#, "line 3 does not have as many"),
        (r#"csvdecode("a\n5\" disk")"#, "line 2 has a quotation mark"),
        (r#"csvdecode("a\n\"x\"y")"#, "line 2 has a quotation mark"),
        (r#"csvdecode("a\n\"x")"#, "not closed"),
    ]);
}

#[test]
fn the_start_of_unknown_json_can_be_known() {
    let scope = TestScope::new();
    scope.check(&[(r#"startswith(jsonencode({ a = u.s }), "{")"#, "true")]);
    assert!(!scope.value(r#"startswith(jsonencode(u.l), "[")"#).is_known());
    assert_eq!(scope.value(r#"jsondecode("\"a:${u.s}")"#).ty().to_string(), "string");
}

#[test]
fn errors_keep_sensitive_text_out() {
    let errors = TestScope::new().evaluate(r#"csvdecode(sensitive("hush,hush"))"#).unwrap_err();
    assert!(!errors.to_string().contains("hush"), "{errors}");
}
