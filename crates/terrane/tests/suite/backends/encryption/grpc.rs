//! OpenTofu speaks only gRPC to Cloud KMS, and has no setting for the endpoint. This proxy ends its
//! tunnel on loopback, and hands its two calls to the embedded cloud. It forwards nothing.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use prost::Message;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use super::super::server::Storage;
use super::*;

const CERTIFICATE: &str = "kms.pem";

pub struct Proxy {
    url: String,
    _runtime: Runtime,
}

/// `EncryptRequest` and `DecryptRequest` have the same layout.
#[derive(Message)]
struct Request {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bytes, tag = "2")]
    data: Vec<u8>,
}

impl Proxy {
    pub fn start(team: &Team) -> Self {
        let own = rcgen::generate_simple_self_signed([KMS_HOST.into()]).unwrap();
        team.sandbox.write(CERTIFICATE, own.cert.pem());
        let crypto = rustls::crypto::aws_lc_rs::default_provider().into();
        let config = rustls::ServerConfig::builder_with_provider(crypto);
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let mut config =
            config.with_single_cert(vec![own.cert.into()], own.signing_key.into()).unwrap();
        config.alpn_protocols = vec![b"h2".into()];
        let (tls, storage) = (TlsAcceptor::from(Arc::new(config)), team.server.storage.clone());
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, tls.clone(), storage.clone()));
            }
        });
        Self { url, _runtime: runtime }
    }

    pub fn confine(&self, command: Command) -> Command {
        command.env("HTTPS_PROXY", &self.url).env("SSL_CERT_FILE", CERTIFICATE)
    }
}

async fn serve(mut stream: TcpStream, tls: TlsAcceptor, storage: Arc<Storage>) -> Option<()> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.ok()?);
    }
    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.ok()?;
    let mut connection = h2::server::handshake(tls.accept(stream).await.ok()?).await.ok()?;
    loop {
        let ((mut request, mut respond), storage) =
            (connection.accept().await?.ok()?, storage.clone());
        tokio::spawn(async move {
            let mut frame = Vec::new();
            while let Some(chunk) = request.body_mut().data().await {
                frame.extend(chunk.unwrap());
            }
            let reply = answer(&storage, request.uri().path(), &frame[5..]);
            let frame = [&[0][..], &(reply.len() as u32).to_be_bytes(), &reply].concat();
            let head = http::Response::builder().header("content-type", "application/grpc");
            let mut body = respond.send_response(head.body(()).unwrap(), false).unwrap();
            body.send_data(frame.into(), false).unwrap();
            let status = (http::HeaderName::from_static("grpc-status"), 0.into());
            body.send_trailers(http::HeaderMap::from_iter([status])).unwrap();
        });
    }
}

fn answer(storage: &Storage, path: &str, message: &[u8]) -> Vec<u8> {
    let (verb, given, wanted, tag) = match path.rsplit('/').next() {
        Some("Encrypt") => ("encrypt", "plaintext", "ciphertext", 2),
        _ => ("decrypt", "ciphertext", "plaintext", 1),
    };
    let Request { name, data } = Request::decode(message).unwrap();
    let body = json!({given: BASE64_STANDARD.encode(data)}).to_string();
    let reply = storage.call("POST", &format!("/{KMS_HOST}/v1/{name}:{verb}"), &body);
    let reply: Value = serde_json::from_slice(reply.body()).unwrap();
    let (data, mut message) = (BASE64_STANDARD.decode(reply[wanted].as_str().unwrap()), Vec::new());
    prost::encoding::bytes::encode(tag, &data.unwrap(), &mut message);
    message
}
