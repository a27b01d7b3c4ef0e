//! One request, once its URL is known.

use std::fmt::Display;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use flate2::read::GzDecoder;
use http::StatusCode;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use serde_json::{Value, json};
use terrane_cloud::Cloud;

use crate::{Shared, batch, identity};

pub type Request = http::Request<Vec<u8>>;
pub type Response = http::Response<Vec<u8>>;

/// A little over the largest upload that the cloud takes.
const MAX_BODY_BYTES: usize = 65 << 20;

pub async fn answer(shared: &Shared, url: String, request: http::Request<Incoming>) -> Response {
    let request = match read(url, request).await {
        Ok(request) => request,
        Err((status, why)) => return refusal(status, why),
    };
    if let Some(response) = identity::answer(&shared.options, &request) {
        return response;
    }
    if !shared.options.faults.latency.is_zero() {
        tokio::time::sleep(shared.options.faults.latency).await;
    }
    let respond = |request| {
        let handle = |request| shared.injector.around(request, |it| call(&shared.cloud, it));
        match &shared.trace {
            Some(trace) => trace.record(request, handle),
            None => handle(request),
        }
    };
    if batch::is_batch(&request) { batch::answer(&request, respond) } else { respond(request) }
}

/// Clients retry a 500 for minutes, and a closed connection too.
fn call(cloud: &Cloud, request: Request) -> Response {
    let (method, uri) = (request.method().clone(), request.uri().clone());
    catch_unwind(AssertUnwindSafe(|| cloud.handle(request))).unwrap_or_else(|_| {
        let why = format!("The embedded cloud failed on {method} {uri}. This is a bug in Terrane.");
        refusal(StatusCode::NOT_IMPLEMENTED, why)
    })
}

async fn read(
    url: String,
    request: http::Request<Incoming>,
) -> Result<Request, (StatusCode, String)> {
    let invalid = |what: &str, error: &dyn Display| {
        (StatusCode::BAD_REQUEST, format!("The request's {what} is not valid: {error}."))
    };
    let too_large = || {
        let why = format!("Request payload size exceeds the limit: {MAX_BODY_BYTES} bytes.");
        (StatusCode::PAYLOAD_TOO_LARGE, why)
    };
    let (mut head, mut incoming) = request.into_parts();
    head.uri = url.parse().map_err(|error| invalid("URL", &error))?;
    let declared = incoming.size_hint().lower();
    let mut body = Vec::new();
    while declared.max(body.len() as u64) <= MAX_BODY_BYTES as u64
        && let Some(frame) = incoming.frame().await
    {
        let frame = frame.map_err(|error| invalid("body", &error))?;
        body.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    if declared.max(body.len() as u64) > MAX_BODY_BYTES as u64 {
        // A client that is cut off while it sends never sees the answer.
        tokio::spawn(async move { while let Some(Ok(_)) = incoming.frame().await {} });
        return Err(too_large());
    }
    if head.headers.remove(CONTENT_ENCODING).is_some_and(|encoding| encoding == "gzip") {
        let packed = std::mem::take(&mut body);
        let mut unpacked = GzDecoder::new(&*packed).take(MAX_BODY_BYTES as u64 + 1);
        unpacked.read_to_end(&mut body).map_err(|error| invalid("gzip body", &error))?;
        if body.len() > MAX_BODY_BYTES {
            return Err(too_large());
        }
    }
    Ok(Request::from_parts(head, body))
}

/// Empty when it is absent or not text.
pub fn header<B>(request: &http::Request<B>, name: HeaderName) -> &str {
    request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub fn reply(content_type: &'static str, body: impl Display) -> Response {
    let mut response = Response::new(body.to_string().into_bytes());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn json_reply(body: &Value) -> Response {
    reply("application/json; charset=UTF-8", body)
}

/// An error of the server's own, in an envelope that the clients of every API read.
pub fn refusal(code: StatusCode, why: impl Display) -> Response {
    let (status, reason) = match code {
        StatusCode::FORBIDDEN => ("PERMISSION_DENIED", "forbidden"),
        StatusCode::NOT_FOUND => ("NOT_FOUND", "notFound"),
        StatusCode::TOO_MANY_REQUESTS => ("RESOURCE_EXHAUSTED", "rateLimitExceeded"),
        StatusCode::NOT_IMPLEMENTED => ("UNIMPLEMENTED", "notImplemented"),
        StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE => {
            ("UNAVAILABLE", "backendError")
        }
        _ => ("INVALID_ARGUMENT", "badRequest"),
    };
    let message = why.to_string();
    let mut response = json_reply(&json!({"error": {
        "code": code.as_u16(),
        "message": message,
        "errors": [{"domain": "global", "reason": reason, "message": message}],
        "status": status,
    }}));
    *response.status_mut() = code;
    response
}
