//! The record of exchanges, one line of JSON each.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use serde_json::{Value, json};

use crate::exchange::{Request, Response};

pub struct Trace(File);

impl Trace {
    /// Bodies hold secrets, so only its owner may read the file.
    pub fn open(path: &Path) -> io::Result<Self> {
        let open = || {
            let file = File::options().append(true).create(true).mode(0o600).open(path)?;
            if file.metadata()?.is_file() {
                file.set_permissions(Permissions::from_mode(0o600))?;
            }
            Ok(Self(file))
        };
        open().map_err(|error: io::Error| io::Error::other(format!("{}: {error}", path.display())))
    }

    pub fn record(&self, request: Request, handle: impl FnOnce(Request) -> Response) -> Response {
        let parse = |body: &[u8]| serde_json::from_slice::<Value>(body).unwrap_or_default();
        let mut line = json!({
            "method": request.method().as_str(),
            "url": request.uri().to_string(),
            "request": parse(request.body()),
        });
        let response = handle(request);
        line["status"] = response.status().as_u16().into();
        line["response"] = parse(response.body());
        if let Err(error) = (&self.0).write_all(format!("{line}\n").as_bytes()) {
            crate::warn(format_args!("An exchange is missing from the trace: {error}."));
        }
        response
    }
}
