//! The embedded cloud's Storage and KMS on a loopback port, beside stand-ins for Google's token
//! services. As a proxy it refuses everything.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;
use terrane_cloud::Cloud;

use crate::sandbox::Command;

pub type Request = http::Request<Vec<u8>>;
type Response = http::Response<Vec<u8>>;
/// Sees each request first, and may answer it with a status.
type Fault = Box<dyn FnMut(&Storage, &Request) -> Option<u16> + Send>;

const HOST: &str = "storage.googleapis.com";
pub const KMS_HOST: &str = "cloudkms.googleapis.com";

pub struct Server {
    pub address: SocketAddr,
    pub storage: Arc<Storage>,
}

pub struct Storage {
    cloud: Cloud,
    fault: Mutex<Fault>,
    log: Mutex<Vec<Request>>,
}

impl Server {
    pub fn start() -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let storage = Arc::new(Storage {
            cloud: Cloud::in_memory(Default::default()).unwrap(),
            fault: Mutex::new(Box::new(|_, _| None)),
            log: Mutex::default(),
        });
        storage.call("POST", "/storage/v1/b?project=acme-app", r#"{"name": "states"}"#);
        let (address, shared) = (listener.local_addr().unwrap(), Arc::downgrade(&storage));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(storage) = shared.upgrade() else { return };
                thread::spawn(move || storage.serve(&stream));
            }
        });
        Server { address, storage }
    }

    /// Points every address that Google's clients use at this server.
    pub fn confine(&self, command: Command) -> Command {
        let (host, url) = (self.address.to_string(), format!("http://{}", self.address));
        let (storage, iam) = (format!("{url}/{HOST}/storage/v1/"), format!("{url}/iam/v1/"));
        let kms = format!("{url}/{KMS_HOST}/v1/");
        let variables = [
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "dummy"),
            ("GOOGLE_STORAGE_CUSTOM_ENDPOINT", &storage),
            ("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT", &iam),
            ("GOOGLE_KMS_CUSTOM_ENDPOINT", &kms),
            ("GCE_METADATA_HOST", &host),
            ("GCE_METADATA_ROOT", &host),
            ("GCE_METADATA_IP", &host),
            ("HTTPS_PROXY", &url),
            ("HTTP_PROXY", &url),
            ("NO_PROXY", "127.0.0.1"),
        ];
        variables.iter().fold(command, |command, (name, value)| command.env(name, value))
    }

    pub fn inject(&self, fault: impl FnMut(&Storage, &Request) -> Option<u16> + Send + 'static) {
        *self.storage.fault.lock().unwrap() = Box::new(fault);
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.storage.log.lock().unwrap())
    }
}

impl Storage {
    /// The text of an object in the bucket `states`.
    pub fn read(&self, name: &str) -> Option<String> {
        let reply = self.call("GET", &format!("/states/{name}"), "");
        reply.status().is_success().then(|| String::from_utf8(reply.into_body()).unwrap())
    }

    pub fn describe(&self, name: &str) -> serde_json::Value {
        let path = format!("/storage/v1/b/states/o/{}", name.replace('/', "%2F"));
        serde_json::from_slice(self.call("GET", &path, "").body()).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        let reply = self.call("POST", &format!("/upload/storage/v1/b/states/o?name={name}"), text);
        assert!(reply.status().is_success());
    }

    /// Makes a key that Storage may use, and gives its name.
    pub fn create_key(&self) -> String {
        let post = |path: &str, body: serde_json::Value| {
            let request = http::Request::post(format!("https://cloudkms.googleapis.com/v1/{path}"));
            let reply = self.cloud.handle(request.body(body.to_string().into()).unwrap());
            assert!(reply.status().is_success());
        };
        let rings = "projects/acme-app/locations/us/keyRings";
        post(&format!("{rings}?keyRingId=r"), json!({}));
        post(&format!("{rings}/r/cryptoKeys?cryptoKeyId=k"), json!({"purpose": "ENCRYPT_DECRYPT"}));
        let agent = self.call("GET", "/storage/v1/projects/acme-app/serviceAccount", "");
        let agent: serde_json::Value = serde_json::from_slice(agent.body()).unwrap();
        let member = format!("serviceAccount:{}", agent["email_address"].as_str().unwrap());
        let grant =
            json!({"role": "roles/cloudkms.cryptoKeyEncrypterDecrypter", "members": [member]});
        post(&format!("{rings}/r:setIamPolicy"), json!({"policy": {"bindings": [grant]}}));
        format!("{rings}/r/cryptoKeys/k")
    }

    /// Hands a request to the cloud, which wants the real host in its URL.
    pub fn forward(&self, request: &Request) -> Response {
        let (mut request, path) = (request.clone(), request.uri().to_string());
        let host = if path.starts_with(&format!("/{KMS_HOST}")) { KMS_HOST } else { HOST };
        let path = path.strip_prefix(&format!("/{host}")).unwrap_or(&path);
        *request.uri_mut() = format!("https://{host}{path}").parse().unwrap();
        self.cloud.handle(request)
    }

    pub fn call(&self, verb: &str, path: &str, body: &str) -> Response {
        self.forward(&http::Request::builder().method(verb).uri(path).body(body.into()).unwrap())
    }

    fn answer(&self, request: &Request) -> Response {
        self.log.lock().unwrap().push(request.clone());
        let reply = |status: u16, body: serde_json::Value| {
            http::Response::builder().status(status).body(body.to_string().into()).unwrap()
        };
        if let Some(status) = self.fault.lock().unwrap()(self, request) {
            return reply(status, json!({"error": {"message": "Injected fault."}}));
        }
        let token =
            |token| json!({"access_token": token, "token_type": "Bearer", "expires_in": 3600});
        match request.uri().path() {
            _ if request.uri().host().is_some() => reply(403, json!({})),
            "/token" => reply(200, token("of-the-user")),
            path if path.starts_with("/computeMetadata/") => reply(200, token("of-the-machine")),
            path if path.starts_with("/iam/") => reply(200, json!({"accessToken": "impersonated"})),
            _ => self.forward(request),
        }
    }

    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let (head, body) = self.answer(&read_request(BufReader::new(stream))?).into_parts();
        let mut text = format!("HTTP/1.1 {}\r\nconnection: close\r\n", head.status);
        for (name, value) in &head.headers {
            text += &format!("{name}: {}\r\n", value.to_str().unwrap());
        }
        text += &format!("content-length: {}\r\n\r\n", body.len());
        stream.write_all(&[text.as_bytes(), &body].concat())
    }
}

fn read_request(mut input: impl BufRead) -> io::Result<Request> {
    let start = read_line(&mut input)?;
    let mut words = start.split(' ');
    let mut request = http::Request::builder()
        .method(words.next().unwrap_or_default())
        .uri(words.next().unwrap_or_default());
    while let Some((name, value)) = read_line(&mut input)?.split_once(':') {
        request = request.header(name, value.trim());
    }
    let mut request = request.body(Vec::new()).map_err(io::Error::other)?;
    if let Some(length) = request.headers().get("content-length") {
        let length = length.to_str().unwrap().parse().unwrap();
        input.take(length).read_to_end(request.body_mut())?;
    } else if request.headers().contains_key("transfer-encoding") {
        while let Ok(length @ 1..) = u64::from_str_radix(&read_line(&mut input)?, 16) {
            input.by_ref().take(length).read_to_end(request.body_mut())?;
            read_line(&mut input)?;
        }
        read_line(&mut input)?;
    }
    Ok(request)
}

fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    input.lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}
