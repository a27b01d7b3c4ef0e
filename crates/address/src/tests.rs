use crate::*;

fn target(text: &str) -> Target {
    text.parse().unwrap()
}

fn instance(text: &str) -> ResourceInstance {
    target(text).instance().unwrap()
}

#[test]
fn addresses_print_as_they_parse() {
    for text in ["a.b", "data.a.b[0]", r#"module.m["q\"é"].module.n.a.b["x.y"]"#, "module.m[3]"] {
        assert_eq!(target(text).to_string(), text);
    }
    for text in ["a", "module", "a.b.c", "a.b[0][1]", "a.b[1.5]", "module[0]", "data.a", "a b"] {
        assert!(text.parse::<Target>().is_err(), "{text}");
    }
}

#[test]
fn a_target_without_a_final_key_holds_every_instance() {
    for (outer, inner, expected) in [
        ("a.b", "a.b[1]", true),
        ("a.b[0]", "a.b[1]", false),
        ("module.m", "module.m[1].module.n.a.b", true),
        ("module.m[0]", "module.m[1].a.b", false),
        ("module.m.a.b", "module.m[1].a.b", false),
        ("module.m", "a.b", false),
    ] {
        assert_eq!(target(outer).contains(&instance(inner)), expected, "{outer} {inner}");
    }
}

#[test]
fn instances_sort_as_terraform_lists_them() {
    let sorted =
        ["data.z.z", "a.b[2]", "a.b[10]", r#"a.b["1"]"#, "module.z.a.b", "module.a.module.b.a.b"];
    assert!(sorted.map(instance).is_sorted());
}

#[test]
fn provider_configurations_are_read_in_both_spellings() {
    let text = r#"module.a.provider["example.com:8443/acme/widget"].west"#;
    assert_eq!(text.parse::<ProviderConfig>().unwrap().to_string(), text);
    let legacy: ProviderConfig = "provider.google.west".parse().unwrap();
    assert_eq!(
        (legacy.source.short(), legacy.alias),
        ("hashicorp/google".into(), Some("west".into()))
    );
    for text in [
        "provider",
        r#"provider["a/b/c/d"]"#,
        r#"provider["a/b"]x"#,
        r#"provider["../.."]"#,
        "provider.a/b",
    ] {
        assert!(text.parse::<ProviderConfig>().is_err(), "{text}");
    }
}
