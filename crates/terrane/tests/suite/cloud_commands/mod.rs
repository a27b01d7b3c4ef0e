//! `terrane cloud ...`, with a client that speaks HTTP by hand.

mod builtin;
mod exec;
mod faults;
mod serve;
mod strays;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::Value;

use crate::sandbox::Sandbox;

const NETWORKS: &str = "/compute.googleapis.com/compute/v1/projects/acme-app/global/networks";
const NETWORK: &str = r#"{"name": "kept", "autoCreateSubnetworks": false}"#;

/// A running `cloud serve`, killed outright when it is dropped.
struct Served {
    process: Child,
    address: String,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    body: String,
}

impl Served {
    fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let command = sandbox.command([&["cloud", "serve"], flags].concat());
        let mut process = command.into_process().spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().split_once("http://").expect("it serves").1.to_owned();
        Self { process, address }
    }

    /// `line` is `VERB TARGET`.
    fn call(&self, line: &str, body: &str) -> Reply {
        self.send(line, "Host: localhost", body)
    }

    fn send(&self, line: &str, headers: &str, body: &str) -> Reply {
        exchange(TcpStream::connect(&self.address).unwrap(), &request(line, headers, body))
    }

    /// The status of a `CONNECT`, and the tunnel.
    fn connect(&self, target: &str) -> (u16, TcpStream) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n").unwrap();
        (head(&mut BufReader::new(&stream)).0, stream)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Reply {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

fn request(line: &str, headers: &str, body: &str) -> String {
    format!("{line} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn exchange(mut stream: impl Read + Write, request: &str) -> Reply {
    stream.write_all(request.as_bytes()).unwrap();
    let mut reader = BufReader::new(stream);
    let ((status, length), mut body) = (head(&mut reader), String::new());
    reader.take(length).read_to_string(&mut body).unwrap();
    Reply { status, body }
}

/// The status, and the length of the body.
fn head(reader: &mut impl BufRead) -> (u16, u64) {
    let line = reader.lines().next().unwrap().unwrap();
    (line[9..12].parse().unwrap(), content_length(reader))
}

/// Reads the headers.
fn content_length(reader: &mut impl BufRead) -> u64 {
    let lines = reader.lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    lines.filter_map(|line| line.strip_prefix("content-length: ")?.parse::<u64>().ok()).sum()
}
