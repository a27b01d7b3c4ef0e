//! Several calls in one `multipart/mixed` request, as gcloud sends them to Compute.

use http::header::{AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, StatusCode, Uri};

use crate::address;
use crate::exchange::{Request, Response, header, refusal};

const BOUNDARY: &str = "batch_terrane_4f1c9a7e52d8b306";
const MAX_CALLS: usize = 1000;

pub fn is_batch(request: &Request) -> bool {
    request.uri().path().starts_with("/batch/") && request.method() == http::Method::POST
}

pub fn answer(batch: &Request, respond: impl Fn(Request) -> Response) -> Response {
    let Some(calls) = calls(batch).filter(|calls| (1..=MAX_CALLS).contains(&calls.len())) else {
        let why = format!("A batch must be multipart/mixed, with 1 to {MAX_CALLS} HTTP requests.");
        return refusal(StatusCode::BAD_REQUEST, why);
    };
    let mut body = String::new();
    for (id, request) in calls {
        let response = respond(request);
        let (status, text) = (response.status(), String::from_utf8_lossy(response.body()));
        body += &format!(
            "--{BOUNDARY}\r\nContent-Type: application/http\r\nContent-ID: <response-{id}>\r\n\r\n\
             HTTP/1.1 {status}\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n{text}\r\n"
        );
    }
    let mut response = Response::new(format!("{body}--{BOUNDARY}--\r\n").into_bytes());
    let content_type = HeaderValue::try_from(format!("multipart/mixed; boundary={BOUNDARY}"));
    response.headers_mut().extend(content_type.map(|value| (CONTENT_TYPE, value)));
    response
}

/// Each call with its id.
fn calls(batch: &Request) -> Option<Vec<(String, Request)>> {
    let boundary = header(batch, CONTENT_TYPE).split_once("boundary=")?.1.split(';').next()?;
    let body = str::from_utf8(batch.body()).ok()?.replace("\r\n", "\n");
    let delimiter = format!("--{}", boundary.trim_matches('"'));
    let parts = body.split(&delimiter).skip(1).take_while(|part| !part.starts_with("--"));
    parts.take(MAX_CALLS + 1).map(|part| call(batch, part)).collect()
}

fn call(batch: &Request, part: &str) -> Option<(String, Request)> {
    let (envelope, message) = part.split_once("\n\n")?;
    let mut fields = envelope.lines().filter_map(|line| line.split_once(':'));
    let id = fields.find(|(name, _)| name.eq_ignore_ascii_case("content-id")).unwrap_or_default().1;
    let (head, body) = message.split_once("\n\n").unwrap_or((message, ""));
    let mut words = head.split_ascii_whitespace();
    let (method, uri) = (words.next()?, words.next()?.parse::<Uri>().ok()?);
    let url = match uri.path().split('/').nth(1).is_some_and(address::is_google) {
        true => address::of_endpoint(&uri, header(batch, USER_AGENT)),
        false => address::proxied(batch.uri().host()?, &uri),
    };
    let request = http::Request::builder().method(method).uri(url);
    let request = request.header(AUTHORIZATION, header(batch, AUTHORIZATION));
    Some((id.trim().trim_matches(['<', '>']).to_owned(), request.body(body.into()).ok()?))
}
