//! Hosts other than Google's, which clients reach only when the user allows it.

use std::collections::HashSet;
use std::error::Error;
use std::sync::{Mutex, PoisonError};

use http::{Request, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::address;
use crate::exchange::{Response, refusal};

pub struct Outside {
    allowed: HashSet<String>,
    refused: Mutex<HashSet<String>>,
}

impl Outside {
    pub fn new(allowed: &[String]) -> Self {
        let allowed = allowed.iter().map(|host| address::normal(host)).collect();
        Self { allowed, refused: Mutex::default() }
    }

    pub fn allows(&self, host: &str, port: u16) -> bool {
        self.allowed.contains(host) || self.allowed.contains(&format!("{host}:{port}"))
    }

    /// Most clients show no more of a proxy's answer than its status, so the user is told too.
    pub fn refuse(&self, host: &str) -> Response {
        let why = format!("{host} is not one of Google's hosts. -allow-host={host} allows it.");
        if self.refused.lock().unwrap_or_else(PoisonError::into_inner).insert(host.to_owned()) {
            crate::warn(format_args!("A connection was refused: {why}"));
        }
        refusal(StatusCode::FORBIDDEN, why)
    }
}

/// Passes a plain HTTP request on.
pub async fn forward(
    server: TcpStream,
    mut request: Request<Incoming>,
) -> Result<Response, Box<dyn Error + Send + Sync>> {
    *request.uri_mut() =
        request.uri().path_and_query().map_or("/", |path| path.as_str()).parse()?;
    let (mut sender, link) = hyper::client::conn::http1::handshake(TokioIo::new(server)).await?;
    tokio::spawn(link);
    let (head, body) = sender.send_request(request).await?.into_parts();
    Ok(Response::from_parts(head, body.collect().await?.to_bytes().into()))
}
