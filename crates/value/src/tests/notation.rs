//! Just enough of Terraform's expression syntax to write test values, so that the same text can be
//! put to Terraform. Every operation needs its own parentheses.

use crate::{Defaults, Marks, Notation, Number, Type, Value, convert, json, unify};

type Failure = Box<dyn std::error::Error>;

pub fn evaluate(text: &str) -> Result<Value, Failure> {
    let mut source = Source(text);
    let value = source.value()?;
    assert_eq!(source.0.trim(), "", "left over in {text}");
    Ok(value)
}

pub fn value(text: &str) -> Value {
    evaluate(text).unwrap()
}

pub fn ty(text: &str) -> Type {
    Source(text).constraint().0
}

struct Source<'a>(&'a str);

impl<'a> Source<'a> {
    fn eat(&mut self, mark: &str) -> bool {
        self.0.trim_start().strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    fn need(&mut self, mark: &str) {
        assert!(self.eat(mark), "expected {mark} at {}", self.0);
    }

    /// Whether another item comes before `close`.
    fn more(&mut self, close: &str) -> bool {
        self.eat(",");
        !self.eat(close)
    }

    fn word(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let word;
        (word, self.0) = text.split_at(text.find(|c| " ,()]}".contains(c)).unwrap_or(text.len()));
        word
    }

    fn value(&mut self) -> Result<Value, Failure> {
        if self.eat("[") {
            let mut elements = Vec::new();
            while self.more("]") {
                elements.push(self.value()?);
            }
            Ok(Value::tuple(elements))
        } else if self.eat("{") {
            let mut entries = Vec::new();
            while self.more("}") {
                let name = self.word();
                self.need("=");
                entries.push((name, self.value()?));
            }
            Ok(Value::object(entries))
        } else if self.eat("(") {
            let result = self.operation()?;
            self.need(")");
            Ok(result)
        } else if self.0.trim_start().starts_with('"') {
            let mut stream = serde_json::Deserializer::from_str(self.0).into_iter::<String>();
            let text = stream.next().unwrap()?;
            self.0 = &self.0[stream.byte_offset()..];
            Ok(text.into())
        } else {
            Ok(match self.word() {
                "null" => Value::null(Type::Dynamic),
                "unknown" => Value::dynamic(),
                word @ ("true" | "false") => Value::bool(word == "true"),
                name if self.eat("(") => {
                    let result = self.call(name)?;
                    self.need(")");
                    result
                }
                digits => Number::parse(digits)?.into(),
            })
        }
    }

    fn operation(&mut self) -> Result<Value, Failure> {
        let (left, operator, right) = (self.value()?, self.word(), self.value()?);
        Ok(match (operator, left.as_number().zip(right.as_number())) {
            ("==", _) => left.equals(&right),
            (".", _) => left.get(right.as_str().unwrap()).unwrap().with_marks(left.marks()),
            ("?", _) => {
                self.need(":");
                let types = [right.ty().clone(), self.value()?.ty().clone()];
                convert(&right, &unify(&types).ok_or("no common type")?)?
            }
            ("<", Some((a, b))) => a.compare(b).is_lt().into(),
            ("+", Some((a, b))) => a.add(b)?.into(),
            ("-", Some((a, b))) => a.subtract(b)?.into(),
            ("*", Some((a, b))) => a.multiply(b)?.into(),
            ("/", Some((a, b))) => a.divide(b)?.into(),
            ("%", Some((a, b))) => a.modulo(b)?.into(),
            _ => panic!("no operator {operator}"),
        })
    }

    fn call(&mut self, name: &str) -> Result<Value, Failure> {
        let first = self.value()?;
        self.eat(",");
        Ok(match (name, first.as_number()) {
            // `variable(v, t)` is what a module sees when it is given `v` for a variable of type `t`.
            ("variable", _) => {
                let (ty, defaults) = self.constraint();
                convert(&defaults.map_or(first.clone(), |defaults| defaults.apply(&first)), &ty)?
            }
            ("sensitive", _) => first.with_marks(Marks::SENSITIVE),
            ("issensitive", _) => first.marks().contains(Marks::SENSITIVE).into(),
            ("length", _) => first.length(),
            ("jsonencode", _) => json::encode_plain(&first)?.into(),
            ("jsondecode", _) => json::decode_implied(first.as_str().unwrap())?,
            ("format", _) => {
                let (digits, verb) =
                    first.as_str().unwrap().split_at(first.as_str().unwrap().len() - 1);
                let notation = match verb {
                    "e" => Notation::Exponent,
                    "f" => Notation::Fixed,
                    _ => Notation::General,
                };
                let precision = digits.strip_prefix("%.").map(|digits| digits.parse().unwrap());
                self.value()?.as_number().unwrap().format(notation, precision).into()
            }
            ("floor", Some(number)) => number.floor().into(),
            ("ceil", Some(number)) => number.ceil().into(),
            ("abs", Some(number)) => number.abs().into(),
            ("pow", Some(number)) => {
                let power = self.value()?.as_number().unwrap().to_f64();
                Number::from_f64(number.to_f64().powf(power))?.into()
            }
            _ => panic!("no function {name}"),
        })
    }

    fn constraint(&mut self) -> (Type, Option<Defaults>) {
        let collection = match self.word() {
            "any" => return (Type::Dynamic, None),
            "bool" => return (Type::Bool, None),
            "number" => return (Type::Number, None),
            "string" => return (Type::String, None),
            "tuple" => return self.tuple_constraint(),
            "object" => return self.object_constraint(),
            "list" => Type::list,
            "set" => Type::set,
            "map" => Type::map,
            other => panic!("no type {other}"),
        };
        self.need("(");
        let (element, defaults) = self.constraint();
        self.need(")");
        (collection(element), Defaults::collection(defaults))
    }

    fn tuple_constraint(&mut self) -> (Type, Option<Defaults>) {
        self.need("([");
        let (types, defaults): (Vec<_>, Vec<_>) =
            std::iter::from_fn(|| self.more("])").then(|| self.constraint())).unzip();
        (Type::tuple(types), Defaults::tuple(defaults))
    }

    fn object_constraint(&mut self) -> (Type, Option<Defaults>) {
        self.need("({");
        let (mut attributes, mut defaults) = (Vec::new(), Vec::new());
        while self.more("})") {
            let name = self.word();
            self.need("=");
            let optional = self.eat("optional(");
            let (ty, nested) = self.constraint();
            let default =
                (optional && self.eat(",")).then(|| convert(&self.value().unwrap(), &ty).unwrap());
            if optional {
                self.need(")");
            }
            attributes.push((name, ty, optional));
            defaults.push((name, default, nested));
        }
        (Type::object_with_optionals(attributes), Defaults::object(defaults))
    }
}
