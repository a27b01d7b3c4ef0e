//! What clients ask before they call an API: the metadata server, and tokens.

use http::{HeaderValue, StatusCode};
use serde_json::json;

use crate::Options;
use crate::address::METADATA_HOST;
use crate::exchange::{Request, Response, json_reply, refusal, reply};

const DEFAULT_TOKEN: &str = "terrane";
const DEFAULT_EMAIL: &str = "terrane@example.com";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

pub fn token(options: &Options) -> String {
    options.caller.as_deref().map_or_else(|| DEFAULT_TOKEN.into(), terrane_cloud::token_for)
}

fn email(options: &Options) -> &str {
    let member = options.caller.as_deref().and_then(|member| member.split_once(':'));
    member.map_or(DEFAULT_EMAIL, |(_, email)| email)
}

/// Whatever credentials a client shows, it gets the server's one token.
fn grant(options: &Options) -> Response {
    json_reply(&json!({"access_token": token(options), "token_type": "Bearer", "expires_in": 3599}))
}

pub fn answer(options: &Options, request: &Request) -> Option<Response> {
    Some(match (request.uri().host()?, request.uri().path()) {
        (METADATA_HOST, path) => {
            let mut response = metadata(options, path);
            response.headers_mut().insert("metadata-flavor", HeaderValue::from_static("Google"));
            response
        }
        ("oauth2.googleapis.com", "/token")
        | ("sts.googleapis.com", "/v1/token")
        | ("accounts.google.com", "/o/oauth2/token")
        | ("www.googleapis.com", "/oauth2/v4/token") => grant(options),
        _ => return None,
    })
}

/// It names no project, which a client would take for its default.
fn metadata(options: &Options, path: &str) -> Response {
    let text = |text: &str| reply("application/text", text);
    let account = path.strip_prefix("/computeMetadata/v1/instance/service-accounts/");
    match (path, account.and_then(|rest| rest.split_once('/')).map(|(_, entry)| entry)) {
        ("/", _) => text("computeMetadata/\n"),
        ("/computeMetadata/v1/universe/universe-domain", _) => text("googleapis.com"),
        (_, Some("")) => json_reply(&json!({"email": email(options), "scopes": [SCOPE]})),
        (_, Some("email")) => text(email(options)),
        (_, Some("token")) => grant(options),
        _ => refusal(StatusCode::NOT_FOUND, format!("The metadata server has no {path}.")),
    }
}
