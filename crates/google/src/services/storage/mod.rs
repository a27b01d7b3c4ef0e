//! Cloud Storage.

mod bucket;
mod content;
mod hmac_key;
mod lifecycle_rule;
mod object;
mod object_data;

pub use bucket::{bucket, bucket_data};
pub use hmac_key::hmac_key;
pub use object::object;
pub use object_data::{content_data, object_data};
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::Error;
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, escape, last_segment};
use crate::operation::{Api, immediate};
use crate::runtime::{Declaration, Rest, field, same_link};

static STORAGE: Api = Api { base: "https://storage.googleapis.com/storage/v1/", wait: immediate };

pub static BUCKET_POLICY: Parent = Parent {
    rules: |attribute| attribute.compare_as(|bucket| last_segment(bucket).to_owned()),
    fetch: Fetch::Storage,
    ..Parent::new(&STORAGE, Pattern("b/{bucket}"), "bucket")
};

pub fn account_data() -> Declaration {
    const ACCOUNT: Pattern = Pattern("projects/{project}/serviceAccount");
    Declaration::data(|context, config| {
        let config = context.settings.locate(ACCOUNT, config)?;
        let mut url = STORAGE.url(&ACCOUNT.path(&config)?);
        if !config.text("user_project").is_empty() {
            url += &format!("?userProject={}", escape(config.text("user_project")));
        }
        let account = context.client.get(&url)?;
        let email = account["email_address"].as_str().unwrap_or_default();
        Ok(config
            .with_entry("id", email.into())
            .with_entry("email_address", email.into())
            .with_entry("member", format!("serviceAccount:{email}").into()))
    })
}

pub fn notification() -> Declaration {
    const ID: Pattern = Pattern("{bucket}/notificationConfigs/{notification_id}");
    const PUBSUB: &str = "//pubsub.googleapis.com/";
    const PREFIX: &str = "object_name_prefix";
    const EVENTS: &[&str] =
        &["OBJECT_FINALIZE", "OBJECT_METADATA_UPDATE", "OBJECT_DELETE", "OBJECT_ARCHIVE"];
    // The official type tells unset from empty, so what is unset must stay null in the state.
    let rest = Rest::at(&STORAGE, Pattern("b/{bucket}/notificationConfigs/{notification_id}"))
        .id(ID)
        .named_by_google(|it, made| {
            it.with_entry("notification_id", made["id"].as_str().unwrap_or_default().into())
        })
        .before_read(|_, _, it, json| {
            Ok(Some(
                json[PREFIX].as_str().map_or(it.clone(), |is| it.with_entry(PREFIX, is.into())),
            ))
        })
        .import_with(|id, blank| {
            let unset =
                |it: Value, name| it.with_entry(name, Value::null(it.attr(name).ty().clone()));
            ID.parse_into(id, &["event_types", "custom_attributes"].into_iter().fold(blank, unset))
        });
    Declaration::resource(rest)
        .fields([
            field("bucket").local(),
            field("notification_id").wire("id"),
            field("payload_format").wire("payload_format").one_of(&["JSON_API_V1", "NONE"]),
            field("event_types").wire("event_types").one_of(EVENTS),
            field("custom_attributes").wire("custom_attributes"),
            field(PREFIX).wire(PREFIX).input(),
            field("topic")
                .matching("projects/[^/]+/topics/[^/]+", "a name such as projects/P/topics/T")
                .encode(|topic, _| format!("{PUBSUB}{}", topic.as_str().unwrap_or_default()).into())
                .decode(|topic, _| topic.as_str().map(|t| t.trim_start_matches(PUBSUB)).into()),
        ])
        .replaces_except(&[])
}

pub fn managed_folder() -> Declaration {
    let rest = Rest::at(&STORAGE, Pattern("b/{bucket}/managedFolders/{name}"))
        .id(Pattern("{bucket}/{name}"))
        .delete_with(|rest, context, folder| {
            let force = folder.flag("force_destroy");
            context.client.delete(&format!("{}?allowNonEmpty={force}", rest.url(folder)?)).map(drop)
        })
        .import_with(|id, blank| {
            let (bucket, name) = (id.split_once("/managedFolders/").or(id.split_once('/')))
                .ok_or_else(|| {
                    Error::new(format!("{id:?} does not have the form BUCKET/NAME/."))
                })?;
            Ok(blank.with_entry("bucket", bucket.into()).with_entry("name", name.into()))
        });
    Declaration::resource_with_late_defaults(rest).fields([
        field("bucket").replaces().same_if(same_link),
        field("name").replaces().matching(".*/", "a name that ends in a slash"),
        field("force_destroy").local().default_to(false),
    ])
}
