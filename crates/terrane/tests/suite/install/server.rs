//! An HTTPS server on loopback, under a throw-away certificate authority.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// The authority's certificate as PEM, and the server's side of TLS.
pub static TLS: LazyLock<(String, Arc<ServerConfig>)> = LazyLock::new(|| {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf =
        CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority);
    let key = key.serialize_der().try_into().unwrap();
    let crypto = rustls::crypto::aws_lc_rs::default_provider().into();
    let config =
        ServerConfig::builder_with_provider(crypto).with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth().with_single_cert(vec![leaf.unwrap().into()], key);
    (authority.pem(), Arc::new(config.unwrap()))
});

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Reply {
        Reply { status: 200, headers: String::new(), body: body.into() }
    }

    pub fn json(value: serde_json::Value) -> Reply {
        Reply::ok(value.to_string()).header("Content-Type", "application/json")
    }

    pub fn status(status: u16) -> Reply {
        Reply { status, ..Reply::ok("") }
    }

    pub fn header(self, name: &str, value: &str) -> Reply {
        Reply { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }
}

#[derive(Debug)]
pub struct Request {
    pub path: String,
    pub authorization: Option<String>,
}

#[derive(Default)]
struct Site {
    replies: HashMap<String, VecDeque<Reply>>,
    requests: Vec<Request>,
}

pub struct Server {
    /// With its port.
    pub host: String,
    site: Arc<Mutex<Site>>,
}

impl Server {
    pub fn start() -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Server { host: listener.local_addr().unwrap().to_string(), site: Arc::default() };
        let site = Arc::downgrade(&server.site);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let site = site.clone();
                thread::spawn(move || answer(stream, &site).ok());
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("https://{}{path}", self.host)
    }

    pub fn serve(&self, path: &str, reply: Reply) {
        self.site.lock().unwrap().replies.insert(path.to_owned(), [reply].into());
    }

    /// Gives this reply once, and then the earlier one again.
    pub fn interpose(&self, path: &str, reply: Reply) {
        self.site.lock().unwrap().replies.get_mut(path).unwrap().push_front(reply);
    }

    /// Lets another server answer for a path, behind a redirect.
    pub fn redirect(&self, path: &str, other: &Server) {
        let reply = self.site.lock().unwrap().replies[path][0].clone();
        other.serve(path, reply);
        self.serve(path, Reply::status(302).header("Location", &other.url(path)));
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.site.lock().unwrap().requests)
    }
}

fn answer(stream: TcpStream, site: &Weak<Mutex<Site>>) -> io::Result<()> {
    let mut tls = StreamOwned::new(ServerConnection::new(TLS.1.clone()).unwrap(), stream);
    let lines = BufReader::new(&mut tls).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1));
    let (Some(path), Some(site)) = (path, site.upgrade()) else { return Ok(()) };
    let mut headers = head.iter().filter_map(|line| line.split_once(": "));
    let authorization = headers.find(|(name, _)| name.eq_ignore_ascii_case("authorization"));
    let mut site = site.lock().unwrap();
    site.requests.push(Request {
        path: path.into(),
        authorization: authorization.map(|(_, value)| value.into()),
    });
    let Reply { status, headers, body } = match site.replies.get_mut(path) {
        Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
        Some(replies) => replies[0].clone(),
        None => Reply::status(404),
    };
    drop(site);
    write!(
        tls,
        "HTTP/1.1 {status} -\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )?;
    tls.write_all(&body)?;
    tls.conn.send_close_notify();
    tls.flush()
}
