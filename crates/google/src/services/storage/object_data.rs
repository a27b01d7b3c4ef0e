//! The data sources of an object's metadata and of its content.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use sha2::{Digest, Sha512};

use super::content::hex;
use super::object::url;
use crate::attributes::Attributes;
use crate::names::escape;
use crate::runtime::{Declaration, Field, field};

pub fn object_data() -> Declaration {
    Declaration::data(|context, config| {
        let name = config.text("name");
        let name = if name.contains('/') { escape(name).replace("%20", "+") } else { name.into() };
        let id = format!("{}-{name}", config.text("bucket"));
        context.decode(&context.client.get(&url(config)?)?, &config.with_entry("id", id.into()))
    })
    .fields([field("id").local(), field("md5hash").wire("md5Hash")])
    // The official data source leaves these unset.
    .each(
        &[
            "contexts",
            "customer_encryption",
            "event_based_hold",
            "kms_key_name",
            "retention",
            "temporary_hold",
        ],
        Field::local,
    )
}

pub fn content_data() -> Declaration {
    Declaration::data(|context, config| {
        let answer =
            context.client.exchange(Method::GET, &(url(config)? + "?alt=media"), &[], &[])?;
        let (content, hash) = (answer.body(), Sha512::digest(answer.body()));
        let id = format!("{}-{}", config.text("bucket"), config.text("name"));
        Ok(config
            .with_entry("id", id.into())
            .with_entry("content", (&*String::from_utf8_lossy(content)).into())
            .with_entry("content_base64", BASE64_STANDARD.encode(content).into())
            .with_entry("content_hexsha512", hex(&hash).into())
            .with_entry("content_base64sha512", BASE64_STANDARD.encode(hash).into()))
    })
}
