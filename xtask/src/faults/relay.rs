//! Stands between Terrane and the served cloud, and spoils requests when it is told to.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use fastrand::Rng;

/// The share of requests that is spoiled while mishaps are left.
const RATE: f64 = 0.7;

#[derive(Clone, Copy)]
pub struct Mishap {
    pub cloud_acts: bool,
    /// Without one the connection is dropped.
    pub status: Option<u16>,
}

#[derive(Default)]
struct Weather {
    coming: Vec<Mishap>,
    rng: Rng,
    happened: usize,
}

pub struct Relay {
    pub address: String,
    weather: Arc<Mutex<Weather>>,
}

fn lock(weather: &Mutex<Weather>) -> MutexGuard<'_, Weather> {
    weather.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Relay {
    pub fn start(cloud: String) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let relay = Self { address: listener.local_addr()?.to_string(), weather: Arc::default() };
        let weather = Arc::downgrade(&relay.weather);
        thread::spawn(move || {
            while let (Ok((client, _)), Some(weather)) = (listener.accept(), weather.upgrade()) {
                let cloud = cloud.clone();
                thread::spawn(move || pass(&client, &cloud, &weather));
            }
        });
        Ok(relay)
    }

    pub fn spoil(&self, coming: Vec<Mishap>, rng: Rng) {
        *lock(&self.weather) = Weather { coming, rng, happened: 0 };
    }

    /// Gives the number of requests that were spoiled.
    pub fn calm(&self) -> usize {
        std::mem::take(&mut *lock(&self.weather)).happened
    }
}

impl Drop for Relay {
    /// Wakes the listening thread, which then finds the weather gone.
    fn drop(&mut self) {
        self.weather = Arc::default();
        let _ = TcpStream::connect(&self.address);
    }
}

fn pass(mut client: &TcpStream, cloud: &str, weather: &Mutex<Weather>) -> io::Result<()> {
    let mut requests = BufReader::new(client);
    loop {
        let request = Message::read(&mut requests)?;
        let mishap = {
            let weather = &mut *lock(weather);
            let mishap = weather.coming.pop_if(|_| weather.rng.f64() < RATE);
            weather.happened += usize::from(mishap.is_some());
            mishap
        };
        let Some(Mishap { cloud_acts, status }) = mishap else {
            client.write_all(&request.send(cloud)?.bytes())?;
            continue;
        };
        if cloud_acts {
            request.send(cloud)?;
        }
        let Some(status) = status else { return Ok(()) };
        let refusal = Message::new(&format!("HTTP/1.1 {status} Spoiled"), r#"{"error": {}}"#);
        client.write_all(&refusal.bytes())?;
    }
}

/// A request or a response. Both sides always give the length of a body.
pub struct Message {
    head: String,
    pub body: Vec<u8>,
}

impl Message {
    pub fn new(line: &str, body: &str) -> Self {
        let head = format!("{line}\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n", body.len());
        Self { head, body: body.into() }
    }

    pub fn send(&self, address: &str) -> io::Result<Self> {
        let mut stream = TcpStream::connect(address)?;
        stream.write_all(&self.bytes())?;
        Self::read(&mut BufReader::new(stream))
    }

    pub fn is_success(&self) -> bool {
        self.head.starts_with("HTTP/1.1 2")
    }

    fn read(reader: &mut impl BufRead) -> io::Result<Self> {
        let (mut head, mut body) = (String::new(), Vec::new());
        while !head.ends_with("\r\n\r\n") {
            if reader.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let length = head.lines().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
        reader.take(length.unwrap_or(0)).read_to_end(&mut body)?;
        match body.len() as u64 == length.unwrap_or(0) {
            true => Ok(Self { head, body }),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        [self.head.as_bytes(), &self.body].concat()
    }
}
