//! Which plugins a rehearsal runs, and how it keeps them from anything real.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use terrane_address::ProviderSource;
use terrane_value::Value;

use super::venue::Venue;
use super::{DIR, create_dir};

/// Whether a rehearsal runs this provider's plugin. Google's run only with `-builtin=false`.
pub fn runs(source: &ProviderSource) -> bool {
    let harmless =
        ["archive", "cloudinit", "kubernetes", "null", "random", "template", "time", "tls"];
    source.is_official() && harmless.contains(&&*source.name)
}

pub fn is_kubernetes(source: &ProviderSource) -> bool {
    source.is_official() && &*source.name == "kubernetes"
}

/// Whether a plugin that runs may act on a type.
pub fn acts_on(type_name: &str) -> bool {
    const SERVED: [&str; 7] = [
        "annotations",
        "config_map",
        "config_map_v1_data",
        "labels",
        "namespace",
        "secret",
        "service_account",
    ];
    type_name
        .strip_prefix("kubernetes_")
        .is_none_or(|kind| SERVED.contains(&kind.trim_end_matches("_v1")))
}

/// The `kubernetes` block for an embedded cluster, or for one that is not known yet, with nothing
/// left that could lead elsewhere.
pub fn confine_kubernetes(venue: &Venue, config: &Value) -> Option<Value> {
    let host = config.get("host")?;
    let config = blanked(config, |name| {
        name.starts_with("config_") || ["exec", "proxy_url"].contains(&name)
    });
    let Some(url) = host.as_str() else {
        // The plugin would fall back to localhost.
        return (!host.is_known())
            .then(|| config.with_entry("host", "https://unknown.invalid".into()));
    };
    let name = url.trim_start_matches("https://").trim_end_matches('/').trim_end_matches(":443");
    venue.cloud().ok()?.serves_cluster(name).ok()?.then_some(config)
}

/// A `google` block without its credentials and endpoints.
pub fn confine_google(config: &Value) -> Value {
    blanked(config, |name| {
        name.ends_with("_custom_endpoint")
            || name.starts_with("impersonate_")
            || ["credentials", "access_token", "external_credentials", "universe_domain"]
                .contains(&name)
    })
}

fn blanked(config: &Value, chosen: impl Fn(&str) -> bool) -> Value {
    let entries = config.entries().unwrap_or_default().iter().filter(|(name, _)| chosen(name));
    entries.fold(config.clone(), |config, (name, value)| {
        let blank = match value.ty().element() {
            Some(block @ terrane_value::Type::Object(_)) => Value::list(block.clone(), []),
            _ => Value::null(value.ty().clone()),
        };
        config.with_entry(name.clone(), blank)
    })
}

/// What keeps `time_sleep` from waiting, and `archive_file` from writing among the user's files.
pub fn substitutes(type_name: &str, object: &Value) -> Vec<(&'static str, Value)> {
    let text = |name| object.get(name).and_then(Value::as_str);
    match (type_name, text("output_path")) {
        ("time_sleep", _) => {
            let waits = ["create_duration", "destroy_duration"].into_iter();
            waits.filter(|name| text(name).is_some()).map(|name| (name, "0s".into())).collect()
        }
        ("archive_file", Some(path)) => {
            // If the folder cannot be made, the plugin says so.
            create_dir().ok();
            let file = Path::new(path).file_name().unwrap_or_default().display();
            let folder = BuildHasherDefault::<DefaultHasher>::new().hash_one(path);
            vec![("output_path", format!("{DIR}/archives/{folder:016x}/{file}").into())]
        }
        _ => Vec::new(),
    }
}
