//! The JSON in `fixtures` is what Terraform 1.15.5 printed for the configuration beside it.

use std::sync::Arc;

use terrane_address::{Mode, ProviderSource};
use terrane_config::inputs::Given;
use terrane_config::{Files, Options, Stage, load, local_only};
use terrane_hcl::{Diagnostic, FileId, Sources, Span, parse_file};
use terrane_plan::{Action, Change, Goal, OutputChange, Plan, Reason};
use terrane_provider::{Attribute, Block, NestedBlock, Nesting, Schema};
use terrane_state::State;
use terrane_value::{Marks, Type, Value};

use super::change::write_output_change;
use super::expression::write_expressions;
use super::{line, write_diagnostic};
use crate::stored::stored_value;

const SHOWN_PLAN: &str = include_str!("fixtures/show-plan.json");

fn block(attributes: &[(&str, Type)], blocks: Vec<NestedBlock>) -> Block {
    Block::new(
        attributes.iter().map(|(name, ty)| Attribute::new(name, ty.clone())).collect(),
        blocks,
    )
}

fn nested(name: &str, nesting: Nesting, attribute: &str) -> NestedBlock {
    let block = block(&[(attribute, Type::Bool)], Vec::new());
    NestedBlock { name: name.into(), nesting, block, min_items: 0, max_items: 0 }
}

fn schemas(_: &ProviderSource, _: Mode, type_name: &str) -> Option<Arc<Schema>> {
    let any = |name| (name, Type::Dynamic);
    let (version, attributes) = match type_name {
        "terraform_data" => {
            (0, vec![("id", Type::String), any("input"), any("output"), any("triggers_replace")])
        }
        _ => (1, vec![("algorithm", Type::String)]),
    };
    Some(Arc::new(Schema { version, block: block(&attributes, Vec::new()), identity: None }))
}

fn provider_schemas(_: &ProviderSource) -> Option<Arc<Schema>> {
    let block = block(&[], vec![nested("proxy", Nesting::List, "from_env")]);
    Some(Arc::new(Schema { block, ..Schema::default() }))
}

fn state() -> State {
    State::decode(include_bytes!("fixtures/state.json")).unwrap().0
}

#[test]
fn a_state_and_its_outputs_are_shown_as_terraform_shows_them() {
    assert_eq!(super::state(&state(), &schemas), include_str!("fixtures/show-state.json"));
    assert_eq!(super::outputs(&state()), include_str!("fixtures/outputs.json"));
    assert_eq!(super::output(&state().outputs["o"]), "[123456789012345678901234567890,\".\"]\n");
    assert_eq!(super::state(&State::default(), &schemas), "{\"format_version\":\"1.0\"}\n");
    assert_eq!(super::outputs(&State::default()), "{}\n");
}

fn show(plan: &Plan) -> String {
    let mut files = Files::on_disk(concat!(env!("CARGO_MANIFEST_DIR"), "/src/json/fixtures"));
    let given = Given::collect(&mut files, [], &[]).unwrap();
    let options = Options { stage: Stage::Plan, given: &given, locator: &mut local_only };
    let (config, _) = load(&mut files, options).unwrap();
    super::plan(plan, &config, &schemas, &provider_schemas)
}

/// Replaces the child module's object.
fn replacing_plan() -> Plan {
    let prior_state = state();
    let changes = prior_state.objects.iter().map(|(address, object)| {
        let before = stored_value(&address.instance.resource, object, &schemas);
        let replaced = !address.instance.module.is_root();
        Change {
            address: address.clone(),
            moved_from: None,
            provider: object.provider.clone(),
            action: if replaced { Action::DeleteThenCreate } else { Action::NoOp },
            reason: replaced.then_some(Reason::ReplaceByRequest),
            after: if replaced {
                before.with_entry("id", Value::unknown(Type::String))
            } else {
                before.clone()
            },
            before,
            replace_paths: Vec::new(),
            private: Arc::default(),
            import_id: None,
            identity: None,
        }
    });
    let value = prior_state.outputs["o"].value.clone();
    Plan {
        timestamp: SHOWN_PLAN.split_once(r#""timestamp":""#).unwrap().1[..20].into(),
        changes: changes.collect(),
        outputs: vec![OutputChange {
            name: "o".into(),
            action: Action::NoOp,
            before: value.clone(),
            after: value,
            sensitive: false,
        }],
        checks: prior_state.checks.clone(),
        prior_state,
        ..Plan::default()
    }
}

#[test]
fn a_plan_is_shown_as_terraform_shows_it() {
    assert_eq!(show(&replacing_plan()), SHOWN_PLAN);
}

#[test]
fn imports_forgotten_objects_and_moves_are_listed_as_terraform_lists_them() {
    let mut plan = replacing_plan();
    let moved_from = Some(plan.changes[1].instance().clone());
    plan.drift = vec![Change { moved_from, ..plan.changes[0].clone() }];
    plan.changes[0].import_id = Some("x".into());
    (plan.changes[1].action, plan.changes[1].after) = (Action::Forget, Value::null(Type::Dynamic));
    let shown = show(&plan);
    assert!(shown.contains(r#""importing":{"id":"x"}}}"#));
    assert!(shown.contains(r#""schema_version":0,"sensitive_values":false}"#));
    assert!(!shown.contains("resource_drift"));
    let refresh = show(&Plan { goal: Goal::RefreshOnly, ..plan });
    assert!(
        refresh
            .contains(r#""resource_drift":[{"address":"terraform_data.a[0]","previous_address":"#)
    );
}

#[test]
fn unknown_and_sensitive_parts_are_mirrored() {
    let unknown_list = Value::unknown(Type::list(Type::String));
    let secret = Value::from("s").with_marks(Marks::SENSITIVE);
    let cases = [
        (Value::from(1), r#""after":1,"after_unknown":false"#, "false"),
        (unknown_list.clone(), r#""after_unknown":true"#, "[]"),
        (
            Value::tuple([Value::dynamic(), secret.clone()]),
            r#""after":[null,"s"],"after_unknown":[true,false]"#,
            "[false,true]",
        ),
        (
            Value::object([
                ("a", unknown_list),
                ("b", secret),
                ("c", Value::tuple([])),
                ("d", Value::null(Type::map(Type::Bool))),
            ]),
            r#""after":{"b":"s","c":[],"d":null},"after_unknown":{"a":true,"c":[]}"#,
            r#"{"a":[],"b":true,"c":[]}"#,
        ),
    ];
    for (after, known, sensitive) in cases {
        let mirror = line(|json| super::change::write_sensitive(json.key("s"), &after));
        assert_eq!(mirror, format!("{{\"s\":{sensitive}}}\n"));
        let before = Value::null(Type::Dynamic);
        let change = OutputChange {
            name: "o".into(),
            action: Action::Create,
            before,
            after,
            sensitive: false,
        };
        let written = line(|json| write_output_change(json, &change));
        assert!(
            written.contains(&format!(r#""before":null,{known},"before_sensitive""#)),
            "{written}"
        );
    }
}

#[test]
fn blocks_are_described_by_their_nesting() {
    let rules = Type::list(Type::object([("from", Type::String), ("to", Type::String)]));
    let schema = block(
        &[("rule", rules)],
        vec![nested("one", Nesting::Single, "a"), nested("each", Nesting::Map, "a")],
    );
    let cases = [
        ("one { a = f() }", r#"{"one":{"a":{}}}"#),
        ("each \"k\" {}\ndynamic \"each\" {}", r#"{"each":{"k":{}}}"#),
        ("rule { from = 1 }", r#"{"rule":{"constant_value":[{"from":"1","to":null}]}}"#),
        ("rule { to = module.m[0] }", r#"{"rule":{"references":["module.m[0]","module.m"]}}"#),
    ];
    for (text, wanted) in cases {
        let body = parse_file(text, FileId::default()).0;
        assert_eq!(
            line(|json| write_expressions(json, &body, Some(&schema))),
            format!("{{\"expressions\":{wanted}}}\n")
        );
    }
}

#[test]
fn a_diagnostic_has_its_range_and_snippet() {
    let cases = [
        (
            "main.tf",
            "locals {\r\n  a = [\"é\", b]\r\n}\r\n",
            23..24,
            r#"{"line":2,"column":13,"byte":23},"end":{"line":2,"column":14,"byte":24}},"snippet":{"context":"locals","code":"  a = [\"é\", b]","start_line":2,"highlight_start_offset":13,"highlight_end_offset":14,"values":[]}"#,
        ),
        (
            "main.tf",
            "a = (",
            5..5,
            r#"{"line":1,"column":6,"byte":5},"end":{"line":1,"column":7,"byte":6}},"snippet":{"context":null,"code":"a = (","start_line":1,"highlight_start_offset":5,"highlight_end_offset":5,"values":[]}"#,
        ),
        (
            "<value for var.a>",
            "secret",
            0..6,
            r#"{"line":1,"column":1,"byte":0},"end":{"line":1,"column":7,"byte":6}}"#,
        ),
    ];
    for (name, text, range, wanted) in cases {
        let mut sources = Sources::default();
        let diagnostic = Diagnostic::error("S", "D").at(Span::new(
            sources.add(name, text),
            range.start,
            range.end,
        ));
        let written = line(|json| write_diagnostic(json.key("d"), &diagnostic, &sources));
        assert!(written.ends_with(&format!("\"start\":{wanted}}}}}\n")), "{written}");
    }
}

#[test]
fn warnings_leave_a_configuration_valid() {
    let written = super::validation(&[Diagnostic::warning("S", "D")], &Sources::default());
    let wanted = r#"{"format_version":"1.0","valid":true,"error_count":0,"warning_count":1,"diagnostics":[{"severity":"warning","summary":"S","detail":"D"}]}"#;
    assert_eq!(written.split_whitespace().collect::<String>(), wanted);
}
