//! Constant results were recorded from Terraform 1.15.5.

use crate::testing::TestScope;

#[test]
fn hosts_and_masks() {
    TestScope::new().check(&[
        (
            r#"[cidrhost("10.1.2.3/24", -256), cidrhost("010.001.0.0/016", 258)]"#,
            r#"["10.1.2.0", "10.1.1.2"]"#,
        ),
        (
            r#"[cidrhost("::/0", -1), cidrhost("::/0", 281470698652420)]"#,
            r#"["ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff", "1.2.3.4"]"#,
        ),
        (
            r#"[cidrnetmask("0.0.0.0/0"), cidrnetmask("10.0.0.0/12")]"#,
            r#"["0.0.0.0", "255.240.0.0"]"#,
        ),
    ]);
    TestScope::new().check_errors(&[
        (r#"cidrhost("10.0.0.0/24", 256)"#, "no host numbered 256"),
        (r#"cidrhost("10.0.0.0/24", -257)"#, "no host numbered -257"),
        (r#"cidrhost("10.0.0.0/+8", 1)"#, "address prefix"),
        (r#"cidrnetmask("fd00::/16")"#, "IPv4"),
    ]);
}

#[test]
fn subnets() {
    TestScope::new().check(&[
        (r#"cidrsubnet("fd00::/16", 70, 36893488147419103232)"#, r#""fd00:800::/86""#),
        (r#"cidrsubnet("::ffff:1.2.3.0/120", 1, 1)"#, r#""1.2.3.128/25""#),
        (
            r#"[cidrsubnet("10.0.0.0/16", -1, 1), cidrsubnet("10.0.0.0/16", 8, -1)]"#,
            r#"["10.2.0.0/15", "0.0.1.0/24"]"#,
        ),
        (
            r#"cidrsubnets("255.0.0.0/8", 8, 2, 1)"#,
            r#"tolist(["255.0.0.0/16", "255.64.0.0/10", "255.128.0.0/9"])"#,
        ),
    ]);
    TestScope::new().check_errors(&[
        (r#"cidrsubnet("10.0.0.0/24", 2, 4)"#, "no subnet of 26 bits numbered 4"),
        (r#"cidrsubnet("10.0.0.0/30", 3, 0)"#, "33 bits"),
        (r#"cidrsubnets("255.0.0.0/8", 1, 1, 1)"#, "no room"),
        (r#"cidrsubnets("0.0.0.0/8", 1)"#, "no room"),
        (r#"cidrsubnets("fd00::/16", 33)"#, "from 1 to 32"),
    ]);
}
