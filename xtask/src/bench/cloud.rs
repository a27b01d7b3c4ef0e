//! Measures `terrane cloud serve` on loopback, with its store on disk.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use super::Bench;
use crate::Result;
use crate::tools::build_dir;

const PROJECT: &str = "/compute.googleapis.com/compute/v1/projects/acme-app";
const STARTS: usize = 11;

pub fn measure(Bench { terrane, .. }: &Bench) -> Result<()> {
    let (small, large) = (1_000, 100_000);
    let data = tempfile::tempdir_in(build_dir()?)?;
    let (mut starts, mut memory) = (Vec::new(), 0.0_f64);
    for start in 0..STARTS {
        let (server, ready) = Server::start(terrane, &data.path().join(start.to_string()))?;
        starts.push(ready);
        memory = memory.max(server.resident_mib()?);
    }
    starts.sort();
    println!("| Measure | Result |\n| --- | --- |");
    println!("| Start to first answer, median of {STARTS} | {:.1?} |", starts[STARTS / 2]);
    println!("| Resident memory then | {memory:.1} MiB |");

    let (store, mut made, mut costs) = (data.path().join("large"), 0, Vec::new());
    let (mut server, _) = Server::start(terrane, &store)?;
    for size in [small, large] {
        server.write(made..size)?;
        let reads = server.read(size, 10 * small)?;
        made = size + small;
        let write = server.write(size..made)?;
        println!("| Reads a second among {size} resources | {:.0} |", 1.0 / reads);
        println!("| Durable writes a second among {size} | {:.0} |", 1.0 / write);
        costs.push(write);
    }
    println!(
        "| Cost of a write among {large}, to that among {small} | {:.2} |",
        costs[1] / costs[0]
    );
    println!("| Resident memory with {large} | {:.1} MiB |", server.resident_mib()?);
    drop(server);
    let (mut server, ready) = Server::start(terrane, &store)?;
    server.call("GET", &format!("{PROJECT}/global/firewalls/{}", name(made - 1)), "")?;
    println!("| Start to first answer with {large}, after `kill -9` | {ready:.1?} |");
    Ok(())
}

/// Names in no order, so that writes do not all fall at the end of the store's indexes.
fn name(index: usize) -> String {
    format!("rule-{:08x}", (index as u32).wrapping_mul(0x9e37_79b1))
}

/// The server, and one connection that sends a request only when it has the last answer.
struct Server {
    process: Child,
    connection: BufReader<TcpStream>,
}

impl Server {
    fn start(terrane: &Path, data: &Path) -> Result<(Self, Duration)> {
        let start = Instant::now();
        let mut command = Command::new(terrane);
        command
            .args(["cloud", "serve", "-project=acme-app", "-data"])
            .arg(data)
            .env("TMPDIR", data);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().ok_or("no output")?).read_line(&mut line)?;
        let (_, address) = line.trim().split_once("http://").ok_or("the server did not start")?;
        let mut server = Self { process, connection: BufReader::new(TcpStream::connect(address)?) };
        server.call("GET", "/cloudbilling.googleapis.com/v1/projects/acme-app/billingInfo", "")?;
        Ok((server, start.elapsed()))
    }

    fn resident_mib(&self) -> Result<f64> {
        let id = self.process.id().to_string();
        let output = Command::new("ps").args(["-o", "rss=", "-p", &id]).output()?;
        Ok(str::from_utf8(&output.stdout)?.trim().parse::<f64>()? / 1024.0)
    }

    /// Creates firewall rules, and gives the seconds that each took.
    fn write(&mut self, indexes: Range<usize>) -> Result<f64> {
        let (start, count) = (Instant::now(), indexes.len());
        for index in indexes {
            let rule = json!({
                "name": name(index),
                "sourceRanges": ["10.0.0.0/8"],
                "allowed": [{"IPProtocol": "tcp", "ports": ["443"]}],
            });
            self.call("POST", &format!("{PROJECT}/global/firewalls"), &rule.to_string())?;
        }
        Ok(start.elapsed().as_secs_f64() / count as f64)
    }

    /// Reads `count` of the first `size` rules, and gives the seconds that each took.
    fn read(&mut self, size: usize, count: usize) -> Result<f64> {
        let start = Instant::now();
        for index in 0..count {
            self.call("GET", &format!("{PROJECT}/global/firewalls/{}", name(index % size)), "")?;
        }
        Ok(start.elapsed().as_secs_f64() / count as f64)
    }

    fn call(&mut self, verb: &str, path: &str, body: &str) -> Result<()> {
        let headers = format!("Host: localhost\r\nContent-Length: {}", body.len());
        let request = format!("{verb} {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}");
        self.connection.get_mut().write_all(request.as_bytes())?;
        let mut head = String::new();
        while self.connection.read_line(&mut head)? > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut answer = vec![0; length.ok_or("the server did not answer")?.parse()?];
        self.connection.read_exact(&mut answer)?;
        match head.starts_with("HTTP/1.1 200") {
            true => Ok(()),
            false => Err(format!("{verb} {path}: {}", String::from_utf8_lossy(&answer)).into()),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
