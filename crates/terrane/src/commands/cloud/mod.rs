//! `terrane cloud ...`: the embedded cloud, for other clients.

mod exec;
mod list;
mod reset;
mod serve;
mod states;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use terrane_cloud::Cloud;
use terrane_hcl::Diagnostic;
use terrane_serve::{Faults, Server};

use crate::app::{App, Result, file_error};
use crate::flags::{Flag, invalid, option};
use crate::rehearsal::{self, CLOUD_FILE};

pub use exec::EXEC;
pub use list::LIST;
pub use reset::RESET;
pub use serve::{ENV, SERVE};

const DATA_FLAG: Flag =
    option("data", "DIR", "The cloud's folder. The default is .terrane, which -local uses.");

const SERVER_FLAGS: &[Flag] = &[
    option("project", "ID", "A project that exists from the start. Repeatable."),
    option("as", "MEMBER", "Call as this IAM member, such as user:ada@example.com."),
    option("allow-host", "HOST", "Let clients reach this host, not one of Google's. Repeatable."),
    option("trace", "FILE", "Append each exchange to this file as JSON, secrets included."),
    option("latency", "DURATION", "Take this long over each request, such as 50ms."),
    option("operation-polls", "N", "Finish each operation at its Nth poll, and not at once."),
    option("lag", "DURATION", "Keep new service accounts, keys and roles unseen for this long."),
    option("fault-rate", "SHARE", "Answer this share of requests, such as 0.1, with 429 or 503."),
    option("seed", "N", "Choose which requests -fault-rate fails. The default is 0."),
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
    let behaviour = terrane_cloud::Options {
        operation_polls: app.args.parsed("operation-polls", "a count")?.unwrap_or(0),
        // A client that is about to create a project looks it up first.
        projects_spring_on_look_up: false,
        ..Default::default()
    };
    let cloud = open(dir, behaviour)?;
    for id in app.args.all("project") {
        (cloud.name_project(id))
            .map_err(|why| invalid(format!("{id:?} cannot name a project. {why}")))?;
    }
    let failed = |error| Diagnostic::error("Failed to serve the cloud", format!("{error}."));
    Ok(Server::start(Arc::new(cloud), options).map_err(failed)?)
}

fn server_options(app: &App) -> Result<terrane_serve::Options> {
    let args = &app.args;
    let mut hosts = args.all("allow-host").filter_map(|host| host.split(':').next());
    if let Some(host) = hosts.find(|host| terrane_serve::is_google(host)) {
        let detail = format!("{host} is Google's, and nothing is ever forwarded there.");
        return Err(invalid(detail).into());
    }
    if let Some(member) = args.value("as").filter(|member| !member.contains(':')) {
        let detail = format!("The flag -as takes a member such as user:EMAIL, not {member:?}.");
        return Err(invalid(detail).into());
    }
    let duration = |name| -> Result<Duration> {
        let given = args.parsed::<jiff::SignedDuration>(name, "a duration such as 50ms")?;
        Ok(given.unwrap_or_default().unsigned_abs())
    };
    let rate = args.parsed("fault-rate", "a number from 0 to 1")?.unwrap_or(0.0);
    if !(0.0..=1.0).contains(&rate) {
        return Err(invalid("The flag -fault-rate takes a number from 0 to 1.").into());
    }
    let seed = args.parsed("seed", "a whole number")?.unwrap_or(0);
    Ok(terrane_serve::Options {
        port: args.parsed("port", "a port number")?.unwrap_or(0),
        caller: args.value("as").map(String::from),
        allowed_hosts: args.all("allow-host").map(String::from).collect(),
        trace: args.value("trace").map(PathBuf::from),
        faults: Faults { latency: duration("latency")?, rate, seed, lag: duration("lag")? },
    })
}
