//! The language's `==`.

use crate::{Data, Type, Value, conforms};

impl Value {
    /// A bool with every mark found in either value; unknown when it depends on an unknown.
    pub fn equals(&self, other: &Value) -> Value {
        // A test for null need not rebuild the other value without its marks.
        let answer = if self.is_null() || other.is_null() {
            equal(self, other)
        } else {
            equal(&self.unmarked_deep(), &other.unmarked_deep())
        };
        answer
            .map_or_else(|| Value::unknown(Type::Bool).refined_not_null(), Value::bool)
            .with_marks(self.deep_marks() | other.deep_marks())
    }
}

fn equal(a: &Value, b: &Value) -> Option<bool> {
    match (a.data(), b.data()) {
        (Data::Unknown(..), Data::Unknown(..)) => None,
        (_, Data::Unknown(..)) => equal(b, a),
        (Data::Unknown(ty, limits), _) => {
            let wrong_type = !b.is_null() && !conforms(b.ty(), ty);
            (wrong_type || limits.excludes(b)).then_some(false)
        }
        (Data::Null(_), _) | (_, Data::Null(_)) => Some(a.is_null() && b.is_null()),
        _ if a.is_wholly_known() && b.is_wholly_known() => Some(a == b),
        _ if !has_final_type(a) || !has_final_type(b) => {
            (!conforms(a.ty(), b.ty()) && !conforms(b.ty(), a.ty())).then_some(false)
        }
        _ if a.ty() != b.ty() => Some(false),
        // Like cty, this takes an element with an unknown inside to match no other.
        (Data::Set(_), _) => a.children().chain(b.children()).all(Value::is_known).then_some(false),
        _ if a.len() != b.len() => Some(false),
        (Data::Map(x) | Data::Object(x), Data::Map(y) | Data::Object(y)) => {
            // cty visits entries in random order, so it may or may not reach a certain difference.
            let differ =
                |((j, v), (k, w)): (&(_, _), &(_, _))| j != k || equal(v, w) == Some(false);
            x.iter().zip(y.iter()).any(differ).then_some(false)
        }
        _ => {
            let mut answers = a.children().zip(b.children()).map(|(a, b)| equal(a, b));
            answers.find(|answer| *answer != Some(true)).unwrap_or(Some(true))
        }
    }
}

fn has_final_type(value: &Value) -> bool {
    match value.data() {
        Data::Unknown(ty, _) => !ty.has_dynamic(),
        _ => value.is_wholly_known() || value.children().all(has_final_type),
    }
}
