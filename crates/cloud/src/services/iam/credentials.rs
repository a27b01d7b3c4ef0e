//! IAM Credentials: acting as a service account, and asking who one is.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use http::Method as Verb;
use jiff::SignedDuration;
use rcgen::{KeyPair, SigningKey};
use serde_json::{Value, json};

use super::account_alias;
use super::accounts::SERVICE_ACCOUNT;
use super::keys::{failed, generate, key_id};
use crate::call::Call;
use crate::caller::DEFAULT_CALLER;
use crate::fields::{duration, items, text};
use crate::formats::{DURATION, bytes};
use crate::guards::callers;
use crate::kind::{Api, Kind, Method};
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::schema::Type::Known;
use crate::schema::{Field, field};
use crate::store::{Record, Tx, View};
use crate::{resource, token_for};

const HOUR: SignedDuration = SignedDuration::from_hours(1);
const LONGEST_LIFE: SignedDuration = SignedDuration::from_hours(12);
/// The key that Google keeps for an account. It is made when something is first signed.
const SIGNING_KEY: &str = "_signingKey";

pub static API: Api =
    Api { must_be_enabled: false, ..Api::new("iamcredentials.googleapis.com", &[&CREDENTIALS]) };

static CREDENTIALS: Kind = Kind {
    any_project: true,
    methods: &[
        Method::object(Verb::POST, ":generateAccessToken", access_token).needs(""),
        Method::object(Verb::POST, ":generateIdToken", id_token).needs(""),
        Method::object(Verb::POST, ":signBlob", sign_blob).needs(""),
        Method::object(Verb::POST, ":signJwt", sign_jwt).needs(""),
    ],
    ..Kind::new(&API, "ServiceAccount", "projects/*/serviceAccounts")
};

pub static OPENID: Api = Api::new("openidconnect.googleapis.com", &[&USERINFO]);

static USERINFO: Kind = Kind {
    methods: &[Method::collection(Verb::GET, |tx, _| {
        let email = tx.caller().unwrap_or(DEFAULT_CALLER).rsplit(':').next();
        Ok(json!({"email": email, "email_verified": true}))
    })
    .needs("")],
    ..Kind::new(&OPENID, "Userinfo", "userinfo")
};

static PAYLOAD: &[Field] = &[field("payload", Known).required()];

/// The account of the call, if the caller may `verb` it through the request's delegates.
fn account(view: &View, call: &Call, request: &Value, verb: &str) -> Result<Record> {
    let mut actor = view.caller().map(str::to_owned);
    let mut step = |id: &str, verb: &str| {
        let unknown = || Refusal::not_found(format!("Not found; Gaia id not found for email {id}"));
        let account = view.find(&account_alias(id))?.ok_or_else(unknown)?;
        let permission = SERVICE_ACCOUNT.permission(verb);
        if let Some(actor) = &actor
            && !callers::may(view, actor, &permission, &account.name)?
        {
            return Err(Refusal::forbidden(format!(
                "Permission '{permission}' denied on resource (or it may not exist)."
            )));
        }
        if account.body["disabled"] == true {
            return Err(Refusal::precondition(format!("Service account {id} is disabled.")));
        }
        actor = Some(member(&account));
        Ok(account)
    };
    for delegate in items(&request["delegates"]) {
        step(last_segment(text(delegate)), "implicitDelegation")?;
    }
    step(&call.id, verb)
}

fn member(account: &Record) -> String {
    format!("serviceAccount:{}", text(&account.body["email"]))
}

fn access_token(tx: &Tx, call: &Call) -> Result<Value> {
    static FIELDS: &[Field] = &[field("scope", Known).required(), field("lifetime", DURATION)];
    let request = call.read(tx, "GenerateAccessTokenRequest", FIELDS)?;
    let life = duration(text(&request["lifetime"])).unwrap_or(HOUR);
    let end = (tx.now().checked_add(life).ok())
        .filter(|_| life.is_positive() && life <= LONGEST_LIFE)
        .ok_or_else(|| Refusal::invalid("The lifetime must be positive and at most 43200s."))?;
    let token = token_for(&member(&account(tx, call, &request, "getAccessToken")?));
    Ok(json!({"accessToken": token, "expireTime": format!("{end:.0}")}))
}

fn id_token(tx: &Tx, call: &Call) -> Result<Value> {
    static FIELDS: &[Field] = &[field("audience", Known).required()];
    let request = call.read(tx, "GenerateIdTokenRequest", FIELDS)?;
    let account = account(tx, call, &request, "getOpenIdToken")?;
    let (id, now) = (&account.body["uniqueId"], tx.now().as_second());
    let mut claims = json!({
        "iss": "https://accounts.google.com",
        "aud": request["audience"],
        "azp": id,
        "sub": id,
        "iat": now,
        "exp": now + HOUR.as_secs(),
    });
    if request["includeEmail"] == true {
        (claims["email"], claims["email_verified"]) = (account.body["email"].clone(), true.into());
    }
    Ok(json!({"token": jwt(tx, account, &claims)?}))
}

fn sign_blob(tx: &Tx, call: &Call) -> Result<Value> {
    let request = call.read(tx, "SignBlobRequest", PAYLOAD)?;
    let account = account(tx, call, &request, "signBlob")?;
    let id = key_id(&account.name);
    let signature = sign(tx, account, &bytes("payload", &request["payload"])?)?;
    Ok(json!({"keyId": id, "signedBlob": BASE64_STANDARD.encode(signature)}))
}

fn sign_jwt(tx: &Tx, call: &Call) -> Result<Value> {
    let request = call.read(tx, "SignJwtRequest", PAYLOAD)?;
    let claims = (text(&request["payload"]).parse().ok().filter(Value::is_object))
        .ok_or_else(|| Refusal::invalid("The payload must be a JSON object."))?;
    let account = account(tx, call, &request, "signJwt")?;
    Ok(json!({"keyId": key_id(&account.name), "signedJwt": jwt(tx, account, &claims)?}))
}

fn jwt(tx: &Tx, account: Record, claims: &Value) -> Result<String> {
    let header = json!({"alg": "RS256", "kid": key_id(&account.name), "typ": "JWT"});
    let signed = [&header, claims].map(|part| BASE64_URL.encode(part.to_string())).join(".");
    Ok(format!("{signed}.{}", BASE64_URL.encode(sign(tx, account, signed.as_bytes())?)))
}

fn sign(tx: &Tx, mut account: Record, message: &[u8]) -> Result<Vec<u8>> {
    if let Some(pem) = account.body[SIGNING_KEY].as_str() {
        return KeyPair::from_pem(pem).and_then(|pair| pair.sign(message)).map_err(failed);
    }
    let pair = generate()?;
    account.body[SIGNING_KEY] = pair.serialize_pem().into();
    resource::put(tx, &SERVICE_ACCOUNT, &account.name, None, account.body)?;
    pair.sign(message).map_err(failed)
}
