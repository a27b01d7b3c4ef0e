//! Cloud Storage. A bucket's name is global, so its project is found in its body.

mod buckets;
mod download;
mod encryption;
mod folders;
mod grants;
mod hmac_keys;
mod notifications;
mod object_list;
mod objects;
mod places;
mod resumable;
mod route;
mod upload;

use http::{Request, Response};

pub use buckets::BUCKET;
use route::ObjectCall;

use crate::call::Call;
use crate::kind::{Api, Paging};
use crate::names::relative;
use crate::refusal::{Envelope, Refusal, Result};
use crate::store::{Record, Tx, View};

pub static API: Api = Api {
    roots: &["storage/v1"],
    envelope: Envelope::Errors,
    ignores_unknown_fields: true,
    slashes_in_ids: true,
    link_prefix: "https://www.googleapis.com/storage/v1/",
    paging: Paging {
        size_parameter: "maxResults",
        shape: |call, page| {
            page["kind"] = match call.kind.name {
                "Bucket" => "storage#buckets",
                "ManagedFolder" => "storage#managedFolders",
                "Notification" => "storage#notifications",
                _ => "storage#hmacKeysMetadata",
            }
            .into();
        },
        ..Paging::sized(1000, 1000)
    },
    project_of,
    transfer,
    ..Api::new(
        "storage.googleapis.com",
        &[
            &BUCKET,
            &folders::MANAGED_FOLDER,
            &hmac_keys::HMAC_KEY,
            &hmac_keys::SERVICE_ACCOUNT,
            &notifications::NOTIFICATION,
            &objects::OBJECT,
            &resumable::UPLOAD,
        ],
    )
};

/// The bucket with this name, without relying on it.
fn peek_bucket(view: &View, name: &str) -> Result<Option<Record>> {
    let found = view.peek(&API.full_name(&format!("b/{name}")))?;
    Ok(found.filter(|found| found.kind == BUCKET.full_name()))
}

/// Buckets in stores of earlier releases belong to no project.
fn project_of(view: &View, call: &Call) -> Result<Option<String>> {
    match relative(&call.name()).split('/').nth(1).unwrap_or_default() {
        "" => Ok(Some(call.required("project")?.to_owned())),
        name => Ok(peek_bucket(view, name)?
            .and_then(|bucket| Some(bucket.body["projectNumber"].as_str()?.to_owned()))),
    }
}

fn transfer(tx: &Tx, request: &Request<Vec<u8>>) -> Option<Result<Response<Vec<u8>>>> {
    match places::check_endpoint(tx, request) {
        Ok(()) => route::answer(tx, request),
        Err(refusal) => Some(Err(refusal)),
    }
}

fn invalid<T>(why: impl std::fmt::Display) -> Result<T> {
    Err(Refusal::invalid(why).reason("invalid"))
}

fn unmet() -> Refusal {
    Refusal::condition_not_met("At least one of the pre-conditions you specified did not hold.")
}

fn violates<T>(constraint: &str) -> Result<T> {
    let why = format!("Request violates constraint 'constraints/{constraint}'");
    Err(Refusal::condition_not_met(why))
}
