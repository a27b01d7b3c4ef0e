//! Secret Manager: global secrets and their versions.

mod secrets;
mod versions;

pub use versions::add_placeholder_version;

use crate::kind::{Api, Lock, Paging};
use crate::refusal::Refusal;

pub static API: Api = Api {
    numbers_projects: true,
    paging: Paging { newest_first: true, ..Paging::sized(25_000, 25_000) },
    etag: |id| format!("\"{id:016x}\""),
    stamp: |view, draft| {
        draft.body["name"] = draft.project.shown(&API, draft.name).into();
        draft.body["createTime"] = view.timestamp().into();
    },
    ..Api::new("secretmanager.googleapis.com", &[&secrets::SECRET, &versions::VERSION])
};

const ETAG: Option<Lock> = Some(Lock {
    field: "etag",
    required: false,
    stale: || {
        Refusal::precondition("The etag provided in the request does not match the current etag.")
    },
});
