//! HCL's JSON syntax, which is read as blocks only once there is a schema.
#![no_main]

use terrane_hcl::{BodySchema, parse_json_file};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (body, _) = terrane_fuzz::parse(text, parse_json_file);
    let schema = BodySchema::new().block("resource", &["type", "name"]).block("locals", &[]);
    for block in body.content(&schema).0.blocks {
        for attribute in block.body.just_attributes().0 {
            attribute.expr.as_traversal();
            attribute.expr.as_call();
        }
    }
});
