//! Unary and binary operators.

use std::cmp::Ordering;

use terrane_hcl::{BinaryOp, Expr, UnaryOp};
use terrane_value::{Bound, Number, NumberError, Type, Value};

use super::{Evaluator, Failure};

const NULL_OPERAND: &str = "an operand is null";

type Arithmetic = fn(&Number, &Number) -> Result<Number, NumberError>;

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Expr, expr: &Expr) -> Value {
        let ty = if op == UnaryOp::Not { Type::Bool } else { Type::Number };
        let before = self.failures.len();
        let given = self.value(operand);
        let value = match self.operand(&given, &ty, operand) {
            Some(value) if self.failures.len() == before => value,
            _ => return Value::unknown(ty),
        };
        match (value.as_bool(), value.as_number()) {
            (Some(truth), _) => Value::bool(!truth).with_marks(value.marks()),
            (_, Some(number)) => Value::from(number.negate()).with_marks(value.marks()),
            _ if value.is_null() => self.operation_failed(NULL_OPERAND, ty, expr),
            // Like HCL, this leaves the marks of an unknown behind.
            _ => Value::unknown(ty).refined_not_null(),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, expr: &Expr) -> Value {
        let left = (left, self.aside(|this| this.value(left)));
        let right = (right, self.aside(|this| this.value(right)));
        self.combine(op, left, right, expr)
    }

    fn combine(
        &mut self,
        op: BinaryOp,
        (left, (a, mut left_errors)): (&Expr, (Value, Vec<Failure>)),
        (right, (b, mut right_errors)): (&Expr, (Value, Vec<Failure>)),
        expr: &Expr,
    ) -> Value {
        use BinaryOp::*;
        let (operand_type, result_type) = match op {
            Or | And => (Type::Bool, Type::Bool),
            Equal | NotEqual => (Type::Dynamic, Type::Bool),
            Less | LessOrEqual | Greater | GreaterOrEqual => (Type::Number, Type::Bool),
            Add | Subtract | Multiply | Divide | Modulo => (Type::Number, Type::Number),
        };
        let (a, b) =
            (self.operand(&a, &operand_type, left), self.operand(&b, &operand_type, right));
        let Some((a, b)) = a.zip(b) else {
            self.failures.extend(left_errors.into_iter().chain(right_errors));
            return Value::unknown(result_type);
        };
        let marks = a.deep_marks() | b.deep_marks();
        if let Or | And = op
            && let Some((result, by_left)) = short_circuit(op == Or, &a, &b, left_errors.is_empty())
        {
            self.failures.append(if by_left { &mut left_errors } else { &mut right_errors });
            return result.with_marks(marks);
        }
        if !left_errors.is_empty() || !right_errors.is_empty() {
            self.failures.extend(left_errors.into_iter().chain(right_errors));
            return Value::unknown(result_type).with_marks(a.marks() | b.marks());
        }
        match apply(op, &a, &b) {
            Ok(result) => result.with_marks(marks),
            Err(reason) => self.operation_failed(&reason, result_type, expr),
        }
    }

    fn operand(&mut self, value: &Value, ty: &Type, expr: &Expr) -> Option<Value> {
        let detail = |reason| format!("The operator cannot take this value: {reason}.");
        let converted = self.convert(value, ty);
        converted.map_err(|reason| self.reject(expr, "Invalid operand", detail(reason))).ok()
    }

    fn operation_failed(&mut self, reason: &str, ty: Type, expr: &Expr) -> Value {
        self.reject(expr, "Operation failed", format!("The operation has no result: {reason}."));
        Value::unknown(ty)
    }
}

/// The result of `||` (`decisive` is true) or `&&` when one operand is enough to give it, and
/// whether that is the left one. Only that operand's errors count. HCL reads null as false here.
fn short_circuit(decisive: bool, a: &Value, b: &Value, left_ok: bool) -> Option<(Value, bool)> {
    let truth = |value: &Value| value.is_known().then(|| value.as_bool() == Some(true));
    match (truth(a), truth(b)) {
        (Some(a), _) if a == decisive => Some((decisive.into(), true)),
        (_, Some(b)) if b == decisive => Some((decisive.into(), false)),
        (None, None) if !left_ok => None,
        (None, _) => Some((boolean(None), true)),
        (_, None) => Some((boolean(None), false)),
        (Some(_), Some(_)) => None,
    }
}

fn apply(op: BinaryOp, a: &Value, b: &Value) -> Result<Value, String> {
    let equal = || a.equals(b).as_bool();
    let or_equal = |strict: Option<bool>| match (strict, equal()) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (strict, equal) => strict.and(equal),
    };
    let arithmetic = |operation: Arithmetic| match a.as_number().zip(b.as_number()) {
        Some((a, b)) => operation(a, b).map(Value::from).map_err(|error| error.to_string()),
        None => Ok(Value::unknown(Type::Number).refined_not_null()),
    };
    let truth = match op {
        BinaryOp::Equal => equal(),
        BinaryOp::NotEqual => equal().map(|equal| !equal),
        _ if a.is_null() || b.is_null() => return Err(NULL_OPERAND.into()),
        // Neither operand was decisive, so they agree.
        BinaryOp::Or | BinaryOp::And => a.as_bool(),
        BinaryOp::Less => less(a, b),
        BinaryOp::Greater => less(b, a),
        BinaryOp::LessOrEqual => or_equal(less(a, b)),
        BinaryOp::GreaterOrEqual => or_equal(less(b, a)),
        BinaryOp::Add => return arithmetic(Number::add),
        BinaryOp::Subtract => return arithmetic(Number::subtract),
        BinaryOp::Multiply => return arithmetic(Number::multiply),
        BinaryOp::Divide => return arithmetic(Number::divide),
        BinaryOp::Modulo => return arithmetic(Number::modulo),
    };
    Ok(boolean(truth))
}

/// Unknown numbers compare when their ranges lie apart.
fn less(a: &Value, b: &Value) -> Option<bool> {
    if let Some((a, b)) = a.as_number().zip(b.as_number()) {
        return Some(a.compare(b) == Ordering::Less);
    }
    let below = |high: Option<&Bound>, low: Option<&Bound>| {
        high.zip(low).is_some_and(|(high, low)| high.number.compare(&low.number) == Ordering::Less)
    };
    let (a, b) = (a.refinement(), b.refinement());
    if below(a.number_max(), b.number_min()) {
        return Some(true);
    }
    below(b.number_max(), a.number_min()).then_some(false)
}

fn boolean(truth: Option<bool>) -> Value {
    truth.map_or_else(|| Value::unknown(Type::Bool).refined_not_null(), Value::bool)
}
