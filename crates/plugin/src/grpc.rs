//! As much of gRPC as plugins use: uncompressed messages over one HTTP/2 connection.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::RecvStream;
use h2::client::SendRequest;
use http::HeaderMap;
use prost::Message;

/// A flag for compression, and the length.
const PREFIX: usize = 5;
/// The most that one message may hold, as in Terraform.
pub const MAX_MESSAGE: u32 = 256 << 20;
const UNIMPLEMENTED: &str = "12";

#[derive(Debug)]
pub enum Failure {
    /// The plugin is older than the method.
    Unimplemented,
    /// The plugin is alive, but its answer is an error or makes no sense.
    Answer(String),
    Connection(String),
}

impl From<h2::Error> for Failure {
    fn from(error: h2::Error) -> Self {
        Self::Connection(error.to_string())
    }
}

pub fn frame(message: &impl Message) -> Bytes {
    let length = message.encoded_len();
    let mut framed = BytesMut::with_capacity(PREFIX + length);
    framed.put_u8(0);
    framed.put_u32(length as u32);
    message.encode(&mut framed).expect("the buffer grows as needed");
    framed.freeze()
}

/// The messages of one request or response.
pub struct Incoming {
    body: RecvStream,
    buffer: BytesMut,
}

impl Incoming {
    pub fn new(body: RecvStream) -> Self {
        Self { body, buffer: BytesMut::new() }
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>, Failure> {
        loop {
            if let Some(length) = self.buffer.get(1..PREFIX).map(|mut length| length.get_u32()) {
                if length > MAX_MESSAGE {
                    return Err(Failure::Answer(format!(
                        "{length} bytes are too many for a message"
                    )));
                }
                let end = PREFIX + length as usize;
                if self.buffer.len() >= end {
                    return Ok(Some(self.buffer.split_to(end).freeze().slice(PREFIX..)));
                }
                self.buffer.reserve(end - self.buffer.len());
            }
            let Some(chunk) = self.body.data().await.transpose()? else { return Ok(None) };
            self.body.flow_control().release_capacity(chunk.len())?;
            self.buffer.extend_from_slice(&chunk);
        }
    }
}

#[derive(Clone)]
pub struct Channel(pub SendRequest<Bytes>);

impl Channel {
    pub async fn stream(&self, path: &str, request: &impl Message) -> Result<Incoming, Failure> {
        let head = http::Request::post(format!("https://localhost{path}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .body(())
            .expect("paths are constants");
        let (response, mut body) = self.0.clone().ready().await?.send_request(head, false)?;
        // A plugin may answer before it has read the request. The response tells either way.
        body.send_data(frame(request), true).ok();
        let (head, body) = response.await?.into_parts();
        status(&head.headers)?;
        Ok(Incoming::new(body))
    }

    pub async fn call(&self, path: &str, request: &impl Message) -> Result<Bytes, Failure> {
        let mut incoming = self.stream(path, request).await?;
        let message = incoming.next().await?;
        while incoming.next().await?.is_some() {}
        status(&incoming.body.trailers().await?.unwrap_or_default())?;
        message.ok_or_else(|| Failure::Answer("the answer is empty".into()))
    }
}

fn status(headers: &HeaderMap) -> Result<(), Failure> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    match header("grpc-status") {
        None | Some("0") => Ok(()),
        Some(UNIMPLEMENTED) => Err(Failure::Unimplemented),
        Some(code) => {
            let message =
                percent_encoding::percent_decode_str(header("grpc-message").unwrap_or(""));
            Err(Failure::Answer(format!("{} (gRPC status {code})", message.decode_utf8_lossy())))
        }
    }
}
