use std::sync::Arc;

use fastrand::Rng;
use terrane_address::{Checkable, ResourceInstance, Target};
use terrane_state::{
    Attributes, CheckResult, CheckStatus, CheckedInstance, Identity, Object, Output, Revision,
    State,
};
use terrane_value::{Marks, Number, Path, Type, Value};

use super::{DecodeError, MAGIC, SavedPlan, is_plan};
use crate::{Action, Change, Goal, OutputChange, Plan, Reason};

fn several<T>(rng: &mut Rng, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..4)).map(|_| make(rng)).collect()
}

fn word(rng: &mut Rng) -> String {
    rng.choice(["", "a", "b", "é", "long word", "\0\"\n"]).unwrap().into()
}

fn ty(rng: &mut Rng, depth: u32) -> Type {
    match rng.u8(..if depth == 0 { 3 } else { 8 }) {
        0 => Type::Bool,
        1 => Type::Number,
        2 => Type::String,
        3 => Type::list(ty(rng, depth - 1)),
        4 => Type::set(ty(rng, depth - 1)),
        5 => Type::map(ty(rng, depth - 1)),
        6 => Type::tuple(several(rng, |rng| ty(rng, depth - 1))),
        _ => Type::object(several(rng, |rng| (word(rng), ty(rng, depth - 1)))),
    }
}

fn value_of(rng: &mut Rng, ty: &Type) -> Value {
    let numbers = ["0", "-7", "0.1", "1e30", "-9223372036854775808", "0.12345678901234567890123"];
    let unknown = Value::unknown(ty.clone());
    let value = match (rng.u8(..10), ty) {
        (0, _) => Value::null(ty.clone()),
        (1, _) => unknown,
        (2, _) => unknown
            .refine()
            .not_null()
            .string_prefix("a-")
            .length_min(2)
            .number_max(5.into(), false)
            .build(),
        (3, Type::Number) => Number::INFINITY.into(),
        (_, Type::Bool) => rng.bool().into(),
        (_, Type::Number) => Number::parse(rng.choice(numbers).unwrap()).unwrap().into(),
        (_, Type::String | Type::Dynamic) => word(rng).into(),
        (_, Type::List(of)) => Value::list(Type::clone(of), several(rng, |rng| value_of(rng, of))),
        (_, Type::Set(of)) => Value::set(Type::clone(of), several(rng, |rng| value_of(rng, of))),
        (_, Type::Map(of)) => {
            Value::map(Type::clone(of), several(rng, |rng| (word(rng), value_of(rng, of))))
        }
        (_, Type::Tuple(types)) => Value::tuple(types.iter().map(|ty| value_of(rng, ty))),
        (_, Type::Object(object)) => Value::object(
            object.attributes().iter().map(|a| (a.name.clone(), value_of(rng, &a.ty))),
        ),
    };
    let marks = [Marks::SENSITIVE, Marks::EPHEMERAL, Marks::SENSITIVE | Marks::EPHEMERAL];
    value.with_marks(marks.get(rng.usize(..12)).copied().unwrap_or_default())
}

fn value(rng: &mut Rng) -> Value {
    let ty = ty(rng, 3);
    let untyped = [Value::dynamic(), Value::null(Type::Dynamic), Value::list(Type::Dynamic, [])];
    Value::tuple([value_of(rng, &ty), rng.choice(untyped).unwrap()])
}

fn instance(rng: &mut Rng) -> ResourceInstance {
    let addresses = ["a.b", "data.a.b[3]", r#"module.m["k"].module.n[0].a.b["x"]"#];
    rng.choice(addresses).unwrap().parse::<Target>().unwrap().instance().unwrap()
}

fn path(rng: &mut Rng) -> Path {
    Path::root().attr(word(rng)).index(rng.i64(0..9)).index(word(rng))
}

fn change(rng: &mut Rng) -> Change {
    let mut address = instance(rng).current();
    address.deposed = rng.bool().then(|| "0000abcd".into());
    Change {
        address,
        moved_from: rng.bool().then(|| instance(rng)),
        provider: "module.m.provider.a.west".parse().unwrap(),
        action: rng.choice([Action::NoOp, Action::CreateThenDelete, Action::Forget]).unwrap(),
        reason: rng.bool().then_some(Reason::ReadBecauseCheckNested),
        before: value(rng),
        after: value(rng),
        replace_paths: several(rng, path),
        private: word(rng).into_bytes().into(),
        import_id: rng.bool().then(|| word(rng)),
        identity: rng
            .bool()
            .then(|| Identity { schema_version: rng.u64(..), json: word(rng).into() }),
    }
}

fn object(rng: &mut Rng) -> Arc<Object> {
    let attributes =
        [Attributes::Json(word(rng).into()), Attributes::Flat([(word(rng), word(rng))].into())];
    Arc::new(Object {
        provider: "provider.a".parse().unwrap(),
        schema_version: rng.u64(..),
        attributes: rng.choice(attributes).unwrap(),
        sensitive_paths: several(rng, path),
        identity: rng.bool().then(|| Identity { schema_version: 2, json: "{}".into() }),
        private: word(rng).into_bytes().into(),
        dependencies: several(rng, |rng| instance(rng).config_resource()).into(),
        create_before_destroy: rng.bool(),
        tainted: rng.bool(),
    })
}

fn check(rng: &mut Rng) -> CheckResult {
    let status = CheckStatus::Fail;
    let instances = several(rng, |rng| CheckedInstance {
        address: word(rng),
        status,
        failures: several(rng, word),
    });
    CheckResult { kind: Checkable::Variable, address: word(rng), status, instances }
}

fn saved_plan(seed: u64) -> SavedPlan {
    let rng = &mut Rng::with_seed(seed);
    let output =
        |rng: &mut Rng| (word(rng).into(), Output { value: value(rng), sensitive: rng.bool() });
    let plan = Plan {
        goal: rng.choice([Goal::Converge, Goal::Destroy, Goal::RefreshOnly]).unwrap(),
        timestamp: word(rng),
        variables: several(rng, |rng| (word(rng).into(), value(rng))).into_iter().collect(),
        ephemeral_variables: several(rng, |rng| word(rng).into()),
        targets: several(rng, |rng| instance(rng).into()),
        changes: several(rng, change),
        drift: several(rng, change),
        relevant_attributes: several(rng, |rng| (instance(rng), path(rng))),
        outputs: several(rng, |rng| OutputChange {
            name: word(rng).into(),
            action: Action::Update,
            before: value(rng),
            after: value(rng),
            sensitive: rng.bool(),
        }),
        checks: several(rng, check),
        prior_state: State {
            objects: several(rng, |rng| (instance(rng).current(), object(rng)))
                .into_iter()
                .collect(),
            outputs: several(rng, output).into_iter().collect(),
            checks: several(rng, check),
        },
        errored: rng.bool(),
    };
    let revision = Revision { lineage: word(rng), serial: rng.u64(..) };
    let files = several(rng, |rng| (word(rng), word(rng)));
    SavedPlan { plan, rehearsal: rng.bool(), workspace: word(rng), revision, files }
}

#[test]
fn a_plan_comes_back_as_it_was() {
    for seed in 0..300 {
        let saved = saved_plan(seed);
        let bytes = saved.encode();
        assert!(is_plan(&bytes) && SavedPlan::decode(&bytes) == Ok(saved), "seed {seed}");
    }
}

#[test]
fn a_type_is_written_once() {
    let size = |copies: usize| {
        let wide =
            || Value::null(Type::object((0..200).map(|n| (format!("name{n}"), Type::String))));
        let mut saved = saved_plan(0);
        saved.plan.variables.insert("v".into(), Value::tuple((0..copies).map(|_| wide())));
        saved.encode().len()
    };
    assert!(size(101) - size(1) <= 300);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let later = [MAGIC, &[9, 0, 0, 0, 0, 0, 0, 0]].concat();
    let cases: [(&[u8], _); 5] = [
        (b"PK\x03\x04rest", DecodeError::TerraformPlan),
        (br#"{"version":4}"#, DecodeError::State),
        (br#"{"format_version":"1.2"}"#, DecodeError::Json),
        (b"", DecodeError::Foreign),
        (&later, DecodeError::Version(9)),
    ];
    for (bytes, error) in cases {
        assert_eq!(SavedPlan::decode(bytes).err(), Some(error));
    }
}

#[test]
fn any_cut_or_flipped_bit_is_noticed() {
    let bytes = saved_plan(1).encode();
    for at in MAGIC.len()..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 4;
        assert!(SavedPlan::decode(&flipped).is_err());
        assert_eq!(SavedPlan::decode(&bytes[..at]).err(), Some(DecodeError::Damaged));
    }
}
