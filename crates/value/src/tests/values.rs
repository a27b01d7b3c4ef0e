use std::collections::HashSet;

use super::notation::{ty, value};
use crate::{
    BigInt, Marks, Number, NumberError, Path, Type, Value, ValueSet, conforms, convert, quote,
    unify,
};

#[test]
fn values_can_cross_threads() {
    let shared = value("{a = [1]}");
    let text = std::thread::scope(|scope| scope.spawn(|| shared.ty().to_string()).join().unwrap());
    assert_eq!(text, "object({a=tuple([number])})");
}

#[test]
fn types_print_and_parse() {
    for (constraint, name, json) in [
        ("any", "dynamic", r#""dynamic""#),
        ("list(set(string))", "list of set of string", r#"["list",["set","string"]]"#),
        ("tuple([bool, any])", "tuple", r#"["tuple",["bool","dynamic"]]"#),
        ("map(object({}))", "map of object", r#"["map",["object",{}]]"#),
        (
            "object({a = optional(number), b = bool})",
            "object",
            r#"["object",{"a":"number","b":"bool"},["a"]]"#,
        ),
    ] {
        let ty = ty(constraint);
        assert_eq!(ty.to_string(), constraint.replace(' ', ""));
        assert_eq!((ty.friendly_name().as_str(), ty.to_json().as_str()), (name, json));
        assert_eq!(Type::from_json(json).unwrap(), ty);
    }
    for bad in [r#""text""#, "[]", r#"["list"]"#, r#"["list","bool",1]"#, r#"["array","bool"]"#] {
        assert!(Type::from_json(bad).is_err(), "{bad}");
    }
}

#[test]
fn conformance_lets_only_the_wanted_type_be_open() {
    for (given, wanted, expected) in [
        ("list(string)", "list(any)", true),
        ("list(any)", "list(string)", false),
        ("list(string)", "set(string)", false),
        ("object({a = bool})", "object({a = optional(any)})", true),
        ("object({a = bool})", "object({b = bool})", false),
        ("tuple([bool])", "tuple([bool, bool])", false),
    ] {
        assert_eq!(conforms(&ty(given), &ty(wanted)), expected, "{given} to {wanted}");
    }
}

#[test]
fn conversion_errors_name_the_part() {
    for (given, wanted, message) in [
        (
            r#"[{a = "x"}]"#,
            "list(object({a = number}))",
            r#"element 0: attribute "a": a number is required"#,
        ),
        ("{k = []}", "map(string)", r#"element "k": string required, but have tuple"#),
        ("{}", "object({a = any, b = any})", r#"attributes "a" and "b" are required"#),
        ("[1, []]", "set(any)", "all set elements must have the same type"),
        ("[1]", "tuple([])", "tuple required of length 0, but have 1"),
        (
            "variable([], list(bool))",
            "set(number)",
            "incorrect set element type: number required, but have bool",
        ),
    ] {
        assert_eq!(convert(&value(given), &ty(wanted)).unwrap_err().to_string(), message);
    }
}

#[test]
fn large_values_convert_and_share() {
    let rows = Value::tuple((0..20_000i64).map(|n| Value::object([("n", Value::from(n / 2))])));
    let types: Vec<_> = rows.children().map(|row| row.ty().clone()).collect();
    assert_eq!(unify(&types), Some(ty("object({n = number})")));
    let set = convert(&rows, &ty("set(any)")).unwrap();
    assert_eq!(set.len(), 10_000);
    for same in [convert(&set, set.ty()).unwrap(), set.unmarked_deep(), set.unknown_as_null()] {
        assert!(std::ptr::eq(same.elements().unwrap(), set.elements().unwrap()));
    }
}

#[test]
fn constructors_normalise() {
    let object = Value::object([("e\u{301}", 1i64.into()), ("a", 2i64.into()), ("é", 3i64.into())]);
    assert_eq!(object, value("{a = 2, é = 3}"));
    assert_eq!(
        object.with_entry("a", true.into()).with_entry("b", "x".into()),
        value(r#"{a = true, b = "x", é = 3}"#)
    );
    let list = Value::list(Type::Dynamic, [value("null"), value("1"), Value::dynamic()]);
    assert_eq!(list.unknown_as_null(), value("variable([null, 1, null], list(number))"));
    assert_eq!(*list.map_children(|child| child.is_null().into()).ty(), ty("list(bool)"));
    assert_eq!(
        format!(
            "{:?}",
            value("variable([null, unknown, sensitive(2), unknown, 2], set(number))").unmarked()
        ),
        "set(number)[2, unknown(number), unknown(number), null(number)]"
    );
}

#[test]
fn raw_equality_sees_types_marks_and_refinements() {
    let string = Value::unknown(Type::String);
    let values = [
        value("[]"),
        value("variable([], list(string))"),
        value("variable([], list(number))"),
        value("variable([], set(number))"),
        value("[1]"),
        value("[sensitive(1)]"),
        value("null"),
        Value::null(Type::String),
        string.refined_not_null(),
        string,
    ];
    for (i, a) in values.iter().enumerate() {
        for (j, b) in values.iter().enumerate() {
            assert_eq!(a == b, i == j, "{a:?} and {b:?}");
        }
    }
}

#[test]
fn a_value_set_follows_the_language() {
    let mut seen = ValueSet::default();
    let added = ["0.1", "pow(0.1, 1)", "sensitive(0.1)", "0", "-0", "unknown", "unknown"];
    let added = added.map(|text| seen.insert(&value(text)));
    assert_eq!(added, [true, false, false, true, false, true, true]);
    assert!(seen.contains(&value("0.10")) && !seen.contains(&Value::dynamic()));
}

#[test]
fn marks_go_to_paths_and_back() {
    let marked = value(
        "{a = sensitive([1, sensitive(2)]), m = variable({k = sensitive(3)}, map(any)), n = 4}",
    );
    let paths = marked.paths_marked(Marks::SENSITIVE);
    assert_eq!(
        paths.iter().map(Path::to_string).collect::<Vec<_>>(),
        [".a", ".a[1]", r#".m["k"]"#]
    );
    assert!(marked.paths_marked(Marks::EPHEMERAL).is_empty());
    let plain = marked.unmarked_deep();
    assert_eq!(plain.deep_marks(), Marks::NONE);
    assert_eq!(plain.with_marks_at(Marks::SENSITIVE, &paths), marked);
    assert_eq!(marked.with_marks(Marks::EPHEMERAL).without_marks_deep(Marks::EPHEMERAL), marked);

    let absent = [Path::root().attr("a").index(5), Path::root().attr("n").attr("x")];
    assert_eq!(plain.with_marks_at(Marks::SENSITIVE, &absent), plain);
    let set = value("variable([1], set(number))");
    assert_eq!(
        set.with_marks_at(Marks::SENSITIVE, &[Path::root().index(1)]).marks(),
        Marks::SENSITIVE
    );
}

#[test]
fn paths_carry_marks_and_pass_through_unknowns() {
    let whole = value("{a = sensitive([1]), u = variable(unknown, list(bool)), n = null}");
    let at = |name| whole.at(&Path::root().attr(name).index(0));
    assert_eq!(at("a"), Some(value("sensitive(1)")));
    assert_eq!(at("u"), Some(Value::unknown(Type::Bool)));
    assert_eq!((at("n"), at("absent")), (None, None));
}

#[test]
fn debug_output_hides_marked_values() {
    let secret = value(r#"sensitive("hunter2")"#);
    let object = Value::object([("a", secret.clone())]);
    assert_eq!(
        format!("{object:?} {:?}", Path::root().index(secret)),
        r#"{"a": (sensitive)} Path([...])"#
    );
}

#[test]
fn refinements_narrow_and_collapse() {
    let unknown = |constraint| Value::unknown(ty(constraint)).refine();
    let number = || unknown("number").number_min(1.into(), true);
    let two = |constraint| unknown(constraint).length_min(2).length_max(2).not_null();
    for (refiner, expected) in [
        (unknown("any").not_null(), "unknown(any)"),
        (unknown("string").string_prefix("ab"), r#"unknown(string, prefix "a")"#),
        (
            unknown("string").string_prefix("a-").string_prefix("a"),
            r#"unknown(string, prefix "a-")"#,
        ),
        (unknown("string").string_prefix("x👩‍💻").length_min(1), r#"unknown(string, prefix "x")"#),
        (number().number_min(0.into(), false), "unknown(number, >= 1)"),
        (number().number_min(1.into(), false).number_min(1.into(), true), "unknown(number, > 1)"),
        (number().number_max(1.into(), true), "unknown(number, >= 1, <= 1)"),
        (number().number_max(1.into(), true).not_null(), "1"),
        (two("list(bool)"), "list(bool)[unknown(bool), unknown(bool)]"),
        (two("set(bool)"), "unknown(set(bool), not null, length >= 2, length <= 2)"),
        (unknown("map(bool)").length_max(0).not_null(), "map(bool){}"),
    ] {
        assert_eq!(format!("{:?}", refiner.build()), expected);
    }
    let url = unknown("string").string_prefix("https://").build();
    assert_eq!(url.equals(&"http://a".into()), false.into());
    assert!(!url.equals(&"https://a".into()).is_known());
    assert_eq!(value("[1]").length().refinement().number_max().unwrap().number, 1.into());
    assert_eq!(value(r#""ab""#).refinement().string_prefix(), "ab");
}

#[test]
fn quoting_follows_go() {
    assert_eq!(
        quote("a\"\\\n\x07\x01\x7f é\u{301}\u{a0}😀\u{e0001}"),
        "\"a\\\"\\\\\\n\\a\\x01\\x7f é\u{301}\\u00a0😀\\U000e0001\""
    );
}

#[test]
fn absurd_numbers_are_refused() {
    let long = "1".repeat(1_000_000);
    for text in ["1e999999999", "1e-999999999", "1e10002", "1e-10002", &long] {
        assert_eq!(Number::parse(text), Err(NumberError::OutOfRange));
    }
    let large = Number::parse("1e10000").unwrap();
    assert_eq!(large.to_string().len(), 10_001);
    assert_eq!(large.multiply(&large), Err(NumberError::OutOfRange));
    assert!(Number::parse("0e999999999").unwrap().is_zero());
}

#[test]
fn integers_convert_exactly_or_not_at_all() {
    let big = BigInt::from(7).pow(300);
    assert_eq!(Number::from_big_int(big.clone()).unwrap().to_big_int(), Some(big));
    let fits = ["-9223372036854775808", "9223372036854775808", "1e3", "1.5", "Inf"];
    let fits = fits.map(|text| Number::parse(text).unwrap().to_i64());
    assert_eq!(fits, [Some(i64::MIN), None, Some(1000), None, None]);
    let same = [Number::from(1i64 << 60), Number::from_f64(2f64.powi(60)).unwrap()];
    assert_eq!(HashSet::from(same).len(), 1);
}

#[test]
fn numbers_at_53_bits_behave_as_f64() {
    let mut random = fastrand::Rng::with_seed(1);
    let number = |float| Number::from_f64(float).unwrap();
    for _ in 0..500 {
        let any = f64::from_bits(random.u64(..0x7ff0 << 48) >> random.choice([0, 12]).unwrap());
        assert_eq!(number(-any).to_f64(), -any);
        assert_eq!(Number::parse(&format!("{any:e}")).unwrap().to_f64(), any);
        let (a, b) = (random.f64() * 1e6, random.f64() - 0.5);
        assert_eq!(number(a).add(&number(b)).unwrap().to_f64(), a + b);
        assert_eq!(number(a).divide(&number(b)).unwrap().to_string().parse(), Ok(a / b));
    }
    assert_eq!(Number::parse("1.8e308").unwrap().to_f64(), f64::INFINITY);
}
