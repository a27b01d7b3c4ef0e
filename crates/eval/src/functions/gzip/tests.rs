//! Constant results were recorded from Terraform 1.15.5.

use crate::testing::TestScope;

#[test]
fn matches_terraform_byte_for_byte() {
    TestScope::new().check(&[
        (r#"base64gzip("")"#, r#""H4sIAAAAAAAA/wAAAP//AQAA//8AAAAAAAAAAA==""#),
        (r#"base64gzip("hello")"#, r#""H4sIAAAAAAAA/8pIzcnJBwAAAP//AQAA//+GphA2BQAAAA==""#),
        (r#"md5(base64gzip(join(",", range(1000))))"#, r#""c54e8037c422fc44b34fe19850a239dd""#),
        (r#"md5(base64gzip(format("%0200000d", 0)))"#, r#""c8ded13827bf3fa5dd00fa382dbbcfe2""#),
        (r#"md5(base64gzip(join("", [for i in range(1000) : base64sha512(i)])))"#, r#""fc737af603d6730aad2b85c573855e02""#),
        (r#"md5(base64gzip(join(" ", [for i in range(1000) : "${i * i} ${md5(i)} ${sha512(i)}"])))"#, r#""fb1c66ff6b7c5a3b8413884460c2493b""#),
        (r#"md5(base64gzip(join("", formatlist("%s", [for i in range(127) : jsondecode(format("\"\\u%04x\"", i))]))))"#, r#""0189526d2378c2d0ea69755d04b2fe64""#),
    ]);
}
