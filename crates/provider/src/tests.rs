use terrane_value::{Marks, Path, Type, Value, json};

use crate::*;

/// `name`, a computed `id`, and a set of `rule` blocks with a computed, sensitive `token`.
fn schema() -> Block {
    let token = Attribute {
        sensitive: true,
        ..Attribute::new("token", Type::String).optional().computed()
    };
    let rule = Block::new(vec![Attribute::new("port", Type::Number).required(), token], Vec::new());
    let rule = NestedBlock {
        name: "rule".into(),
        nesting: Nesting::Set,
        block: rule,
        min_items: 0,
        max_items: 0,
    };
    Block::new(
        vec![
            Attribute::new("name", Type::String).optional(),
            Attribute::new("id", Type::String).computed(),
        ],
        vec![rule],
    )
}

/// `"?"` stands for an unknown string.
fn object(text: &str) -> Value {
    fn open(value: &Value) -> Value {
        if value.as_str() == Some("?") {
            Value::unknown(Type::String)
        } else {
            value.map_children(open)
        }
    }
    open(&json::decode(text, schema().ty()).unwrap())
}

#[test]
fn computed_values_follow_their_element_of_a_set() {
    let prior = object(
        r#"{"id":"i","name":"a","rule":[{"port":1,"token":"one"},{"port":2,"token":"two"}]}"#,
    );
    let config = object(r#"{"rule":[{"port":2},{"port":3}]}"#);
    assert_eq!(
        propose(&schema(), &prior, &config),
        object(r#"{"id":"i","rule":[{"port":2,"token":"two"},{"port":3}]}"#)
    );
    let unread = object(r#"{"id":"?","rule":[{"port":2,"token":"?"},{"port":3,"token":"?"}]}"#);
    assert_eq!(propose_read(&schema(), &config), unread);
}

#[test]
fn a_plan_may_compute_or_keep_but_not_invent() {
    let (prior, config) =
        (object(r#"{"name":"A","rule":[]}"#), object(r#"{"name":"a","rule":[]}"#));
    for (planned, complaints) in [
        (r#"{"name":"a","id":"?","rule":[]}"#, 0),
        (r#"{"name":"A","rule":[]}"#, 0),
        (r#"{"name":"b","rule":[]}"#, 1),
        (r#"{"name":"?","rule":[{"port":1}]}"#, 2),
    ] {
        assert_eq!(
            check_plan(&schema(), &prior, &config, &object(planned)).len(),
            complaints,
            "{planned}"
        );
    }
}

#[test]
fn a_result_may_fill_in_only_what_was_unknown() {
    let planned = object(r#"{"id":"?","name":"a","rule":[{"port":1,"token":"?"}]}"#);
    let check = |actual| check_result(&planned, &object(actual));
    assert!(check(r#"{"id":"i","name":"a","rule":[{"port":1,"token":"t"}]}"#).is_empty());
    let expected = [".name has a different value", ".rule no longer has the planned elements"];
    assert_eq!(check(r#"{"id":"i","name":"b","rule":[{"port":2,"token":"t"}]}"#), expected);
}

#[test]
fn a_sensitive_attribute_in_a_set_marks_the_set() {
    let marked =
        schema().mark_sensitive(&object(r#"{"name":"a","rule":[{"port":1,"token":"t"}]}"#));
    assert_eq!(marked.paths_marked(Marks::SENSITIVE), [Path::root().attr("rule")]);
}
