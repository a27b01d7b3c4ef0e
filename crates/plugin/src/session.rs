//! The calls that a configured plugin process takes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use terrane_address::Mode;
use terrane_provider::*;
use terrane_value::Value;

use crate::Substitutes;
use crate::catalog::Catalog;
use crate::codec::*;
use crate::connection::Connection;
use crate::messages::{self as wire, CAPABILITIES, DynamicValue, IdentityData};

pub struct Configured {
    pub catalog: Arc<Catalog>,
    pub connection: Arc<Connection>,
    pub substitutes: Option<Substitutes>,
    pub twin: Option<Arc<dyn Session>>,
}

pub fn schema_of<'c>(catalog: &'c Catalog, mode: Mode, type_name: &str) -> Outcome<&'c Schema> {
    catalog.schema(mode, type_name).map(|schema| &**schema).ok_or_else(|| {
        let detail = format!("The provider has no {} {type_name:?}.", mode.noun());
        Problem::error("Invalid resource type", detail)
    })
}

fn remote(
    schema: &Schema,
    value: Option<DynamicValue>,
    private: &[u8],
    identity: Option<IdentityData>,
) -> Outcome<Remote> {
    let (value, identity) = (decode(value, schema.block.ty())?, decode_identity(identity, schema)?);
    Ok(Remote { value, private: private.into(), identity })
}

fn lease(private: &[u8], renew_at: Option<wire::Timestamp>) -> Lease {
    let time = |wire::Timestamp { seconds, nanos }| {
        let since = Duration::new(seconds.try_into().ok()?, nanos.try_into().ok()?);
        SystemTime::UNIX_EPOCH.checked_add(since)
    };
    Lease { private: private.into(), renew_at: renew_at.and_then(time) }
}

fn lease_request(call: Call<'_>, lease: &Lease) -> wire::LeaseRequest {
    wire::LeaseRequest {
        type_name: call.type_name().into(),
        private: Bytes::copy_from_slice(&lease.private),
    }
}

impl Configured {
    /// Runs a call that needs its type's schema.
    fn with_schema<T>(
        &self,
        call: Call<'_>,
        task: impl FnOnce(&Schema) -> Outcome<Answer<T>>,
    ) -> Answer<T> {
        attempt(|| task(schema_of(&self.catalog, call.address.resource.mode, call.type_name())?))
    }

    /// A provider that takes `provider_meta` expects a value, if only a null.
    fn meta(&self, call: Call<'_>) -> Outcome<Option<DynamicValue>> {
        let Some(ty) = self.catalog.meta.as_ref().map(|schema| schema.block.ty()) else {
            return Ok(None);
        };
        encode(call.meta.unwrap_or(&Value::null(ty.clone())), ty)
    }

    fn substitutes(&self, call: Call<'_>, object: &Value) -> Vec<(&'static str, Value)> {
        let rule = self.substitutes.as_ref().filter(|_| !object.is_null());
        rule.map(|rule| rule(call.type_name(), object)).unwrap_or_default()
    }

    fn substituted(&self, call: Call<'_>, object: &Value) -> Value {
        let set = |object: Value, (name, value)| object.with_entry(name, value);
        self.substitutes(call, object).into_iter().fold(object.clone(), set)
    }

    /// Undoes the substitutions in an answer about `original`.
    fn restored(&self, call: Call<'_>, original: &Value, mut answer: Remote) -> Remote {
        for (name, _) in self.substitutes(call, original) {
            if let Some(own) = original.get(name).filter(|_| !answer.value.is_null()) {
                answer.value = answer.value.with_entry(name, own.clone());
            }
        }
        answer
    }

    fn import_by(&self, call: Call<'_>, id: &str, identity: Option<&Value>) -> Answer<Remote> {
        self.with_schema(call, |schema| {
            let request = wire::ImportRequest {
                type_name: call.type_name().into(),
                id: id.into(),
                capabilities: CAPABILITIES,
                identity: encode_identity(identity, schema)?,
            };
            let wire::ImportResponse { objects, diagnostics } =
                self.connection.call("ImportResourceState", &request)?;
            let found = match <[_; 1]>::try_from(objects) {
                Ok([found]) => remote(schema, found.value, &found.private, found.identity),
                Err(none) if none.is_empty() => Err(Problem::error(
                    "Import returned no resources",
                    "The provider found nothing to import.",
                )),
                Err(several) => {
                    let detail = format!(
                        "The provider found {} objects, and an import takes one.",
                        several.len()
                    );
                    Err(Problem::error("Multiple import states not supported", detail))
                }
            };
            Ok(answer(diagnostics, found))
        })
    }
}

impl Session for Configured {
    fn upgrade(&self, call: Call<'_>, version: u64, stored: Stored<'_>) -> Answer<Value> {
        self.with_schema(call, |schema| {
            let request = wire::UpgradeRequest {
                type_name: call.type_name().into(),
                version,
                raw: Some(raw(stored)),
            };
            let wire::ValueResponse { value, diagnostics } =
                self.connection.call("UpgradeResourceState", &request)?;
            Ok(answer(diagnostics, decode(value, schema.block.ty())))
        })
    }

    fn upgrade_identity(&self, call: Call<'_>, stored: StoredIdentity<'_>) -> Answer<Value> {
        self.with_schema(call, |schema| {
            let (version, raw) = (stored.version, Some(raw(Stored::Json(stored.json))));
            let request = wire::UpgradeRequest { type_name: call.type_name().into(), version, raw };
            let wire::UpgradeIdentityResponse { identity, diagnostics } =
                self.connection.call("UpgradeResourceIdentity", &request)?;
            let identity = decode_identity(identity, schema);
            Ok(answer(
                diagnostics,
                identity.map(|found| found.unwrap_or(Value::null(terrane_value::Type::Dynamic))),
            ))
        })
    }

    fn convert(&self, call: Call<'_>, source: Foreign<'_>) -> Answer<Remote> {
        if !self.catalog.capabilities.move_resource_state {
            return Answer::failed(Problem::cannot_convert(call.type_name()));
        }
        self.with_schema(call, |schema| {
            let request = wire::MoveRequest {
                source_provider: source.provider.to_string(),
                source_type: source.type_name.into(),
                source_version: source.version,
                source: Some(raw(source.stored)),
                target_type: call.type_name().into(),
                source_private: Bytes::copy_from_slice(source.private),
                source_identity: source.identity.map(|identity| raw(Stored::Json(identity.json))),
                source_identity_version: source.identity.map_or(0, |identity| identity.version),
            };
            let moved: wire::MoveResponse = self.connection.call("MoveResourceState", &request)?;
            Ok(answer(
                moved.diagnostics,
                remote(schema, moved.value, &moved.private, moved.identity),
            ))
        })
    }

    fn read(&self, call: Call<'_>, current: &Remote) -> Answer<Remote> {
        self.with_schema(call, |schema| {
            let request = wire::ReadRequest {
                type_name: call.type_name().into(),
                current: encode(&self.substituted(call, &current.value), schema.block.ty())?,
                private: Bytes::copy_from_slice(&current.private),
                meta: self.meta(call)?,
                capabilities: CAPABILITIES,
                identity: encode_identity(current.identity.as_ref(), schema)?,
            };
            let read: wire::ReadResponse = self.connection.call("ReadResource", &request)?;
            let object = remote(schema, read.value, &read.private, read.identity);
            Ok(answer(
                read.diagnostics,
                object.map(|object| self.restored(call, &current.value, object)),
            ))
        })
    }

    fn plan(
        &self,
        call: Call<'_>,
        PlanRequest { prior, proposed, config }: PlanRequest<'_>,
    ) -> Answer<Planned> {
        self.with_schema(call, |schema| {
            let ty = schema.block.ty();
            let request = wire::PlanRequest {
                type_name: call.type_name().into(),
                prior: encode(&prior.value, ty)?,
                proposed: encode(proposed, ty)?,
                config: encode(config, ty)?,
                private: Bytes::copy_from_slice(&prior.private),
                meta: self.meta(call)?,
                capabilities: CAPABILITIES,
                identity: encode_identity(prior.identity.as_ref(), schema)?,
            };
            let plan: wire::PlanResponse = self.connection.call("PlanResourceChange", &request)?;
            let planned =
                remote(schema, plan.value, &plan.private, plan.identity).map(|object| Planned {
                    object,
                    replace: plan.requires_replace.into_iter().map(path).collect(),
                    lenient: plan.legacy_type_system,
                });
            Ok(answer(plan.diagnostics, planned))
        })
    }

    fn plan_delete(&self, call: Call<'_>, prior: &Remote) -> Answer<Arc<[u8]>> {
        if !self.catalog.capabilities.plan_destroy {
            return Answer::ok(prior.private.clone());
        }
        let null = &Value::null(prior.value.ty().clone());
        let mut answer = self.plan(call, PlanRequest { prior, proposed: null, config: null });
        if answer.value.as_ref().is_some_and(|planned| !planned.object.value.is_null()) {
            let detail = "Asked to plan a deletion, the provider planned to keep the object.";
            answer.problems.push(Problem::error("Provider produced invalid plan", detail));
        }
        answer.map(|planned| planned.object.private)
    }

    fn apply(
        &self,
        call: Call<'_>,
        ApplyRequest { prior, planned, config }: ApplyRequest<'_>,
    ) -> Answer<Applied> {
        self.with_schema(call, |schema| {
            let ty = schema.block.ty();
            let request = wire::ApplyRequest {
                type_name: call.type_name().into(),
                prior: encode(&self.substituted(call, prior), ty)?,
                planned: encode(&self.substituted(call, &planned.value), ty)?,
                config: encode(&self.substituted(call, config), ty)?,
                private: Bytes::copy_from_slice(&planned.private),
                meta: self.meta(call)?,
                identity: encode_identity(planned.identity.as_ref(), schema)?,
            };
            let is_heard = !self.connection.is_lost();
            let in_doubt = |problem: Problem| problem.leaving_doubt(is_heard);
            let done: wire::ApplyResponse =
                self.connection.call("ApplyResourceChange", &request).map_err(in_doubt)?;
            let object = remote(schema, done.value, &done.private, done.identity).map_err(in_doubt);
            let original = if planned.value.is_null() { prior } else { &planned.value };
            let object = object.map(|object| self.restored(call, original, object));
            Ok(answer(
                done.diagnostics,
                object.map(|object| Applied { object, lenient: done.legacy_type_system }),
            ))
        })
    }

    fn import(&self, call: Call<'_>, id: &str) -> Answer<Remote> {
        self.import_by(call, id, None)
    }

    fn import_id(&self, call: Call<'_>, planned: &Value) -> Option<String> {
        self.twin.as_ref()?.import_id(call, planned)
    }

    fn import_identity(&self, call: Call<'_>, identity: &Value) -> Answer<Remote> {
        self.import_by(call, "", Some(identity))
    }

    fn read_data(&self, call: Call<'_>, config: &Value) -> Answer<Value> {
        self.with_schema(call, |schema| {
            let request = wire::ReadDataRequest {
                type_name: call.type_name().into(),
                config: encode(&self.substituted(call, config), schema.block.ty())?,
                meta: self.meta(call)?,
                capabilities: CAPABILITIES,
            };
            let wire::ValueResponse { value, diagnostics } =
                self.connection.call("ReadDataSource", &request)?;
            Ok(answer(diagnostics, decode(value, schema.block.ty())))
        })
    }

    fn open(&self, call: Call<'_>, config: &Value) -> Answer<(Value, Lease)> {
        self.with_schema(call, |schema| {
            let request = wire::ConfigRequest {
                type_name: call.type_name().into(),
                config: encode(&self.substituted(call, config), schema.block.ty())?,
                capabilities: CAPABILITIES,
            };
            let opened: wire::OpenResponse =
                self.connection.call("OpenEphemeralResource", &request)?;
            let value = decode(opened.value, schema.block.ty());
            let value = value.map(|value| self.restored(call, config, Remote::new(value)).value);
            Ok(answer(
                opened.diagnostics,
                value.map(|value| (value, lease(&opened.private, opened.renew_at))),
            ))
        })
    }

    fn renew(&self, call: Call<'_>, held: &Lease) -> Answer<Lease> {
        attempt(|| {
            let renewed: wire::RenewResponse =
                self.connection.call("RenewEphemeralResource", &lease_request(call, held))?;
            Ok(answer(renewed.diagnostics, Ok(lease(&renewed.private, renewed.renew_at))))
        })
    }

    fn close(&self, call: Call<'_>, held: &Lease) -> Vec<Problem> {
        let closed = self
            .connection
            .call::<wire::Verdict>("CloseEphemeralResource", &lease_request(call, held));
        closed.map_or_else(|problem| vec![problem], |closed| problems(closed.diagnostics))
    }
}
