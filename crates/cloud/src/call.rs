//! A request once it is routed.

use std::collections::HashMap;

use serde_json::Value;

use crate::kind::{Api, Kind};
use crate::names::{collection_of, relative};
use crate::refusal::{Refusal, Result};
use crate::schema::{self, Field, Reader};
use crate::store::{Record, Tx, View};

/// The project that a URL names. Both parts are empty when it names none.
#[derive(Clone, Default)]
pub struct Project {
    pub id: String,
    pub number: String,
}

impl Project {
    /// The relative name that `api` shows for an object of this project.
    pub fn shown(&self, api: &Api, full_name: &str) -> String {
        let name = relative(full_name);
        if !api.numbers_projects {
            return name.to_owned();
        }
        name.replacen(&format!("projects/{}/", self.id), &format!("projects/{}/", self.number), 1)
    }
}

#[derive(Clone)]
pub struct Call {
    /// The API that was called, which may be another version than the kind's own.
    pub api: &'static Api,
    pub kind: &'static Kind,
    /// The root of the API version that was called.
    pub root: &'static str,
    pub project: Project,
    /// The full name of the collection, by project id.
    pub collection: String,
    /// Empty in a call on the collection.
    pub id: String,
    pub verb: &'static http::Method,
    /// What follows the name in the URL.
    pub suffix: &'static str,
    pub query: HashMap<String, String>,
    /// Always an object.
    pub body: Value,
}

impl Call {
    pub fn name(&self) -> String {
        format!("{}/{}", self.collection, self.id)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// A parameter without which the request makes no sense.
    pub fn required(&self, name: &str) -> Result<&str> {
        let absent = || Refusal::invalid(format!("Required parameter: {name}")).reason("required");
        self.parameter(name).ok_or_else(absent)
    }

    /// The body of a custom method, read as the API's `schema` with `declared` laid over it.
    pub fn read(
        &self,
        view: &View,
        schema: &'static str,
        declared: &'static [Field],
    ) -> Result<Value> {
        let fields = self.api.fields(schema, declared);
        let reader = Reader { view, api: self.api, project: &self.project };
        let mut body = reader.object(fields, &self.body, "")?;
        schema::complete(fields, &mut body, "")?;
        Ok(body)
    }

    /// An object of the call's kind, as the version that was called shows it.
    pub fn show(&self, tx: &Tx, record: Record) -> Result<Value> {
        let mut body = self.kind.show(tx, record)?;
        if !self.root.contains("beta") {
            schema::drop_beta(self.kind.all_fields(), &mut body, "")?;
        }
        Ok(body)
    }

    /// The object in the body of a create or update request.
    pub fn input(&self) -> &Value {
        self.kind.wrapper.map_or(&self.body, |wrapper| &self.body[wrapper])
    }

    /// The object that holds the collection, for a kind that has a parent.
    pub fn parent(&self, view: &View) -> Result<Option<Record>> {
        let name = collection_of(&self.collection);
        self.kind.parent.map(|kind| self.require(view, kind, name)).transpose()
    }

    /// The object that the call is about.
    pub fn target(&self, view: &View) -> Result<Record> {
        self.require(view, self.kind, &(self.kind.locate)(view, self)?)
    }

    fn require(&self, view: &View, kind: &Kind, name: &str) -> Result<Record> {
        view.find(name)?.ok_or_else(|| (kind.missing)(&self.project.shown(kind.api, name)))
    }
}
