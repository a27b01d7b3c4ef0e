use std::net::TcpListener;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::*;

#[test]
fn an_acknowledged_write_survives_a_kill_and_not_a_reset() {
    let sandbox = Sandbox::new();
    let read = |served: &Served| served.call(&format!("GET {NETWORKS}/kept"), "").status;
    let served = Served::start(&sandbox, &[]);
    assert_eq!(served.call(&format!("POST {NETWORKS}"), NETWORK).status, 200);
    assert!(sandbox.run("cloud serve").stderr.contains("being served already"));
    drop(served);
    assert!(sandbox.run("cloud env").stderr.contains("nothing serves it"));

    let served = Served::start(&sandbox, &[]);
    assert_eq!(read(&served), 200);
    assert!(sandbox.run("cloud list").stdout.contains("/global/networks/kept\n"));
    assert_eq!(sandbox.run("cloud reset").code, 0);
    assert_eq!(sandbox.run("cloud list -json").stdout, "[]\n");
    assert_eq!(read(&served), 404);
}

#[test]
fn the_proxy_answers_for_googles_hosts_under_its_own_authority() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, &["-as=user:ada@example.com"]);
    let variables = sandbox.command(["cloud", "env"]).env("GOOGLE_CREDENTIALS", "x").run().stdout;
    assert!(variables.contains("unset GOOGLE_CREDENTIALS\n"));
    let file = variables.lines().find_map(|line| line.strip_prefix("export SSL_CERT_FILE="));
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(file.unwrap().trim_matches('\'')).unwrap()).unwrap();
    let config = ClientConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ))
    .with_safe_default_protocol_versions()
    .unwrap()
    .with_root_certificates(roots)
    .with_no_client_auth();
    let config = Arc::new(config);
    for (host, path, status, words) in [
        ("compute.googleapis.com", "/compute/v1/projects/acme-app/zones", 200, "us-central1-a"),
        (
            "oauth2.googleapis.com",
            "/token",
            200,
            &*terrane_cloud::token_for("user:ada@example.com"),
        ),
        ("tpu.googleapis.com", "/v2/nodes", 501, "GET tpu.googleapis.com/v2/nodes"),
    ] {
        let tls = ClientConnection::new(config.clone(), host.try_into().unwrap()).unwrap();
        let stream = StreamOwned::new(tls, served.connect(&format!("{host}:443")).1);
        let reply = exchange(stream, &request(&format!("GET {path}"), "Host: any", ""));
        assert!(reply.status == status && reply.body.contains(words), "{host}: {reply:?}");
    }
}

#[test]
fn another_host_is_reached_only_when_it_is_allowed() {
    let (sandbox, other) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let target = other.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in other.incoming().flatten().take(2) {
            BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nother").unwrap();
        }
    });
    let plain = format!("GET http://{target}/");
    let served = Served::start(&sandbox, &[]);
    assert_eq!(served.connect(&target).0, 403);
    assert!(served.call(&plain, "").body.contains("-allow-host=127.0.0.1"));
    drop(served);

    let served = Served::start(&sandbox, &[&format!("-allow-host={target}")]);
    assert_eq!(exchange(served.connect(&target).1, &request("GET /", "Host: a", "")).body, "other");
    assert_eq!(served.call(&plain, "").body, "other");
}

#[test]
fn web_pages_and_bad_requests_are_refused() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, &[]);
    let post = format!("POST {NETWORKS}");
    for (headers, body, status) in [
        ("Host: localhost\r\nOrigin: https://example.com", NETWORK, 403),
        ("Host: localhost\r\nSec-Fetch-Site: cross-site", NETWORK, 403),
        ("Host: rebound.example.com", NETWORK, 403),
        ("Host: localhost", "{", 400),
        ("Host: localhost\r\nContent-Encoding: gzip", NETWORK, 400),
        ("Host: localhost", &" ".repeat(2 << 20), 413),
        ("Host localhost", "", 400),
    ] {
        assert_eq!(served.send(&post, headers, body).status, status, "{headers}");
    }
    let raw = |rest: &str| {
        let request = format!("{post} HTTP/1.1\r\nHost: localhost\r\n{rest}");
        exchange(TcpStream::connect(&served.address).unwrap(), &request).status
    };
    assert_eq!(raw("Content-Length: 9000000000\r\n\r\n"), 413);
    let chunks = format!("{:x}\r\n{NETWORK}\r\n0\r\n\r\n", NETWORK.len());
    assert_eq!(raw(&format!("Transfer-Encoding: chunked\r\n\r\n{chunks}")), 200);
}

#[test]
fn a_batch_gets_an_answer_for_each_call() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, &[]);
    let part =
        |id, line: String, body| format!("--b\nContent-ID: <{id}>\n\n{line} HTTP/1.1\n\n{body}\n");
    let parts = [
        part(1, format!("POST {NETWORKS}"), NETWORK),
        part(2, "GET /compute/v1/projects/acme-app/global/networks/absent".into(), ""),
    ];
    let headers = "Host: localhost\r\nContent-Type: multipart/mixed; boundary=\"b\"";
    let reply = served.send("POST /batch/compute/v1", headers, &(parts.concat() + "--b--"));
    assert!(reply.body.contains("<response-1>\r\n\r\nHTTP/1.1 200 OK"), "{reply:?}");
    assert!(reply.body.contains("<response-2>\r\n\r\nHTTP/1.1 404 Not Found"), "{reply:?}");
    assert_eq!(served.send("POST /batch/compute/v1", headers, "nothing").status, 400);
}

#[test]
fn a_project_that_is_only_looked_up_must_be_listed() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, &["-project=listed", "-trace=trace"]);
    let projects = "cloudresourcemanager.googleapis.com/v1/projects";
    let look_up = |id| served.call(&format!("GET /{projects}/{id}"), "").status;
    assert_eq!([look_up("listed"), look_up("acme-app")], [200, 403]);
    served.call(&format!("GET {NETWORKS}"), "");
    assert_eq!(look_up("acme-app"), 200);

    let trace = sandbox.read("trace").unwrap();
    let first: Value = serde_json::from_str(trace.lines().next().unwrap()).unwrap();
    assert_eq!(first["url"], format!("https://{projects}/listed"));
    assert_eq!(first["response"]["projectId"], "listed");
}
