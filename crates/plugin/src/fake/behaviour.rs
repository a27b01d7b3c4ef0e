//! How the fake provider answers. A block's `quirk` asks it to misbehave.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use prost::Message;
use terrane_address::Mode;
use terrane_provider::Schema;
use terrane_value::{Type, Value, json};
use tokio::sync::Notify;

use super::{hang, note, schemas};
use crate::cache::Description;
use crate::catalog::Catalog;
use crate::grpc::frame;
use crate::messages::{self as wire, *};
use crate::{codec, lock};

pub struct Fake {
    description: Description,
    catalog: Catalog,
    token: Mutex<String>,
    stopped: Notify,
    renewed: Notify,
}

/// `?` when unknown and `-` when null.
fn text<'v>(object: &'v Value, name: &str) -> &'v str {
    object
        .get(name)
        .map_or("-", |value| value.as_str().unwrap_or(if value.is_known() { "-" } else { "?" }))
}

fn say(severity: i32, summary: &str, attribute: Option<&str>) -> Vec<Diagnostic> {
    let path = |name: &str| AttributePath {
        steps: vec![Step { attribute: Some(name.into()), ..Step::default() }],
    };
    vec![Diagnostic {
        severity,
        summary: summary.into(),
        detail: String::new(),
        attribute: attribute.map(path),
    }]
}

fn error_if(wrong: bool, summary: &str, attribute: Option<&str>) -> Vec<Diagnostic> {
    if wrong { say(1, summary, attribute) } else { Vec::new() }
}

fn encode(value: &Value, schema: &Schema) -> Option<DynamicValue> {
    codec::encode(value, schema.block.ty()).ok()?
}

fn decode(value: Option<DynamicValue>, schema: &Schema) -> Option<Value> {
    codec::decode(value, schema.block.ty()).ok()
}

fn stored(raw: Option<RawState>) -> Option<Value> {
    json::decode_implied(str::from_utf8(&raw?.json).ok()?).ok()
}

fn utf8(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}

impl Fake {
    pub fn new(eager: bool) -> Self {
        let description = schemas::description(eager);
        let catalog = Catalog::new(&description).expect("the schemas are well formed");
        Self {
            description,
            catalog,
            token: Mutex::default(),
            stopped: Notify::new(),
            renewed: Notify::new(),
        }
    }

    /// Nothing for a method that it lacks, or a request that it cannot read.
    pub async fn answer(&self, method: &str, request: Bytes) -> Option<Bytes> {
        match method {
            "GetProviderSchema" => {
                note("schemas");
                Some(frame(&SchemaResponse::decode(self.description.schemas.clone()).ok()?))
            }
            "GetResourceIdentitySchemas" => Some(frame(
                &IdentitySchemasResponse::decode(self.description.identities.clone()).ok()?,
            )),
            "ValidateProviderConfig"
            | "ValidateDataResourceConfig"
            | "ValidateEphemeralResourceConfig" => Some(frame(&())),
            "StopProvider" => {
                self.stopped.notify_one();
                Some(frame(&()))
            }
            "ConfigureProvider" => handle(request, |request| self.configure(request)),
            "ValidateResourceConfig" => handle(request, |request| self.validate(request)),
            "UpgradeResourceState" => handle(request, |request| self.upgrade(request)),
            "UpgradeResourceIdentity" => handle(request, |request| self.upgrade_identity(request)),
            "MoveResourceState" => handle(request, |request| self.convert(request)),
            "ImportResourceState" => handle(request, |request| self.import(request)),
            "ReadResource" => handle(request, |request| self.read(request)),
            "PlanResourceChange" => handle(request, |request| self.plan(request)),
            "ApplyResourceChange" => {
                Some(frame(&self.apply(Message::decode(request).ok()?).await?))
            }
            "ReadDataSource" => handle(request, |request| self.read_data(request)),
            "OpenEphemeralResource" => handle(request, |request| self.open(request)),
            "RenewEphemeralResource" => handle(request, |request: LeaseRequest| {
                note(&format!("renew {}", utf8(&request.private)));
                self.renewed.notify_one();
                Some(RenewResponse { private: request.private, ..RenewResponse::default() })
            }),
            "CloseEphemeralResource" => handle(request, |request: LeaseRequest| {
                note(&format!("close {}", utf8(&request.private)));
                Some(())
            }),
            "CallFunction" => handle(request, upper),
            _ => None,
        }
    }

    fn thing(&self) -> &Arc<Schema> {
        self.catalog.schema(Mode::Managed, "fake_thing").expect("it is declared")
    }

    fn named(&self, name: &str) -> Value {
        let blank = self.thing().block.empty_value();
        blank.with_entry("name", name.into()).with_entry("id", format!("id-{name}").into())
    }

    fn identity(&self, name: &str) -> Option<IdentityData> {
        codec::encode_identity(Some(&Value::object([("name", name.into())])), self.thing()).ok()?
    }

    fn name_in(&self, identity: Option<IdentityData>) -> Option<String> {
        let identity = codec::decode_identity(identity, self.thing()).ok()?;
        Some(identity.as_ref().map_or("-", |identity| text(identity, "name")).to_owned())
    }

    fn module_name(&self, meta: Option<DynamicValue>) -> Option<String> {
        Some(text(&decode(meta, self.catalog.meta.as_ref()?)?, "module_name").to_owned())
    }

    fn configure(&self, request: ConfigureRequest) -> Option<Verdict> {
        let token = text(&decode(request.config, &self.catalog.config)?, "token").to_owned();
        note(&format!("configure {token}"));
        let diagnostics = error_if(token == "bad", "Bad token", Some("token"));
        *lock(&self.token) = token;
        Some(Verdict { diagnostics })
    }

    fn validate(&self, request: ConfigRequest) -> Option<Verdict> {
        let config = decode(request.config, self.thing())?;
        let allowed =
            request.capabilities.is_some_and(|client| client.write_only_attributes_allowed);
        let mut diagnostics =
            error_if(text(&config, "name").is_empty(), "Empty name", Some("name"));
        diagnostics.extend(error_if(!allowed, "Write-only attributes are not allowed", None));
        Some(Verdict { diagnostics })
    }

    /// Version 0 of the object, and of its identity, called the name a title.
    fn upgrade(&self, request: UpgradeRequest) -> Option<ValueResponse> {
        let value = match request.version {
            0 => self.named(text(&stored(request.raw)?, "title")),
            _ => json::decode(utf8(&request.raw?.json), self.thing().block.ty()).ok()?,
        };
        Some(ValueResponse { value: encode(&value, self.thing()), diagnostics: Vec::new() })
    }

    fn upgrade_identity(&self, request: UpgradeRequest) -> Option<UpgradeIdentityResponse> {
        let identity = self.identity(text(&stored(request.raw)?, "title"));
        Some(UpgradeIdentityResponse { identity, diagnostics: Vec::new() })
    }

    fn convert(&self, request: MoveRequest) -> Option<MoveResponse> {
        note(&format!("move {} {}", request.source_provider, request.source_type));
        let source = stored(request.source)?;
        let name = text(source.get("input")?, "value");
        let (value, identity) = (encode(&self.named(name), self.thing()), self.identity(name));
        Some(MoveResponse { value, identity, private: "moved".into(), diagnostics: Vec::new() })
    }

    fn import(&self, request: wire::ImportRequest) -> Option<ImportResponse> {
        let name = if request.id.is_empty() { self.name_in(request.identity)? } else { request.id };
        let (value, identity) = (encode(&self.named(&name), self.thing()), self.identity(&name));
        let objects = vec![Imported {
            type_name: request.type_name,
            value,
            identity,
            private: "imported".into(),
        }];
        Some(ImportResponse { objects, diagnostics: Vec::new() })
    }

    fn read(
        &self,
        ReadRequest { current, private, identity, .. }: ReadRequest,
    ) -> Option<ReadResponse> {
        let object = decode(current.clone(), self.thing())?;
        let name = text(&object, "name");
        note(&format!(
            "read {name} private={} identity={}",
            utf8(&private),
            self.name_in(identity)?
        ));
        Some(ReadResponse {
            value: current,
            private,
            identity: self.identity(name),
            diagnostics: Vec::new(),
        })
    }

    fn plan(&self, request: PlanRequest) -> Option<PlanResponse> {
        let (prior, proposed) =
            (decode(request.prior, self.thing())?, decode(request.proposed, self.thing())?);
        let mut response = PlanResponse { private: "planned".into(), ..PlanResponse::default() };
        let mut planned = proposed.clone();
        if text(&proposed, "quirk") != "leak" {
            planned = self.thing().block.null_where(&planned, &|attribute| attribute.write_only);
        }
        if proposed.is_null() {
            response.private = "doomed".into();
            response.diagnostics = error_if(text(&prior, "quirk") == "guarded", "Guarded", None);
        } else if prior.is_null() {
            planned = planned.with_entry("id", Value::unknown(Type::String));
        } else {
            response.identity = request.identity;
            response.requires_replace.extend(say(0, "", Some("name")).pop()?.attribute);
        }
        if text(&proposed, "quirk") == "rekey"
            && text(&decode(request.config, self.thing())?, "password") == "new"
        {
            response.requires_replace.extend(say(0, "", Some("password")).pop()?.attribute);
        }
        Some(PlanResponse { value: encode(&planned, self.thing()), ..response })
    }

    async fn apply(&self, request: ApplyRequest) -> Option<ApplyResponse> {
        let (planned, config) =
            (decode(request.planned, self.thing())?, decode(request.config, self.thing())?);
        let private = utf8(&request.private);
        if planned.is_null() {
            let (prior, identity) =
                (decode(request.prior, self.thing())?, self.name_in(request.identity)?);
            note(&format!("delete {} private={private} identity={identity}", text(&prior, "name")));
            return Some(ApplyResponse {
                value: encode(&planned, self.thing()),
                ..ApplyResponse::default()
            });
        }
        let (name, password, module) =
            (text(&planned, "name"), text(&config, "password"), self.module_name(request.meta)?);
        let token = lock(&self.token).clone();
        note(&format!(
            "write {name} private={private} password={password} token={token} module={module}"
        ));
        let mut object = planned.with_entry("id", format!("id-{name}").into());
        match text(&planned, "quirk") {
            "crash" => {
                eprintln!(
                    "[DEBUG] sending a request\nAuthorization: hunter2\npanic: out of cheese\n\ngoroutine 1"
                );
                std::process::exit(2);
            }
            "hang" => hang("stuck in a loop"),
            "await-renewal" => self.renewed.notified().await,
            "await-stop" => {
                self.stopped.notified().await;
                return Some(ApplyResponse {
                    diagnostics: say(1, "Stopped", None),
                    ..ApplyResponse::default()
                });
            }
            "leak-late" => object = object.with_entry("password", password.into()),
            _ => {}
        }
        let (value, identity) = (encode(&object, self.thing()), self.identity(name));
        Some(ApplyResponse {
            value,
            identity,
            private: "applied".into(),
            ..ApplyResponse::default()
        })
    }

    fn read_data(&self, request: ReadDataRequest) -> Option<ValueResponse> {
        let (token, module) = (lock(&self.token).clone(), self.module_name(request.meta)?);
        let value = Value::object([("token", token.into()), ("module_name", module.into())]);
        let value = encode(&value, self.catalog.schema(Mode::Data, "fake_session")?);
        Some(ValueResponse { value, diagnostics: Vec::new() })
    }

    fn open(&self, request: ConfigRequest) -> Option<OpenResponse> {
        let schema = self.catalog.schema(Mode::Ephemeral, "fake_token")?;
        let config = decode(request.config, schema)?;
        let name = text(&config, "name");
        note(&format!("open {name}"));
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()? + Duration::from_millis(10);
        let soon = Timestamp { seconds: now.as_secs() as i64, nanos: now.subsec_nanos() as i32 };
        Some(OpenResponse {
            diagnostics: error_if(text(&config, "quirk") == "refuse", "Refused", None),
            renew_at: (text(&config, "quirk") == "expire").then_some(soon),
            value: encode(&config.with_entry("value", format!("secret-{name}").into()), schema),
            private: Bytes::copy_from_slice(name.as_bytes()),
        })
    }
}

fn handle<Q: Message + Default, R: Message>(
    request: Bytes,
    answer: impl FnOnce(Q) -> Option<R>,
) -> Option<Bytes> {
    Some(frame(&answer(Q::decode(request).ok()?)?))
}

fn upper(mut request: FunctionRequest) -> Option<FunctionResponse> {
    let argument = codec::decode(request.arguments.pop(), &Type::String).ok()?;
    Some(match argument.as_str()? {
        "" => FunctionResponse {
            value: None,
            error: Some(FunctionError { text: "is empty".into(), argument: Some(0) }),
        },
        text => FunctionResponse {
            value: codec::encode(&text.to_uppercase().into(), &Type::String).ok()?,
            error: None,
        },
    })
}
