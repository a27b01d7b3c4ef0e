use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use http::header::{CONTENT_TYPE, HeaderValue};
use http::{Request, Response};
use jiff::Timestamp;
use percent_encoding::percent_decode;
use rusqlite::Connection;
use serde_json::Value;

use crate::fields::{entries, text};
use crate::refusal::{Envelope, Refusal, Result};
use crate::router::{self, Route};

use crate::store::{self, Memo, Record, Surroundings, Tx};
use crate::{
    ASSUMED, Fact, Object, Options, ServerIdentity, StoreError, assumptions, caller, services,
};

/// The header that carries a request's origin: any text, percent-encoded.
pub const ORIGIN_HEADER: &str = "x-terrane-origin";

/// An embedded Google Cloud. Requests run one at a time, each in its own transaction.
pub struct Cloud(Mutex<Inner>);

pub(crate) struct Inner {
    pub(crate) connection: Connection,
    options: Options,
    expected: BTreeSet<(String, String)>,
    memo: Memo,
    keeps_reliances: bool,
}

impl Cloud {
    /// Opens the store at `path`, or creates it in an existing folder.
    pub fn open(path: &Path, options: Options) -> std::result::Result<Self, StoreError> {
        Ok(Self::over(store::open(path)?, options))
    }

    /// A cloud that is gone when it is dropped.
    pub fn in_memory(options: Options) -> std::result::Result<Self, StoreError> {
        Ok(Self::over(store::in_memory()?, options))
    }

    fn over(connection: Connection, options: Options) -> Self {
        let (expected, memo) = Default::default();
        Self(Mutex::new(Inner { connection, options, expected, memo, keeps_reliances: true }))
    }

    /// Brings a project into being, as a request that names it does. The error says why not.
    pub fn name_project(&self, id: &str) -> std::result::Result<(), String> {
        let named = self.lock().transact(|connection, around| {
            let tx = Tx::new(connection, around, None);
            tx.attempt(|| tx.as_google(|| services::spring(&tx, "projects", id)))
        });
        named.map(drop).map_err(words)
    }

    /// Says that the caller itself enables `service`, such as `compute.googleapis.com`, in the
    /// project with this id or number, or in any. In a project that is only named the service then
    /// starts off, unless Google enables it by default or the project has used it already.
    ///
    /// This lasts as long as `self`, and is not stored.
    pub fn expect_enabling(&self, project: Option<&str>, service: &str) {
        self.lock().expected.insert((service.to_owned(), project.unwrap_or_default().to_owned()));
    }

    /// Takes the object with this full name to exist, as little as it can be, with the origin
    /// [`ASSUMED`]. False if no object can have the name.
    pub fn assume(&self, name: &str) -> bool {
        let assumed = self.lock().transact(|connection, around| {
            let tx = Tx::new(connection, around, Some(ASSUMED)).by(None, true);
            tx.attempt(|| assumptions::assume(&tx, name))
        });
        assumed.unwrap_or(false)
    }

    /// Turns off every object's protection from deletion. The error says why that failed.
    pub fn lift_protections(&self) -> std::result::Result<(), String> {
        self.lock()
            .transact(|connection, around| {
                assumptions::lift_protections(&Tx::new(connection, around, None))
            })
            .map_err(words)
    }

    /// Answers a request to one of Google's absolute URLs. A refused request changes nothing.
    pub fn handle(&self, request: Request<Vec<u8>>) -> Response<Vec<u8>> {
        self.respond(&request, false)
    }

    /// Answers a request that describes what already exists in Google's cloud. Its objects are
    /// stored past the rules, with the ids and addresses that it gives.
    pub fn load(&self, request: Request<Vec<u8>>) -> Response<Vec<u8>> {
        self.respond(&request, true)
    }

    fn respond(&self, request: &Request<Vec<u8>>, loading: bool) -> Response<Vec<u8>> {
        self.answer(request, loading).unwrap_or_else(|refusal| {
            let envelope = router::api(request.uri()).map_or(Envelope::Both, |api| api.envelope);
            let status = refusal.code;
            let mut response = json_response(&refusal.into_body(envelope));
            *response.status_mut() = status;
            response
        })
    }

    /// The object with this full resource name.
    pub fn object(&self, name: &str) -> std::result::Result<Option<Object>, StoreError> {
        self.read(|tx| tx.find(name)?.map(|record| describe(tx, record)).transpose())
    }

    /// Whether the cloud serves the Kubernetes API at `host`, an address or an `https` URL. It never
    /// does for a cluster that was loaded, whose endpoint is a real host.
    pub fn serves_cluster(&self, host: &str) -> std::result::Result<bool, StoreError> {
        Ok(self.cluster_identity(host)?.is_some())
    }

    /// The certificate and key with which TLS is ended for such a host.
    pub fn cluster_identity(
        &self,
        host: &str,
    ) -> std::result::Result<Option<ServerIdentity>, StoreError> {
        let url = host.parse::<http::Uri>().ok().filter(|url| {
            url.port_u16().unwrap_or(443) == 443 && url.scheme_str().unwrap_or("https") == "https"
        });
        let Some(host) = url.as_ref().and_then(http::Uri::host) else { return Ok(None) };
        self.read(|tx| Ok(services::container::cluster_at(tx, host)?.map(|(_, identity)| identity)))
    }

    /// Whether a boolean constraint of Organization Policy is enforced in the project with this id.
    pub fn enforces(&self, project: &str, constraint: &str) -> std::result::Result<bool, String> {
        self.lock()
            .transact(|connection, around| {
                let (tx, name) =
                    (Tx::new(connection, around, None), services::project_name(project));
                Ok(services::org_policy::Effective::at(&tx, &name, constraint)?.is_enforced())
            })
            .map_err(words)
    }

    /// Every object, in order of name.
    pub fn objects(&self) -> std::result::Result<Vec<Object>, StoreError> {
        self.read(|tx| tx.all()?.into_iter().map(|record| describe(tx, record)).collect())
    }

    /// What the requests with this origin relied on, refused ones included, in order of name.
    /// Each fact is as it was last seen. What the origin itself made is left out.
    pub fn relied_on(&self, origin: &str) -> std::result::Result<Vec<Fact>, StoreError> {
        self.read(|tx| tx.reliances(origin))
    }

    /// From now on what requests rely on is not recorded, which spares their time.
    pub fn stop_recording(&self) {
        self.lock().keeps_reliances = false;
    }

    /// Makes the cloud a new one, for every process that has its store open.
    pub fn clear(&self) -> std::result::Result<(), StoreError> {
        let mut inner = self.lock();
        inner.memo.clear();
        store::clear(&mut inner.connection)
    }

    fn answer(&self, request: &Request<Vec<u8>>, loading: bool) -> Result<Response<Vec<u8>>> {
        let (origin, caller) = (origin(request)?, caller::named_in(request.headers())?);
        let mut inner = self.lock();
        let keeps_reliances = inner.keeps_reliances;
        inner.transact(|connection, surroundings| {
            let tx =
                Tx::new(connection, surroundings, origin.as_deref()).by(caller.as_deref(), loading);
            let reply = tx
                .attempt(|| services::transfer(&tx, request).transpose())
                .transpose()
                .unwrap_or_else(|| {
                    let route = Route::of(request)?;
                    // What springs into being has no origin, and stays even if the request is refused.
                    let (call, method) = tx.by_itself(|tx| tx.attempt(|| route.resolve(tx)))?;
                    Ok(json_response(&tx.attempt(|| router::dispatch(&tx, &call, method))?))
                });
            if keeps_reliances {
                tx.keep_reliances()?;
            }
            reply
        })
    }

    fn read<T>(
        &self,
        query: impl FnOnce(&Tx) -> store::Result<T>,
    ) -> std::result::Result<T, StoreError> {
        self.lock().transact(|connection, around| query(&Tx::new(connection, around, None)))
    }

    /// A panic rolls its transaction back, so a poisoned lock guards nothing half done.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Inner {
    /// Commits whatever `work` returns: [`Tx::attempt`] is what undoes a refused change.
    fn transact<T, E: From<rusqlite::Error>>(
        &mut self,
        work: impl FnOnce(&Connection, &Surroundings) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let transaction =
            self.connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        // It comes back only with a commit, so it never outlives what it saw.
        let mut memo = std::mem::take(&mut self.memo);
        memo.keep_current(&transaction)?;
        let ids = RefCell::new(&mut self.options.ids);
        let surroundings = Surroundings {
            now: Timestamp::try_from((self.options.clock)()).unwrap_or(Timestamp::MAX),
            operation_polls: self.options.operation_polls,
            projects_spring_on_look_up: self.options.projects_spring_on_look_up,
            expected: &self.expected,
            ids: &|| ids.borrow_mut()(),
            memo: RefCell::new(memo),
            unsaved: Cell::new(0),
        };
        let outcome = work(&transaction, &surroundings);
        // After some faults SQLite has rolled back already, and the fault is what to report.
        if outcome.is_ok() || !transaction.is_autocommit() {
            transaction.commit()?;
            self.memo = surroundings.memo.into_inner();
        }
        outcome
    }
}

pub(crate) fn json_response(body: &Value) -> Response<Vec<u8>> {
    let mut response = Response::new(body.to_string().into_bytes());
    let json = HeaderValue::from_static("application/json; charset=UTF-8");
    response.headers_mut().insert(CONTENT_TYPE, json);
    response
}

fn words(refusal: Refusal) -> String {
    text(&refusal.into_body(Envelope::Status)["error"]["message"]).to_owned()
}

fn origin(request: &Request<Vec<u8>>) -> Result<Option<String>> {
    let Some(header) = request.headers().get(ORIGIN_HEADER) else { return Ok(None) };
    match percent_decode(header.as_bytes()).decode_utf8() {
        Ok(origin) => Ok(Some(origin.into_owned())),
        Err(_) => Err(Refusal::invalid(format!("{ORIGIN_HEADER} is not percent-encoded UTF-8."))),
    }
}

fn describe(tx: &Tx, record: Record) -> store::Result<Object> {
    let elements = tx.elements(&record.name)?;
    let Record { name, kind, origin, changed_by, .. } = record.clone();
    let is_public = |(name, _): &(&str, _)| !name.starts_with(crate::draft::PRIVATE);
    let body = match services::kind_named(&kind) {
        Some(kind) => kind.show(tx, record)?,
        None => entries(&record.body).filter(is_public).map(|(k, v)| (k, v.clone())).collect(),
    };
    Ok(Object { name, kind, body, origin, changed_by, elements })
}
