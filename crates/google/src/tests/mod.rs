//! Drives sessions against the embedded cloud, as the engine would.

mod access;
mod balancing;
mod clusters;
mod coverage;
mod data_services;
mod dns;
mod faults;
mod firewall;
mod iam;
mod machines;
mod official;
mod resources;
mod shapes;
mod validation;

use std::cell::Cell;
use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Request, Response};
use serde_json::{Value as Json, json};
use terrane_address::{ResourceInstance, Target};
use terrane_cloud::{Cloud, Options};
use terrane_provider::{
    Answer, Applied, ApplyRequest, Block, Call, PlanRequest, Planned, Problem, Provider, Remote,
    Session, Stored, propose,
};
use terrane_value::{Data, Type, Value};

use crate::attributes::{Attributes, sequence};
use crate::{Google, Transport};

const PROJECT: &str = "demo-project";
/// Stands for an unknown value in a test's JSON.
const UNKNOWN: &str = "?";

/// An answer given in place of the cloud's, to the next request whose line contains the text.
type Fault = (&'static str, io::Result<(u16, Json)>);

thread_local! {
    /// This thread's requests are neither recorded nor given faults.
    static IS_ASIDE: Cell<bool> = const { Cell::new(false) };
}

/// The cloud, with a record of what it was asked.
struct Wire {
    cloud: Cloud,
    /// `METHOD URL`, and the body.
    requests: Mutex<Vec<(String, Json)>>,
    pauses: Mutex<Vec<Duration>>,
    faults: Mutex<VecDeque<Fault>>,
    /// The cloud acts on a request that is given a fault.
    acts_unseen: AtomicBool,
}

impl Transport for Wire {
    fn send(&self, request: Request<Vec<u8>>) -> io::Result<Response<Vec<u8>>> {
        if IS_ASIDE.get() {
            return Ok(self.cloud.handle(request));
        }
        let line = format!("{} {}", request.method(), request.uri());
        let fault = self.faults.lock().unwrap().pop_front_if(|(text, _)| line.contains(*text));
        let body = serde_json::from_slice(request.body()).unwrap_or_default();
        self.requests.lock().unwrap().push((line, body));
        let Some((_, answer)) = fault else { return Ok(self.cloud.handle(request)) };
        if self.acts_unseen.load(Ordering::Relaxed) {
            self.cloud.handle(request);
        }
        let (status, body) = answer?;
        Ok(Response::builder().status(status).body(body.to_string().into_bytes()).unwrap())
    }

    fn pause(&self, duration: Duration) {
        self.pauses.lock().unwrap().push(duration);
    }
}

struct World {
    wire: Arc<Wire>,
    google: Google,
    session: Arc<dyn Session>,
}

impl World {
    fn new() -> Self {
        Self::with(json!({ "project": PROJECT, "region": "us-central1" }), Options::default())
    }

    /// A world with the network `main`, and no request on record.
    fn with_network() -> Self {
        let world = Self::new();
        let network = json!({ "name": "main", "auto_create_subnetworks": false });
        world.object("google_compute_network.main").apply(network);
        world.requests();
        world
    }

    fn with(provider: Json, options: Options) -> Self {
        let wire = Arc::new(Wire {
            cloud: Cloud::in_memory(options).unwrap(),
            requests: Mutex::default(),
            pauses: Mutex::default(),
            faults: Mutex::default(),
            acts_unseen: false.into(),
        });
        let google = Google::new(wire.clone(), |_| None);
        let session = configure(&google, &provider);
        Self { wire, google, session }
    }

    fn object(&self, address: &str) -> Object<'_> {
        let address = address.parse::<Target>().unwrap().instance().unwrap();
        Object { world: self, address, state: Value::null(Type::Dynamic) }
    }

    fn fail_next(&self, text: &'static str, status: u16, body: Json) {
        self.wire.faults.lock().unwrap().push_back((text, Ok((status, body))));
    }

    /// The requests since the last call.
    fn requests(&self) -> Vec<(String, Json)> {
        std::mem::take(&mut self.wire.requests.lock().unwrap())
    }

    /// Acts behind the provider's back.
    fn meddle(&self, method: &str, url: &str, body: Json) -> Json {
        let request = Request::builder().method(method).uri(url);
        let response = self.wire.cloud.handle(request.body(body.to_string().into_bytes()).unwrap());
        let body: Json = serde_json::from_slice(response.body()).unwrap();
        assert_eq!(response.status(), 200, "{body}");
        body
    }
}

fn configure(google: &Google, provider: &Json) -> Arc<dyn Session> {
    accepted(google.configure(&block_value(&google.config_schema().block, provider)))
}

/// One resource instance and its state.
struct Object<'a> {
    world: &'a World,
    address: ResourceInstance,
    state: Value,
}

impl Object<'_> {
    fn call(&self) -> Call<'_> {
        Call { address: &self.address, meta: None }
    }

    fn schema(&self) -> Arc<terrane_provider::Schema> {
        self.world.google.schema(self.address.resource.mode, self.call().type_name()).unwrap()
    }

    fn config(&self, json: &Json) -> Value {
        block_value(&self.schema().block, json)
    }

    fn validate(&self, config: &Json) -> Vec<Problem> {
        let mode = self.address.resource.mode;
        self.world.google.validate(mode, self.call().type_name(), &self.config(config))
    }

    fn plan_from(&self, prior: &Value, config: &Json) -> Answer<Planned> {
        let errors: Vec<_> = self.validate(config).into_iter().filter(Problem::is_error).collect();
        assert_eq!(errors, []);
        let config = &self.config(config);
        let proposed = &propose(&self.schema().block, prior, config);
        let prior = &Remote::new(prior.clone());
        self.world.session.plan(self.call(), PlanRequest { prior, proposed, config })
    }

    /// The action, and the planned value.
    fn plan(&self, config: &Json) -> (&'static str, Value) {
        let planned = accepted(self.plan_from(&self.state, config));
        if !planned.replace.is_empty() {
            let fresh = accepted(self.plan_from(&self.nothing(), config));
            return ("replace", fresh.object.value);
        }
        let action = match &planned.object.value {
            _ if self.state.is_null() => "create",
            planned if *planned == self.state => "no-op",
            _ => "update",
        };
        (action, planned.object.value)
    }

    fn nothing(&self) -> Value {
        Value::null(self.schema().block.ty().clone())
    }

    /// Takes the state from the answer, failed or not, and returns the problems.
    fn carry_out(&mut self, planned: &Value, config: &Value) -> Vec<Problem> {
        let request =
            ApplyRequest { prior: &self.state, planned: &Remote::new(planned.clone()), config };
        let is_create = self.state.is_null();
        let Answer { value, problems } = self.world.session.apply(self.call(), request);
        if let Some(Applied { object, .. }) = value {
            assert!(object.value.is_wholly_known());
            assert_eq!(object.value.ty(), self.schema().block.ty());
            self.state = object.value;
        }
        if is_create && problems.is_empty() {
            self.assert_adoptable(planned);
        }
        problems
    }

    /// Every create in these tests shows that the id foretold for it leads to the object.
    fn assert_adoptable(&self, planned: &Value) {
        let session = &self.world.session;
        let Some(id) = session.import_id(self.call(), planned) else { return };
        IS_ASIDE.set(true);
        let Answer { value, problems } = session.import(self.call(), &id);
        let found = value.and_then(|found| session.read(self.call(), &found).value);
        IS_ASIDE.set(false);
        // No id tells apart two grants whose conditions have one title.
        let is_ambiguous = problems.iter().any(|it| it.detail.starts_with("2 such grants"));
        let is_found = found.is_some_and(|found| !found.value.is_null());
        assert!(is_found || is_ambiguous, "{} is not at {id}: {problems:?}", self.address);
    }

    /// Plans and applies, expecting the plan to come true and the next one to be empty.
    fn apply(&mut self, config: Json) -> &'static str {
        let (action, planned) = self.plan(&config);
        if action == "replace" {
            assert_eq!(self.destroy(), []);
        }
        if action != "no-op" {
            assert_eq!(self.carry_out(&planned, &self.config(&config)), []);
            self.assert_came_true(&planned);
        }
        assert_eq!(self.plan(&config).0, "no-op", "{} before a refresh", self.address);
        let applied = self.state.clone();
        self.refresh();
        assert_eq!(self.state, applied, "{} drifts", self.address);
        action
    }

    /// What was known in the plan may be respelt, but must mean the same.
    fn assert_came_true(&self, planned: &Value) {
        let catalog = &self.world.google.shared.catalog;
        let entry = catalog.get(self.address.resource.mode, self.call().type_name()).unwrap();
        for field in &entry.declaration.root.children {
            let (planned, actual) = (planned.attr(&field.name), self.state.attr(&field.name));
            assert!(
                !planned.is_wholly_known() || field.equivalent(actual, planned),
                "{}.{} was planned as {planned:?} but is {actual:?}",
                self.address,
                field.name
            );
        }
    }

    /// The error of an apply that must fail.
    fn refused(&mut self, config: Json) -> String {
        let (_, planned) = self.plan(&config);
        sole_error(&self.carry_out(&planned, &self.config(&config)))
    }

    fn destroy(&mut self) -> Vec<Problem> {
        self.carry_out(&self.nothing(), &self.nothing())
    }

    fn refresh(&mut self) {
        let current = Remote::new(self.state.clone());
        self.state = accepted(self.world.session.read(self.call(), &current)).value;
    }

    fn import(&mut self, id: &str) {
        self.state = accepted(self.world.session.import(self.call(), id)).value;
        self.refresh();
    }

    fn load(&mut self, version: u64, stored: Stored<'_>) {
        self.state = accepted(self.world.session.upgrade(self.call(), version, stored));
    }

    fn look_up(&self, config: &Json) -> Answer<Value> {
        self.world.session.read_data(self.call(), &self.config(config))
    }

    fn json(&self) -> Json {
        to_json(&self.state)
    }
}

#[track_caller]
fn accepted<T>(answer: Answer<T>) -> T {
    assert_eq!(answer.problems, []);
    answer.value.unwrap()
}

#[track_caller]
fn sole_error(problems: &[Problem]) -> String {
    let [problem] = problems else { panic!("expected one problem: {problems:?}") };
    assert!(problem.is_error());
    format!("{}: {}", problem.summary, problem.detail)
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}

/// `base` with the entries of `changes` on top.
fn merged(base: &Json, changes: Json) -> Json {
    let entries = base.as_object().unwrap().iter().chain(changes.as_object().unwrap());
    entries.map(|(key, value)| (key, value.clone())).collect()
}

fn block_value(block: &Block, json: &Json) -> Value {
    let entries = json.as_object().unwrap().iter().filter(|(_, json)| !json.is_null());
    entries.fold(block.empty_value(), |object, (name, json)| {
        let value = match (block.block(name), json) {
            (Some(nested), Json::Array(items)) => {
                sequence(&nested.ty(), items.iter().map(|item| block_value(&nested.block, item)))
            }
            (Some(nested), Json::Object(_)) => block_value(&nested.block, json),
            _ => from_json(block.ty().attribute(name).expect(name), json),
        };
        object.with_entry(name.as_str(), value)
    })
}

fn from_json(ty: &Type, json: &Json) -> Value {
    match (json, ty.element()) {
        _ if json == UNKNOWN => Value::unknown(ty.clone()),
        (Json::Array(items), Some(element)) => {
            sequence(ty, items.iter().map(|item| from_json(element, item)))
        }
        (Json::Object(entries), Some(element)) => Value::map(
            element.clone(),
            entries.iter().map(|(key, item)| (key.as_str(), from_json(element, item))),
        ),
        _ => terrane_value::json::decode(&json.to_string(), ty).unwrap(),
    }
}

fn to_json(value: &Value) -> Json {
    match value.data() {
        Data::Unknown(..) => UNKNOWN.into(),
        Data::List(items) | Data::Set(items) => items.iter().map(to_json).collect(),
        Data::Map(entries) | Data::Object(entries) => {
            entries.iter().map(|(key, item)| (&**key, to_json(item))).collect()
        }
        _ => terrane_value::json::encode_plain(value).unwrap().parse().unwrap(),
    }
}
