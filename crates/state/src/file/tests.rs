use std::sync::Arc;

use terrane_address::{ObjectAddress, Target};

use crate::{Attributes, Object, Revision, State};

/// Written by Terraform 1.15.5.
const REAL: &str = include_str!("fixtures/terraform-1.15.5.json");

pub fn address(text: &str) -> ObjectAddress {
    text.parse::<Target>().unwrap().instance().unwrap().current()
}

pub fn object(id: &str) -> Arc<Object> {
    Arc::new(Object {
        provider: "provider.terraform".parse().unwrap(),
        schema_version: 0,
        attributes: Attributes::Json(format!(r#"{{"id":"{id}"}}"#).into()),
        sensitive_paths: Vec::new(),
        identity: None,
        private: Arc::default(),
        dependencies: Arc::default(),
        create_before_destroy: false,
        tainted: false,
    })
}

fn rewritten(text: &str) -> String {
    let (state, revision) = State::decode(text.as_bytes()).unwrap();
    String::from_utf8(state.encode(&revision)).unwrap()
}

fn with_instances(instances: &str) -> String {
    format!(
        r#"{{"version":4,"resources":[{{"mode":"managed","type":"a_b","name":"c","each":"list","provider":"provider.a","instances":[
{instances}]}}]}}"#
    )
}

#[test]
fn terraforms_file_is_written_back_byte_for_byte() {
    assert_eq!(rewritten(REAL), REAL);
    assert_eq!(rewritten(&format!("\u{feff}{}", REAL.replace('\n', "\r\n"))), REAL);
}

#[test]
fn an_empty_file_is_no_state() {
    assert!(State::decode(b"").unwrap() == (State::default(), Revision::default()));
    let nulls = r#"{"version":4,"outputs":null,"resources":null,"check_results":[{"object_kind":"new","config_addr":"x"}],"later":1}"#;
    assert!(State::decode(nulls.as_bytes()).unwrap().0 == State::default());
}

/// The expectations are what Terraform 1.15.5 makes of the same instances.
#[test]
fn rare_members_are_kept_or_dropped_as_terraform_does() {
    let given = with_instances(
        r#"{"index_key":1.0},
           {"index_key":0,"status":"tainted","deposed":"00000001","attributes_flat":{"id":"a"},
            "depends_on":["a_b.z[0]"],"dependencies":["a.b"],"private":"bnVsbA==","later":[],
            "create_before_destroy":true,"identity_schema_version":2,"identity":{"a": 1}}"#,
    );
    let wanted = r#""provider":"provider[\"registry.terraform.io/hashicorp/a\"]","instances":[
        {"index_key":0,"status":"tainted","deposed":"00000001","schema_version":0,"attributes_flat":{"id":"a"},
         "sensitive_attributes":[],"identity_schema_version":2,"identity":{"a":1},"private":"bnVsbA==",
         "dependencies":["a.b"],"create_before_destroy":true},
        {"index_key":1,"schema_version":0,"attributes":{},"sensitive_attributes":[],"identity_schema_version":0}]"#;
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let written = squeezed(&rewritten(&given));
    assert!(written.contains(&squeezed(wanted)), "{written}");
}

#[test]
fn instances_share_their_dependencies() {
    let text = with_instances(
        r#"{"index_key":0,"dependencies":["a.b"]},{"index_key":1,"dependencies":["a.b"]}"#,
    );
    let objects: Vec<_> = State::decode(text.as_bytes()).unwrap().0.objects.into_values().collect();
    assert!(Arc::ptr_eq(&objects[0].dependencies, &objects[1].dependencies));
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_place_and_no_secret() {
    let whole = [
        ("{\n  \"version\": 4,\n  oops", "f, line 3, column 3: key must be a string."),
        ("{\"version\": 4,", "line 1, column 14: the JSON ends too soon"),
        ("\"secret\"", "expected a state, which is a JSON object"),
        (r#"{"version":4,"serial":"secret, expected x"}"#, "expected a whole number"),
        (
            r#"{"version":4,"outputs":{"o":{"value":"secret","type":"number"}}}"#,
            "column 38: this value",
        ),
        (r#"{"version":4,"outputs":{"o":{"value":1,"type":"secret"}}}"#, "expected a type"),
        (r#"{"version":3,"outputs":[]}"#, "f: the format is version 3"),
        (r#"{"version":5}"#, "version 5"),
        (r#"{"serial":1}"#, "not a state file"),
        (r#"{"serial":1,"encrypted_data":"secret","encryption_version":"v0"}"#, "it is encrypted"),
        (
            r#"{"version":4,"resources":[{"mode":"x","type":"a","name":"b"}]}"#,
            "column 35: a resource's mode",
        ),
        (
            r#"{"version":4,"resources":[{"mode":"data","type":"a","name":"b"}]}"#,
            "data.a.b names no provider",
        ),
        (
            r#"{"version":4,"resources":[{"module":"a.b","mode":"data","type":"a","name":"b"}]}"#,
            "of a module",
        ),
    ];
    let instances = [
        (
            "{\"index_key\":0},\n{\"index_key\":0}",
            "line 3, column 14: a_b.c[0] appears more than once",
        ),
        (r#"{"index_key":true}"#, "line 2, column 14: an instance's key"),
        (r#"{"status":"gone"}"#, "the only status"),
        (r#"{"deposed":"1"}"#, "eight characters"),
        (r#"{"private":"secret!"}"#, "base64"),
        (r#"{"attributes_flat":"secret"}"#, "expected a map"),
        (r#"{"dependencies":["a.b", "c"]}"#, "line 2, column 25: \"c\" is not the address"),
        (
            r#"{"sensitive_attributes":[[{"type":"get_attr","value":1}]]}"#,
            "column 54: expected a string",
        ),
    ];
    let cases = whole.map(|(text, wanted)| (text.to_string(), wanted)).into_iter();
    for (text, wanted) in
        cases.chain(instances.map(|(text, wanted)| (with_instances(text), wanted)))
    {
        let error = State::decode(text.as_bytes()).err().expect(&text).in_file("f");
        assert!(
            error.detail.contains(wanted) && !error.detail.contains("secret"),
            "{text}: {error}"
        );
        assert_eq!(error.subject, None);
    }
}

#[test]
fn a_cut_or_garbled_file_is_an_error() {
    for at in (1..REAL.len() - 2).step_by(23) {
        let mut bytes = REAL.as_bytes().to_vec();
        assert!(State::decode(&bytes[..at]).is_err());
        bytes[at] = 0xff;
        assert!(State::decode(&bytes).err().unwrap().to_string().contains("not UTF-8"));
    }
}
