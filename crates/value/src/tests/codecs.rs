use fastrand::Rng;

use super::notation::{ty, value};
use crate::{Number, Type, Value, json, msgpack};

fn bytes(hex: &str) -> Vec<u8> {
    let pairs = hex.as_bytes().chunks(2).map(|pair| str::from_utf8(pair).unwrap());
    pairs.map(|pair| u8::from_str_radix(pair, 16).unwrap()).collect()
}

/// The bytes are from a plan file that Terraform 1.15.5 saved.
#[test]
fn msgpack_matches_terraform() {
    let unknown = |constraint| Value::unknown(ty(constraint)).refine().not_null();
    for (value, hex) in [
        (
            value(r#"[0, -1, 128, -129, 65536, 9223372036854775808, 0.5, 0.1, "é", null, true]"#),
            "9b00ffcc80d1ff7fce00010000b339323233333732303336383534373735383038\
             cb3fe0000000000000a3302e31a2c3a9c0c3",
        ),
        (value(r#"variable({k = ["b", "a"]}, map(set(string)))"#), "81a16b92a161a162"),
        (unknown("string").build(), "c7030c8101c2"),
        (unknown("string").string_prefix("https://").build(), "c70d0c8201c202a868747470733a2f2f"),
        (unknown("string").string_prefix("ab-cd").build(), "c7090c8201c202a461622d63"),
        (value("length(variable([unknown, 1], set(number)))"), "c70b0c8301c2039201c3049202c3"),
        (unknown("list(string)").length_min(1).length_max(2).build(), "c7070c8301c205010602"),
    ] {
        assert_eq!(msgpack::encode(&value, value.ty()).unwrap(), bytes(hex), "{value:?}");
        assert_eq!(msgpack::decode(&bytes(hex), value.ty()).unwrap(), value);
    }
}

#[test]
fn msgpack_reads_other_encoders_forms() {
    for (hex, constraint, expected) in [
        ("ca3fc00000", "number", "1.5"),
        ("cfffffffffffffffff", "number", "18446744073709551615"),
        ("c40261ff", "string", "\"a\u{fffd}\""),
        ("c70000", "bool", "unknown(bool)"),
        ("c7030c8101c3", "bool", "null(bool)"),
        ("c7050c8201c263c0", "bool", "unknown(bool, not null)"),
        ("82a162c3a161c2", "object({a = bool, b = bool})", r#"{"a": false, "b": true}"#),
        (
            "c70f0c8301c205ceffffffff06ceffffffff",
            "list(bool)",
            "unknown(list(bool), not null, length >= 4294967295, length <= 4294967295)",
        ),
    ] {
        assert_eq!(
            format!("{:?}", msgpack::decode(&bytes(hex), &ty(constraint)).unwrap()),
            expected
        );
    }
}

#[test]
fn bad_msgpack_is_refused() {
    let nested = "92c4092264796e616d696322".repeat(10_000);
    for (hex, constraint, message) in [
        ("", "any", "the data ends too soon"),
        ("ddffffffff", "list(bool)", "element 0: the data ends too soon"),
        ("dfffffffff", "map(bool)", "the data ends too soon"),
        ("dbffffffff", "string", "the data ends too soon"),
        ("c9ffffffff0c", "string", "the data ends too soon"),
        ("c3c3", "bool", "there is more data after the value"),
        ("cb7ff8000000000000", "number", "the result is not a number"),
        ("81a16101", "object({a = bool})", r#"attribute "a": bool required"#),
        ("81a162c3", "object({a = bool})", r#"unsupported attribute "b""#),
        ("80", "object({a = bool})", r#"attribute "a" is required"#),
        ("90", "tuple([bool])", "tuple required of length 1"),
        ("d5010000", "bool", "unsupported extension 1 of 2 bytes"),
        (&nested, "any", "the data nests more than 512 levels deep"),
    ] {
        assert_eq!(msgpack::decode(&bytes(hex), &ty(constraint)).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_long_prefix_is_cut_for_the_wire() {
    let long = Value::unknown(Type::String).refine().string_prefix(&"é".repeat(900)).build();
    let read = msgpack::decode(&msgpack::encode(&long, &Type::String).unwrap(), &Type::String);
    assert_eq!(read.unwrap().refinement().string_prefix(), "é".repeat(126));
}

#[test]
fn json_encodes_for_a_type() {
    for (given, constraint, expected) in [
        ("{a = 1}", "object({a = any})", Ok(r#"{"a":{"value":1,"type":"number"}}"#)),
        ("null", "any", Ok("null")),
        ("variable(null, bool)", "any", Ok(r#"{"value":null,"type":"bool"}"#)),
        ("[2, sensitive(1), 2]", "set(string)", Ok(r#"["1","2"]"#)),
        ("{a = [unknown]}", "any", Err(r#"attribute "a": element 0: the value is not known yet"#)),
        ("true", "number", Err("number required, but have bool")),
    ] {
        let encoded = json::encode(&value(given), &ty(constraint)).map_err(|e| e.to_string());
        assert_eq!(encoded.as_deref().map_err(String::as_str), expected);
    }
}

#[test]
fn json_decodes_for_a_type() {
    for (text, constraint, expected) in [
        (
            r#"[1.50, true, "1", "2"]"#,
            "tuple([string, string, bool, number])",
            r#"["1.50", "true", true, 2]"#,
        ),
        ("{}", "object({a = optional(bool)})", r#"{"a": null(bool)}"#),
        (r#"{"type": "bool", "value": true}"#, "any", "true"),
        (r#"{"b": 1}"#, "object({})", r#"unsupported attribute "b""#),
        (r#"{"k": [{}]}"#, "map(list(bool))", r#"element "k": element 0: bool required"#),
        ("[1, 2]", "tuple([number])", "tuple required of length 1"),
        ("[\n 1 x]", "set(number)", "invalid JSON at line 2, column 4: expected a comma or ]"),
        (
            r#"{"value": 1}"#,
            "any",
            r#"a value of any type must be an object of just "value" and "type""#,
        ),
        (
            r#"[{"value": 1, "type": "number"}, {"value": 1, "type": "string"}]"#,
            "list(any)",
            "all list elements must have the same type",
        ),
    ] {
        let decoded = json::decode(text, &ty(constraint));
        assert_eq!(decoded.map_or_else(|e| e.to_string(), |v| format!("{v:?}")), expected);
    }
    let pruned = json::decode_dropping_extras(
        r#"[{"x": [{}], "a": 1}]"#,
        &ty("tuple([object({a = number})])"),
    );
    assert_eq!(pruned.unwrap(), value("[{a = 1}]"));
}

#[test]
fn json_nests_up_to_the_limit() {
    let nested = |depth| r#"{"a":"#.repeat(depth) + "1" + &"}".repeat(depth);
    let deep = json::decode_implied(&nested(512)).unwrap();
    assert_eq!(json::encode_plain(&deep).unwrap(), nested(512));
    assert_eq!(json::decode(&nested(512), deep.ty()).unwrap(), deep);
    assert_eq!(
        msgpack::decode(&msgpack::encode(&deep, deep.ty()).unwrap(), deep.ty()).unwrap(),
        deep
    );
    let error = json::decode_implied(&nested(513)).unwrap_err();
    assert_eq!(error.message, "the data nests more than 512 levels deep");
}

fn any_text(random: &mut Rng) -> String {
    let alphabet: Vec<_> = "ab-\"\\<\n\0é\u{301}\u{2028}😀".chars().collect();
    (0..random.usize(..4)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

fn any_type(random: &mut Rng, depth: u8) -> Type {
    let count = random.usize(..4);
    match random.u8(..if depth == 0 { 3 } else { 8 }) {
        0 => Type::Bool,
        1 => Type::Number,
        2 => Type::String,
        3 => Type::list(any_type(random, depth - 1)),
        4 => Type::set(any_type(random, depth - 1)),
        5 => Type::map(any_type(random, depth - 1)),
        6 => Type::tuple((0..count).map(|_| any_type(random, depth - 1))),
        _ => Type::object((0..count).map(|_| (any_text(random), any_type(random, depth - 1)))),
    }
}

fn any_number(random: &mut Rng) -> Number {
    match random.u8(..3) {
        0 => (random.i64(..) >> random.u8(..64)).into(),
        1 => Number::from_f64(random.f64()).unwrap(),
        _ => format!("{}e{}", random.i128(..), random.i8(..)).parse().unwrap(),
    }
}

fn any_value(random: &mut Rng, ty: &Type, unknowns: bool) -> Value {
    let count = random.usize(..4);
    let child = |random: &mut Rng, ty: &Type| any_value(random, ty, unknowns);
    match (random.u8(..12), ty) {
        (0, _) => Value::null(ty.clone()),
        (1, _) if unknowns => Value::unknown(ty.clone()),
        (2, _) if unknowns => {
            let refiner = Value::unknown(ty.clone()).refine().not_null().length_max(count);
            refiner
                .string_prefix(&any_text(random))
                .number_min(any_number(random), random.bool())
                .build()
        }
        (_, Type::Bool | Type::Dynamic) => random.bool().into(),
        (_, Type::Number) => any_number(random).into(),
        (_, Type::String) => any_text(random).into(),
        (_, Type::List(e)) => Value::list(Type::clone(e), (0..count).map(|_| child(random, e))),
        (_, Type::Set(e)) => Value::set(Type::clone(e), (0..count).map(|_| child(random, e))),
        (_, Type::Map(e)) => {
            Value::map(Type::clone(e), (0..count).map(|_| (any_text(random), child(random, e))))
        }
        (_, Type::Tuple(types)) => Value::tuple(types.iter().map(|ty| child(random, ty))),
        (_, Type::Object(object)) => Value::object(
            object.attributes().iter().map(|a| (a.name.clone(), child(random, &a.ty))),
        ),
    }
}

/// Random values, each with its own type and with `Dynamic`.
fn samples(unknowns: bool) -> impl Iterator<Item = (Value, Type)> {
    let mut random = Rng::with_seed(7);
    (0..500).flat_map(move |_| {
        let ty = any_type(&mut random, 3);
        let value = any_value(&mut random, &ty, unknowns);
        [(value.clone(), ty), (value, Type::Dynamic)]
    })
}

#[test]
fn json_round_trips() {
    for (value, ty) in samples(false) {
        let text = json::encode(&value, &ty).unwrap();
        assert_eq!(json::decode(&text, &ty).unwrap(), value, "{text}");
        serde_json::from_str::<serde::de::IgnoredAny>(&text).unwrap();
        if text.ends_with([']', '}', '"']) {
            let cut = text.floor_char_boundary(text.len() / 2);
            assert!(json::decode(&text[..cut], &ty).is_err(), "{text}");
        }
    }
}

#[test]
fn msgpack_round_trips() {
    for (value, ty) in samples(true) {
        let bytes = msgpack::encode(&value, &ty).unwrap();
        assert_eq!(msgpack::decode(&bytes, &ty).unwrap(), value);
        assert!(msgpack::decode(&bytes[..bytes.len() / 2], &ty).is_err(), "{value:?}");
    }
}
