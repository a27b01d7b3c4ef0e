//! A provider of which a rehearsal runs only a part, or nothing. The rest gets placeholders.

use std::sync::Arc;

use terrane_address::Mode;
use terrane_provider::{
    Answer, Applied, ApplyRequest, Block, Call, Function, FunctionFailure, Lease, PlanRequest,
    Planned, Problem, Provider, Remote, Schema, Session, Stored,
};
use terrane_value::{Type, Value, json};

use super::usage::Usage;
use crate::divided::Divided;

/// Gives the provider block with which the real provider may run, if it may.
pub type Confine = Box<dyn Fn(&Value) -> Option<Value> + Send + Sync>;

pub struct Partial {
    pub shapes: Arc<Shapes>,
    pub confine: Confine,
}

pub struct Shapes {
    pub real: Option<Arc<dyn Provider>>,
    /// Whether the real provider may act on a type that it has.
    pub runs: fn(&str) -> bool,
    /// Stands in for the schemas that the real provider lacks.
    pub usage: Usage,
}

impl Shapes {
    fn owner(&self, mode: Mode, type_name: &str) -> Option<&Arc<dyn Provider>> {
        self.real.as_ref().filter(|real| real.schema(mode, type_name).is_some())
    }

    fn schema(&self, mode: Mode, type_name: &str) -> Option<Arc<Schema>> {
        let real = self.real.as_ref().and_then(|real| real.schema(mode, type_name));
        real.or_else(|| self.usage.schema(mode, type_name))
    }
}

impl Provider for Partial {
    fn config_schema(&self) -> Arc<Schema> {
        let Shapes { real, usage, .. } = &*self.shapes;
        real.as_ref().map_or_else(|| usage.provider.clone(), |real| real.config_schema())
    }

    fn meta_schema(&self) -> Option<Arc<Schema>> {
        let Shapes { real, usage, .. } = &*self.shapes;
        real.as_ref().map_or_else(|| Some(usage.meta.clone()), |real| real.meta_schema())
    }

    fn schema(&self, mode: Mode, type_name: &str) -> Option<Arc<Schema>> {
        self.shapes.schema(mode, type_name)
    }

    fn type_names(&self, mode: Mode) -> Vec<String> {
        self.shapes.real.iter().flat_map(|real| real.type_names(mode)).collect()
    }

    fn validate_config(&self, config: &Value) -> Vec<Problem> {
        let confined = (self.confine)(config);
        (self.shapes.real.iter().zip(confined))
            .flat_map(|(real, config)| real.validate_config(&config))
            .collect()
    }

    fn validate(&self, mode: Mode, type_name: &str, config: &Value) -> Vec<Problem> {
        let owner = self.shapes.owner(mode, type_name);
        owner.map(|real| real.validate(mode, type_name, config)).unwrap_or_default()
    }

    fn configure(&self, config: &Value) -> Answer<Arc<dyn Session>> {
        let placeholders = Placeholders(self.shapes.clone());
        match self.shapes.real.as_ref().map(|real| (real, (self.confine)(config))) {
            Some((real, Some(config))) => real.configure(&config).map(|first| {
                let shapes = self.shapes.clone();
                let is_first = Box::new(move |mode, type_name: &str| {
                    shapes.owner(mode, type_name).is_some() && (shapes.runs)(type_name)
                });
                Arc::new(Divided { first, rest: Arc::new(placeholders), is_first }) as _
            }),
            Some((_, None)) => {
                let detail = "This provider block leads to something real, so the provider does \
                              not run. Its results are placeholders.";
                let mut answer = Answer::ok(Arc::new(placeholders) as Arc<dyn Session>);
                answer.problems.push(Problem::warning("Not checked", detail));
                answer
            }
            None => Answer::ok(Arc::new(placeholders)),
        }
    }

    fn function(&self, name: &str) -> Option<Function> {
        self.shapes.real.as_ref()?.function(name)
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionFailure> {
        let real = self.shapes.real.as_ref().ok_or("the provider does not run".to_owned())?;
        real.call(name, arguments)
    }

    fn warm_up(&self) {
        self.shapes.real.iter().for_each(|real| real.warm_up());
    }

    fn stop(&self) {
        self.shapes.real.iter().for_each(|real| real.stop());
    }
}

/// Keeps what is written, and invents the rest.
struct Placeholders(Arc<Shapes>);

impl Placeholders {
    fn schema(&self, call: Call<'_>) -> Arc<Schema> {
        self.0.schema(call.address.resource.mode, call.type_name()).unwrap_or_default()
    }

    fn filled(&self, call: Call<'_>, object: &Value) -> Value {
        let schema = self.schema(call);
        if object.is_null() {
            return object.clone();
        }
        let tag = crc32fast::hash(call.address.to_string().as_bytes());
        let open = schema.block.attributes().iter().filter(|attribute| {
            attribute.computed && object.get(&attribute.name).is_none_or(Value::is_null)
        });
        open.fold(object.clone(), |object, attribute| {
            let text = format!("placeholder-{}-{tag:08x}", attribute.name.replace('_', "-"));
            let value = match &attribute.ty {
                Type::String => text.into(),
                Type::Dynamic => self.0.usage.invent(call.type_name(), &attribute.name, &text),
                _ => return object,
            };
            object.with_entry(attribute.name.clone(), value)
        })
    }

    /// A schema that follows from the configuration changes with it, so each part is read alone.
    fn recall(block: &Block, text: &str) -> Value {
        let stored: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        let blank = block.empty_value();
        let names = blank.entries().unwrap_or_default().iter().map(|(name, _)| name);
        names.fold(blank.clone(), |object, name| {
            let ty = (block.attribute(name).map(|it| it.ty.clone()))
                .or_else(|| block.block(name).map(|it| it.ty()));
            let part = stored.get(&**name).zip(ty);
            match part.and_then(|(part, ty)| json::decode(&part.to_string(), &ty).ok()) {
                Some(part) => object.with_entry(name.clone(), part),
                None => object,
            }
        })
    }
}

impl Session for Placeholders {
    fn upgrade(&self, call: Call<'_>, _: u64, stored: Stored<'_>) -> Answer<Value> {
        let text = if let Stored::Json(text) = stored { text } else { "{}" };
        Answer::ok(Self::recall(&self.schema(call).block, text))
    }

    fn read(&self, _: Call<'_>, current: &Remote) -> Answer<Remote> {
        Answer::ok(current.clone())
    }

    fn plan(&self, call: Call<'_>, request: PlanRequest<'_>) -> Answer<Planned> {
        let object = Remote::new(self.filled(call, request.proposed));
        Answer::ok(Planned { object, replace: Vec::new(), lenient: true })
    }

    fn apply(&self, call: Call<'_>, request: ApplyRequest<'_>) -> Answer<Applied> {
        let object = Remote::new(self.filled(call, &request.planned.value.unknown_as_null()));
        Answer::ok(Applied { object, lenient: true })
    }

    fn import(&self, call: Call<'_>, _: &str) -> Answer<Remote> {
        Answer::ok(Remote::new(self.filled(call, &self.schema(call).block.empty_value())))
    }

    fn read_data(&self, call: Call<'_>, config: &Value) -> Answer<Value> {
        Answer::ok(self.filled(call, config))
    }

    fn open(&self, call: Call<'_>, config: &Value) -> Answer<(Value, Lease)> {
        Answer::ok((self.filled(call, config), Lease { private: Arc::default(), renew_at: None }))
    }

    fn has_remote_objects(&self) -> bool {
        false
    }
}
