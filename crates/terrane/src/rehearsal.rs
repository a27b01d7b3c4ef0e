//! `-local`: the built-in provider joined to the embedded cloud, with everything under one folder.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use terrane_address::ProviderSource;
use terrane_cloud::Cloud;
use terrane_config::Config;
use terrane_google::{Google, Transport};
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_provider::{Problem, Provider};
use terrane_state::State;
use terrane_value::Value;

use crate::app::{file_error, variable};

pub const DIR: &str = ".terrane";
pub const CLOUD_FILE: &str = "cloud.db";
/// The official provider that the built-in one follows, as major and minor version.
const GOOGLE_RELEASE: (u64, u64) = (7, 33);

pub fn create_dir() -> Result<&'static Path, Diagnostic> {
    create_private_dir(Path::new(DIR))
}

/// A cloud's folder holds secrets, so it is private and git ignores it.
pub fn create_private_dir(dir: &Path) -> Result<&Path, Diagnostic> {
    let created = (dir.parent().map_or(Ok(()), std::fs::create_dir_all))
        .and_then(|()| std::fs::DirBuilder::new().mode(0o700).create(dir))
        .and_then(|()| std::fs::write(dir.join(".gitignore"), "*\n"));
    match created {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            Err(file_error("create the cloud's folder", dir, error))
        }
        _ => Ok(dir),
    }
}

/// Opens the cloud on the first request, which a validation never makes.
#[derive(Default)]
struct Embedded(OnceLock<Result<Cloud, String>>);

impl Transport for Embedded {
    fn send(&self, request: http::Request<Vec<u8>>) -> io::Result<http::Response<Vec<u8>>> {
        let open = || {
            let path = create_dir().map_err(|error| error.to_string())?.join(CLOUD_FILE);
            Cloud::open(&path, terrane_cloud::Options::default()).map_err(|error| error.to_string())
        };
        Ok(self
            .0
            .get_or_init(open)
            .as_ref()
            .map_err(|error| io::Error::other(error.clone()))?
            .handle(request))
    }
}

pub fn google() -> Arc<dyn Provider> {
    Arc::new(Google::new(Arc::new(Embedded::default()), variable))
}

/// The same provider on a new cloud in memory.
pub fn throw_away_google() -> Arc<dyn Provider> {
    let cloud =
        Cloud::in_memory(terrane_cloud::Options::default()).map_err(|error| error.to_string());
    Arc::new(Google::new(Arc::new(Embedded(cloud.into())), variable))
}

pub fn is_google(source: &ProviderSource) -> bool {
    source.is_official() && matches!(&*source.name, "google" | "google-beta")
}

/// Whether a rehearsal may run this provider's plugin. Any other could touch something real.
pub fn runs_plugin(source: &ProviderSource) -> bool {
    let harmless =
        ["archive", "cloudinit", "kubernetes", "null", "random", "template", "time", "tls"];
    source.is_official() && harmless.contains(&&*source.name)
}

/// `kubernetes` would reach whichever cluster it is configured for.
pub fn starts_plugin(source: &ProviderSource) -> bool {
    runs_plugin(source) && &*source.name != "kubernetes"
}

/// What keeps `time_sleep` from waiting, and `archive_file` from writing among the user's files.
pub fn substitutes(type_name: &str, object: &Value) -> Vec<(&'static str, Value)> {
    let text = |name| object.get(name).and_then(Value::as_str);
    match (type_name, text("output_path")) {
        ("time_sleep", _) => {
            let waits = ["create_duration", "destroy_duration"].into_iter();
            waits.filter(|name| text(name).is_some()).map(|name| (name, "0s".into())).collect()
        }
        ("archive_file", Some(path)) => {
            // If the folder cannot be made, the plugin says so.
            create_dir().ok();
            let file = Path::new(path).file_name().unwrap_or_default().display();
            let folder = BuildHasherDefault::<DefaultHasher>::new().hash_one(path);
            vec![("output_path", format!("{DIR}/archives/{folder:016x}/{file}").into())]
        }
        _ => Vec::new(),
    }
}

pub fn remote_state(kind: &str, _: &Value, _: &str) -> Result<State, Problem> {
    let detail = format!(
        "A rehearsal reads no real state, so it cannot look this one up in the {kind:?} backend."
    );
    Err(Problem::error("Unable to read remote state", detail).at(terrane_value::Path::root()))
}

/// What a rehearsal of this configuration says less about than it may seem to.
pub fn notices(config: &Config) -> Diagnostics {
    let mut notices = Diagnostics::new();
    let (major, minor) = GOOGLE_RELEASE;
    for (source, constraints) in config.providers().iter().filter(|(source, _)| is_google(source)) {
        let releases =
            (0..100).flat_map(|minor| (0..10).map(move |patch| format!("{major}.{minor}.{patch}")));
        if !releases
            .filter_map(|release| release.parse().ok())
            .any(|release| constraints.allows(&release))
        {
            let detail = format!(
                "The configuration pins {} to {constraints}, but a rehearsal uses the built-in provider, which follows {major}.{minor}.",
                source.short()
            );
            notices.push(Diagnostic::warning("Rehearsing with another provider version", detail));
        }
    }
    for block in config.modules.iter().flat_map(|module| module.resources.values()) {
        let terrane_address::Resource { mode, type_name, .. } = &block.address;
        if is_google(&block.provider.source) && !Google::is_built_in(*mode, type_name) {
            let detail = format!(
                "The embedded cloud does not serve {type_name}. Its arguments are checked against the schema, and its results are placeholders."
            );
            notices.push(Diagnostic::warning("Not checked", detail).at(block.header));
        }
    }
    notices
}
