//! Cloud Storage: buckets, and objects as far as a store of Terraform states needs them.

pub mod buckets;
mod encryption;
mod objects;
mod route;
mod upload;

use route::ObjectCall;

use crate::kind::Api;
use crate::refusal::Envelope;

pub static API: Api = Api {
    roots: &["storage/v1"],
    envelope: Envelope::Errors,
    ignores_unknown_fields: true,
    link_prefix: "https://www.googleapis.com/storage/v1/",
    transfer: |tx, request| Some(ObjectCall::of(request)?.answer(tx)),
    ..Api::new("storage.googleapis.com", &[&buckets::BUCKET, &objects::OBJECT])
};
