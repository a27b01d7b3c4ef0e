//! A provider for tests. It speaks protocol 6, lives in the test binary, notes each call in a
//! journal, and misbehaves on request.

mod behaviour;
mod schemas;

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, process, thread};

use base64::Engine;
use bytes::Bytes;
use h2::RecvStream;
use h2::server::SendResponse;
use http::{HeaderMap, Request, Response};
use tokio::net::UnixListener;

use crate::connection::{SHUTDOWN, STDIO};
use crate::grpc::Incoming;
use crate::tls::Credentials;

const MANNER: &str = "FAKE_PROVIDER_MANNER";
const JOURNAL: &str = "FAKE_PROVIDER_JOURNAL";

/// Makes this test binary serve as the provider when `install`'s script starts it.
#[macro_export]
macro_rules! host_fake_provider {
    () => {
        // It runs before `main`, because the test harness would print ahead of the handshake.
        #[used]
        #[allow(unsafe_code)]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        static FAKE_PROVIDER: extern "C" fn() = $crate::fake::serve_if_asked;
    };
}

/// Writes the provider's executable into `dir`. `manner` is `plain`, `eager` (wants to be asked
/// for its schemas), `mute` (gives no handshake) or `broken` (ends at once).
pub fn install(dir: &Path, manner: &str, journal: &Path) -> PathBuf {
    let quoted = |path: &Path| format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"));
    let binary = quoted(&env::current_exe().expect("the test binary has a path"));
    let script =
        format!("#!/bin/sh\n{MANNER}={manner} {JOURNAL}={} exec {binary}\n", quoted(journal));
    let executable = dir.join("terraform-provider-fake");
    fs::create_dir_all(dir).expect("the folder is writable");
    // A file that this process had open could be busy still, in a child of another test's thread.
    let write = r#"printf %s "$1" >"$2" && chmod +x "$2""#;
    let status =
        process::Command::new("sh").args(["-c", write, "sh", &script]).arg(&executable).status();
    assert!(status.is_ok_and(|status| status.success()), "cannot write {}", executable.display());
    executable
}

pub extern "C" fn serve_if_asked() {
    let Ok(manner) = env::var(MANNER) else { return };
    note(&format!("start {}", process::id()));
    match &*manner {
        "broken" => eprintln!("the licence has expired"),
        "mute" => hang("waiting for a lock"),
        _ => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let ended = runtime
                .map_err(Box::from)
                .and_then(|runtime| runtime.block_on(serve(manner == "eager")));
            eprintln!("{ended:?}");
        }
    }
    process::exit(3);
}

fn note(line: &str) {
    let path = env::var_os(JOURNAL).expect("the script names the journal");
    let journal = fs::OpenOptions::new().create(true).append(true).open(path);
    journal
        .and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
        .expect("the journal is writable");
}

/// Blocks the only thread, and so the health checks too.
fn hang(last_words: &str) -> ! {
    eprintln!("{last_words}");
    loop {
        thread::park();
    }
}

async fn serve(eager: bool) -> Result<(), Box<dyn Error>> {
    let credentials = Credentials::generate()?;
    let certificate = credentials.certificate.der();
    let mut tls = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    )
    .with_safe_default_protocol_versions()?
    .with_no_client_auth()
    .with_single_cert(vec![certificate.clone()], credentials.key())?;
    tls.alpn_protocols = vec![b"h2".to_vec()];
    let dir = env::var_os("PLUGIN_UNIX_SOCKET_DIR").map_or_else(env::temp_dir, PathBuf::from);
    let socket = dir.join(format!("fake{}", process::id()));
    let listener = UnixListener::bind(&socket)?;
    note(&format!("socket {}", socket.display()));
    let certificate = base64::prelude::BASE64_STANDARD_NO_PAD.encode(certificate);
    println!("1|6|unix|{}|grpc|{certificate}", socket.display());

    let stream =
        tokio_rustls::TlsAcceptor::from(Arc::new(tls)).accept(listener.accept().await?.0).await?;
    let mut connection = h2::server::handshake(stream).await?;
    let provider = Arc::new(behaviour::Fake::new(eager));
    while let Some((request, respond)) = connection.accept().await.transpose()? {
        if request.uri().path() == SHUTDOWN {
            fs::remove_file(&socket).ok();
            note("shutdown");
            process::exit(0);
        }
        tokio::spawn(answer(provider.clone(), request, respond));
    }
    // Like a real plugin, it outlives its connection.
    hang("the host hung up")
}

async fn answer(
    provider: Arc<behaviour::Fake>,
    request: Request<RecvStream>,
    mut respond: SendResponse<Bytes>,
) -> Option<()> {
    let (head, body) = request.into_parts();
    let request = Incoming::new(body).next().await.ok()??;
    let message = match head.uri.path() {
        STDIO => Some(crate::grpc::frame(&crate::messages::StdioData {
            data: "printed after the handshake\n".into(),
        })),
        path => provider.answer(path.rsplit('/').next()?, request).await,
    };
    let head = Response::builder().header("content-type", "application/grpc").body(()).ok()?;
    let mut body = respond.send_response(head, false).ok()?;
    let status = if message.is_some() { "0" } else { "12" };
    message.map(|message| body.send_data(message, false)).transpose().ok()?;
    body.send_trailers(HeaderMap::from_iter([("grpc-status".parse().ok()?, status.parse().ok()?)]))
        .ok()
}
