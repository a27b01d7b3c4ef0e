//! Images: a project's own, and the public ones.

use http::Method as Verb;
use serde_json::{Value, json};

use super::catalog::public_images::Publisher;
use super::disks::DISKS;
use super::{API, DESCRIPTION, LABEL, NAME, SET_LABELS, encryption, index_id, kind, region_of};
use crate::call::{Call, Project};
use crate::fields::{int, items, or_default, push, text};
use crate::guards::{callers, org_policy};
use crate::kind::{Change, Draft, Kind, Method};
use crate::listing::{self, LIST};
use crate::names::{collection_of, relative};
use crate::policy::{COMPUTE_GET_POLICY, COMPUTE_SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, MERGE_PATCH};
use crate::schema::Type::AnyLink;
use crate::schema::field;
use crate::store::{Tx, View};
use crate::{links, services};

pub static IMAGE: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("family", LABEL),
        field("sourceDisk", AnyLink(DISKS)).loose().needs("useReadOnly"),
    ],
    methods: &[
        CREATE,
        Method::object(Verb::GET, "", get).needs(""),
        Method::collection(Verb::GET, list).needs(""),
        MERGE_PATCH,
        DELETE,
        SET_LABELS,
        Method::object(Verb::POST, "/deprecate", deprecate),
        COMPUTE_GET_POLICY,
        COMPUTE_SET_POLICY,
    ],
    is_public: |project| Publisher::of(project).is_some(),
    rules,
    index: |name, image, index| {
        index_id(name, image, index);
        let family = image["family"].as_str();
        index
            .mentions
            .extend(family.map(|family| format!("{}/family/{family}", collection_of(name))));
    },
    ..kind("Image", "projects/*/global/images")
};

/// The newest image of each family.
pub static FAMILY: Kind = Kind {
    methods: &[Method::object(Verb::GET, "", get).needs("")],
    is_public: IMAGE.is_public,
    ..kind("Image", "projects/*/global/images/family")
};

/// The same as a zone sees it, which is how gcloud names the image of a new instance.
pub static FAMILY_VIEW: Kind = Kind {
    methods: &[
        Method::object(Verb::GET, "", |tx, call| Ok(json!({"image": get(tx, call)?}))).needs("")
    ],
    is_public: IMAGE.is_public,
    ..kind("ImageFamilyView", "projects/*/zones/*/imageFamilyViews")
};

/// The image or family with this full name. A named caller needs `verb` on a private one.
fn find(view: &View, name: &str, verb: &str) -> Result<Option<Value>> {
    let parts: Vec<_> = relative(name).split('/').collect();
    let (project, is_family, id) = match parts[..] {
        ["projects", project, "global", "images", id] => (project, false, id),
        ["projects", project, "global", "images", "family", id]
        | ["projects", project, "zones", _, "imageFamilyViews", id] => (project, true, id),
        _ => return Ok(None),
    };
    if let Some(publisher) = Publisher::of(project) {
        return Ok(if is_family { publisher.newest(id) } else { publisher.image(id) });
    }
    let mut name = name.to_owned();
    if is_family {
        name = API.full_name(&format!("projects/{project}/global/images/family/{id}"));
        let members = view.referring(&name, &IMAGE.full_name())?.into_iter();
        let current =
            members.filter(|m| matches!(text(&m.body["deprecated"]["state"]), "" | "ACTIVE"));
        if let Some(newest) = current.max_by_key(|image| int(&image.body["_generation"])) {
            name = newest.name;
        }
    }
    callers::require(view, &IMAGE.permission(verb), &name)?;
    Ok(view.find(&name)?.map(|image| image.body))
}

/// The image that `url` names, itself or by its family. `path` is the field that holds the URL.
pub fn resolve(view: &View, project: &Project, url: &str, path: &str) -> Result<Value> {
    let (_, name) = links::locate(view, project, &[&IMAGE, &FAMILY, &FAMILY_VIEW], url, path)?;
    match find(view, &name, "useReadOnly")? {
        Some(image) => Ok(image),
        None if view.is_loading() => Ok(json!({"selfLink": API.link(&name)})),
        None => Err((IMAGE.missing)(relative(&name))),
    }
}

fn get(tx: &Tx, call: &Call) -> Result<Value> {
    let name = call.name();
    let image = (find(tx, &name, "get")?).ok_or_else(|| (IMAGE.missing)(relative(&name)))?;
    match tx.peek(&API.linked(&image["selfLink"]))? {
        Some(own) => call.show(tx, own),
        None => Ok(image),
    }
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let project = relative(&call.collection).split('/').nth(1).unwrap_or_default();
    if let Some(publisher) = Publisher::of(project) {
        return listing::computed(call, publisher.list().into_iter());
    }
    callers::require(tx, &IMAGE.permission("list"), &services::project_name(project))?;
    (LIST.handler)(tx, call)
}

fn deprecate(tx: &Tx, call: &Call) -> Result<Value> {
    let status = call.read(tx, "DeprecationStatus", &[])?;
    let mut image = call.target(tx)?;
    image.body["deprecated"] = status;
    let image = resource::put(tx, &IMAGE, &image.name, None, image.body)?;
    (API.answer)(tx, call, Change::Updated, image)
}

/// Gives a new disk or image what it takes over from the one that it is made of.
pub fn inherit(body: &mut Value, source: &Value) {
    for list in ["licenses", "guestOsFeatures"] {
        for item in items(&source[list]) {
            if !items(&body[list]).contains(item) {
                push(&mut body[list], item.clone());
            }
        }
    }
    if let Some(architecture) = source.get("architecture") {
        or_default(&mut body["architecture"], architecture.clone());
    }
}

/// Writes the licences of a new disk or image as full links.
pub fn link_licenses(draft: &mut Draft) {
    for license in
        draft.body.get_mut("licenses").and_then(Value::as_array_mut).into_iter().flatten()
    {
        let name = links::relative_name(text(license), draft.project);
        *license = API.link(&API.full_name(&name)).into();
    }
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    encryption::forget_keys(&mut draft.body)?;
    if draft.old.is_some() {
        return Ok(());
    }
    draft.body["status"] = "READY".into();
    draft.body["sourceType"] = "RAW".into();
    let family = format!("{}/family/{}", collection_of(draft.name), text(&draft.body["family"]));
    let older = view.referring(&family, &IMAGE.full_name())?;
    let generation = older.iter().filter_map(|image| int(&image.body["_generation"])).max();
    draft.body["_generation"] = (generation.unwrap_or(0) + 1).into();
    link_licenses(draft);

    let sources = ["sourceDisk", "sourceImage", "sourceSnapshot", "rawDisk"];
    if sources.iter().filter(|source| draft.has(source)).count() != 1 {
        let why = format!("Exactly one of {} must be specified.", sources.join(", "));
        return Err(Refusal::invalid(why).reason("invalid"));
    }
    let mut source = Value::Null;
    if let Some(disk) = links::follow(view, DISKS, &draft.body["sourceDisk"])? {
        source = disk.body;
        draft.body["sourceDiskId"] = source["id"].clone();
    } else if draft.has("sourceImage") {
        source = resolve(view, draft.project, text(&draft.body["sourceImage"]), "sourceImage")?;
        draft.body["sourceImage"] = source["selfLink"].clone();
        draft.body["sourceImageId"] = text(&source["id"]).into();
    }
    inherit(&mut draft.body, &source);
    let size = int(&source["sizeGb"]).or(int(&source["diskSizeGb"])).unwrap_or(10);
    or_default(&mut draft.body["diskSizeGb"], size.to_string());
    let nearest = match region_of(text(&source["selfLink"])).and_then(|r| r.split('-').next()) {
        Some("europe") => "eu",
        Some("asia") => "asia",
        _ => "us",
    };
    let chosen = draft.body["storageLocations"][0].as_str().map(str::to_owned);
    or_default(&mut draft.body["storageLocations"], json!([nearest]));
    if let Some(location) = &chosen {
        org_policy::require_location(view, draft.project, location)?;
    }
    // An image that names no location is kept where its key is.
    let key = text(&draft.body["imageEncryptionKey"]["kmsKeyName"]);
    let at_key = key.split('/').skip_while(|part| *part != "locations").nth(1);
    let location = chosen.unwrap_or_else(|| at_key.unwrap_or(nearest).to_owned());
    encryption::protect(view, draft.project, &mut draft.body, "imageEncryptionKey", &location)
}
