//! `terrane cloud ...`: the embedded cloud, for other clients.

mod exec;
mod list;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use terrane_cloud::Cloud;
use terrane_hcl::Diagnostic;
use terrane_serve::Server;

use crate::app::{App, Result, file_error};
use crate::flags::{Flag, invalid, option};
use crate::rehearsal::{self, CLOUD_FILE};

pub use exec::EXEC;
pub use list::LIST;

const DATA_FLAG: Flag =
    option("data", "DIR", "The cloud's folder. The default is .terrane, which -local uses.");

const SERVER_FLAGS: &[Flag] = &[
    option("project", "ID", "A project that exists from the start. Repeatable."),
    option("as", "MEMBER", "Call as this IAM member, such as user:ada@example.com."),
    option("allow-host", "HOST", "Let clients reach this host, not one of Google's. Repeatable."),
    option("trace", "FILE", "Append each exchange to this file as JSON, secrets included."),
];

fn data_dir(app: &App) -> PathBuf {
    app.args.value("data").unwrap_or(rehearsal::DIR).into()
}

/// The cloud in `dir`, or without one a cloud in memory.
fn open(dir: Option<&Path>, options: terrane_cloud::Options) -> Result<Cloud> {
    let cloud = match dir {
        Some(dir) => {
            rehearsal::create_private_dir(dir)?;
            Cloud::open(&dir.join(CLOUD_FILE), options)
        }
        None => Cloud::in_memory(options),
    };
    Ok(cloud.map_err(|error| Diagnostic::error("Failed to open the cloud", error.to_string()))?)
}

/// The folder of a cloud that must be there already.
fn existing_dir(app: &App) -> Result<PathBuf> {
    let dir = data_dir(app);
    if !dir.join(CLOUD_FILE).exists() {
        return Err(file_error("find the cloud", dir, "it holds none; -data names another").into());
    }
    Ok(dir)
}

fn start(app: &App, dir: Option<&Path>) -> Result<Server> {
    let options = server_options(app)?;
    let cloud = open(dir, terrane_cloud::Options::default())?;
    for id in app.args.all("project") {
        name_project(&cloud, id)?;
    }
    let failed = |error| Diagnostic::error("Failed to serve the cloud", format!("{error}."));
    Ok(Server::start(Arc::new(cloud), options).map_err(failed)?)
}

fn name_project(cloud: &Cloud, id: &str) -> Result {
    let url = format!("https://cloudresourcemanager.googleapis.com/v1/projects/{id}");
    match http::Request::get(url).body(Vec::new()) {
        Ok(request) if cloud.handle(request.clone()).status().is_success() => Ok(()),
        _ => Err(invalid(format!("{id:?} cannot name a project.")).into()),
    }
}

fn server_options(app: &App) -> Result<terrane_serve::Options> {
    let args = &app.args;
    if let Some(host) = args.all("allow-host").find(|host| terrane_serve::is_google(host)) {
        let detail = format!("{host} is Google's, and nothing is ever forwarded there.");
        return Err(invalid(detail).into());
    }
    if let Some(member) = args.value("as").filter(|member| !member.contains(':')) {
        let detail = format!("The flag -as takes a member such as user:EMAIL, not {member:?}.");
        return Err(invalid(detail).into());
    }
    Ok(terrane_serve::Options {
        caller: args.value("as").map(String::from),
        allowed_hosts: args.all("allow-host").map(String::from).collect(),
        trace: args.value("trace").map(PathBuf::from),
        ..Default::default()
    })
}
