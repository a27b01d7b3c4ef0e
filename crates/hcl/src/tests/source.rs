use super::valid;
use crate::{
    ExprKind, FileId, Sources, Span, did_you_mean, enclosing_block, is_identifier,
    parse_expression, quote, suggest,
};

#[test]
fn columns_count_graphemes_and_skip_the_byte_order_mark() {
    let text = "\u{feff}a = 1\r\n\te\u{301}😀 b\nc";
    let mut sources = Sources::default();
    let file = sources.add("main.tf", text);
    let at = |c| text.find(c).unwrap() as u32;
    assert_eq!(sources.describe(Span::new(file, at('a'), at('\r'))), "main.tf:1,1-6");
    assert_eq!(sources.describe(Span::new(file, at('b'), text.len() as u32)), "main.tf:2,5-3,2");
    assert_eq!(sources.iter().collect::<Vec<_>>(), [(file, "main.tf", text)]);
    assert_eq!(sources.slice(Span::new(FileId::default(), 1, 5)), "");
}

#[test]
fn enclosing_blocks() {
    for (text, heading) in [
        ("x = 1\nresource a \"b\" {\n  c {\n    d = HERE\n  }\n}\n", Some("resource \"a\" \"b\"")),
        ("a {}\nlocals {\n  d = [HERE 2]\n}\n", Some("locals")),
        ("a {}\nx = HERE\nb {}\n", None),
        (r#"{"x": 1, "resource": {"a": [{}, {"b": {"c": "HERE"}}]}}"#, Some("resource.a[1].b")),
        (r#"{"x": "HERE"}"#, None),
    ] {
        let offset = text.find("HERE").unwrap() as u32;
        let mut sources = Sources::default();
        let file = sources.add("main", text);
        assert_eq!(enclosing_block(text, offset).as_deref(), heading);
        assert_eq!(sources.enclosing_block(file, offset).as_deref(), heading);
    }
}

#[test]
fn identifiers() {
    assert!(["a", "_", "a-1", "é_"].into_iter().all(is_identifier));
    assert!(!["", "1a", "-a", "a b", "a.b"].into_iter().any(is_identifier));
}

#[test]
fn suggestions_are_the_nearest_within_two_edits() {
    assert_eq!(suggest("nmae", ["names", "name", "zone"]), Some("name"));
    assert_eq!(suggest("project", ["name"]), None);
    assert_eq!(did_you_mean("zome", ["zone"]), " Did you mean \"zone\"?");
    assert_eq!(did_you_mean("region", ["zone"]), "");
}

#[test]
fn quoted_text_parses_back() {
    assert_eq!(quote("é\"${a}\n\u{1}\u{a0}"), r#""é\"$${a}\n\u0001\u00a0""#);
    let alphabet: Vec<char> = "$%{}~\"\\\n\r\t\0 ane\u{301}\u{200b}\u{e0001}😀".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let text: String =
            (0..random.usize(..8)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        assert_eq!(valid(&quote(&text), parse_expression).kind, ExprKind::String(text.into()));
    }
}
