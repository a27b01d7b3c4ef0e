//! Managed folders: prefixes that have IAM policies of their own.

use http::Method as Verb;
use serde_json::{Value, json};

use super::buckets::{BUCKET, conflict, is_uniform};
use super::{API, grants, invalid};
use crate::call::Call;
use crate::fields::text;
use crate::kind::{Draft, Kind, Method};
use crate::names::{collection_of, last_segment};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, GET};
use crate::schema::{Type::Known, field};
use crate::store::{Tx, View};
use crate::{listing, update};

pub static MANAGED_FOLDER: Kind = Kind {
    parent: Some(&BUCKET),
    fields: &[field("createTime", Known).output(), field("updateTime", Known).output()],
    methods: &[
        CREATE,
        GET,
        Method::collection(Verb::GET, list),
        Method::object(Verb::DELETE, "", delete),
        grants::GET_POLICY,
        grants::SET_POLICY,
    ],
    identify: |_, call| match text(&call.body["name"]).trim_end_matches('/') {
        "" => invalid("A managed folder needs a name."),
        name => Ok(format!("{}%2F", name.replace('/', "%2F"))),
    },
    rules,
    missing: |_| Refusal::not_found("The managed folder does not exist."),
    duplicate: |_| conflict("The specified managed folder already exists."),
    ..Kind::new(&API, "ManagedFolder", "b/*/managedFolders")
};

fn rules(view: &View, folder: &mut Draft) -> Result<()> {
    let bucket = folder.owner.unwrap_or_default();
    let name = last_segment(folder.name).replace("%2F", "/");
    let computed = json!({
        "kind": "storage#managedFolder",
        "id": format!("{}/{name}", last_segment(bucket)),
        "name": name,
        "bucket": last_segment(bucket),
        "selfLink": API.link(folder.name),
        "metageneration": "1",
        "createTime": view.timestamp(),
        "updateTime": view.timestamp(),
    });
    update::merge(&mut folder.body, computed);
    if view.find(bucket)?.is_some_and(|bucket| !is_uniform(&bucket.body)) {
        let why = "Uniform bucket-level access is required to be enabled on the bucket.";
        return Err(Refusal::condition_not_met(why));
    }
    Ok(())
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    call.parent(tx)?;
    let prefix = call.parameter("prefix").unwrap_or_default();
    let mut folders: Vec<_> = tx.members(&call.collection)?.into_iter().map(|f| f.body).collect();
    folders.retain(|folder| text(&folder["name"]).starts_with(prefix));
    folders.sort_by(|a, b| text(&a["name"]).cmp(text(&b["name"])));
    listing::computed(call, folders.into_iter())
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let folder = call.target(tx)?.body;
    let start = format!("{}/o/{}", collection_of(&call.collection), text(&folder["name"]));
    if !call.parameter("allowNonEmpty").is_some_and(|on| on.eq_ignore_ascii_case("true"))
        && tx.first_from(&start)?.is_some_and(|object| object.name.starts_with(&start))
    {
        return Err(conflict("The managed folder you tried to delete is not empty."));
    }
    resource::delete(tx, call)
}
