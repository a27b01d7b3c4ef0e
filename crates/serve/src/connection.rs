//! Connections: who is let in, and what becomes of a tunnel.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{HOST, ORIGIN, USER_AGENT};
use http::{HeaderMap, Method, Request, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use terrane_cloud::ServerIdentity;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::exchange::{self, Response, header, refusal};
use crate::{Shared, address, authority, outside};

/// What becomes of a `CONNECT`.
enum Tunnel {
    /// The server ends TLS itself, and the cloud answers what comes through.
    Served(Arc<ServerConfig>),
    Forwarded(TcpStream),
    Refused,
}

async fn decide(shared: &Shared, host: &str, port: u16) -> io::Result<Tunnel> {
    Ok(if address::is_google(host) {
        Tunnel::Served(shared.authority.tls_as(host)?)
    } else if let Some(ServerIdentity { certificate, key }) =
        shared.cloud.cluster_identity(&format!("{host}:{port}")).map_err(io::Error::other)?
    {
        Tunnel::Served(authority::tls(certificate.into(), PrivatePkcs8KeyDer::from(key).into())?)
    } else if shared.outside.allows(host, port) {
        Tunnel::Forwarded(TcpStream::connect((host, port)).await?)
    } else {
        Tunnel::Refused
    })
}

pub async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, until some client leaves.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let shared = shared.clone();
        tokio::spawn(serve(stream, move |request| on_port(shared.clone(), request)));
    }
}

async fn serve<Answer: Future<Output = Response>>(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    answer: impl Fn(Request<Incoming>) -> Answer,
) {
    let service = service_fn(move |request: Request<Incoming>| {
        let answer = (!is_from_web_page(request.headers())).then(|| answer(request));
        async {
            let response = match answer {
                Some(answer) => answer.await,
                None => refusal(StatusCode::FORBIDDEN, "The embedded cloud serves no web pages."),
            };
            Ok::<_, Infallible>(response.map(|body| Full::new(Bytes::from(body))))
        }
    });
    // An error is the client's: it has left, or hyper has told it that it speaks no HTTP.
    let mut http = http1::Builder::new();
    http.half_close(true)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades()
        .await
        .ok();
}

fn is_from_web_page(headers: &HeaderMap) -> bool {
    headers.keys().any(|name| name == ORIGIN || name.as_str().starts_with("sec-fetch-"))
}

async fn on_port(shared: Arc<Shared>, request: Request<Incoming>) -> Response {
    let port = request.uri().port_u16().unwrap_or(80);
    let url = match request.uri().host().map(address::normal) {
        Some(host) if request.method() == Method::CONNECT => {
            return connect(shared, host, request).await;
        }
        Some(host) if address::is_google(&host) => address::proxied(&host, request.uri()),
        Some(host) if !(address::is_loopback(&host) && port == shared.port) => {
            return pass_on(&shared, &host, port, request).await;
        }
        _ => {
            // A page whose own name was made to resolve here sends that name.
            let named = header(&request, HOST).parse::<http::uri::Authority>();
            if !named.is_ok_and(|named| address::is_loopback(named.host())) {
                let why = "The Host header must name 127.0.0.1 or localhost.";
                return refusal(StatusCode::FORBIDDEN, why);
            }
            address::of_endpoint(request.uri(), header(&request, USER_AGENT))
        }
    };
    exchange::answer(&shared, url, request).await
}

async fn pass_on(shared: &Shared, host: &str, port: u16, request: Request<Incoming>) -> Response {
    if !shared.outside.allows(host, port) {
        return shared.outside.refuse(host);
    }
    let passed = async { outside::forward(TcpStream::connect((host, port)).await?, request).await };
    passed
        .await
        .unwrap_or_else(|error| refusal(StatusCode::BAD_GATEWAY, format!("{host}: {error}.")))
}

async fn connect(shared: Arc<Shared>, host: String, request: Request<Incoming>) -> Response {
    let tunnel = decide(&shared, &host, request.uri().port_u16().unwrap_or(443)).await;
    let client = async { hyper::upgrade::on(request).await.map(TokioIo::new).ok() };
    match tunnel {
        Ok(Tunnel::Served(tls)) => tokio::spawn(async move {
            let stream = TlsAcceptor::from(tls).accept(client.await?).await.ok()?;
            let answer = |request: Request<Incoming>| {
                exchange::answer(&shared, address::proxied(&host, request.uri()), request)
            };
            serve(stream, answer).await;
            Some(())
        }),
        Ok(Tunnel::Forwarded(mut server)) => tokio::spawn(async move {
            tokio::io::copy_bidirectional(&mut client.await?, &mut server).await.ok().map(drop)
        }),
        Ok(Tunnel::Refused) => return shared.outside.refuse(&host),
        Err(error) => return refusal(StatusCode::BAD_GATEWAY, format!("{host}: {error}.")),
    };
    Response::default()
}
