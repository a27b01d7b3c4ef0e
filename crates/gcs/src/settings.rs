//! The backend's arguments, and the variables that stand in for them.

use std::io;
use std::path::PathBuf;

/// The arguments of a `backend "gcs"` block. An empty text is unset.
#[derive(PartialEq)]
pub struct Settings {
    pub bucket: String,
    pub prefix: String,
    pub credentials: String,
    pub access_token: String,
    pub impersonate_service_account: String,
    pub impersonate_service_account_delegates: Vec<String>,
    pub encryption_key: String,
    pub kms_encryption_key: String,
    pub storage_custom_endpoint: String,
}

impl Settings {
    pub(crate) fn fill_from_environment(&mut self) {
        let sources: [(&mut String, &[&str]); 6] = [
            (&mut self.credentials, &["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"]),
            (&mut self.access_token, &["GOOGLE_OAUTH_ACCESS_TOKEN"]),
            (
                &mut self.impersonate_service_account,
                &[
                    "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
                    "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
                ],
            ),
            (&mut self.encryption_key, &["GOOGLE_ENCRYPTION_KEY"]),
            (&mut self.kms_encryption_key, &["GOOGLE_KMS_ENCRYPTION_KEY"]),
            (
                &mut self.storage_custom_endpoint,
                &["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"],
            ),
        ];
        for (setting, names) in sources.into_iter().filter(|(setting, _)| setting.is_empty()) {
            *setting = names.iter().copied().find_map(variable).unwrap_or_default();
        }
    }
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The text of the file that `given` names, or else `given` itself. Either may be a secret, so an
/// error names only the argument.
pub(crate) fn file_or_text(argument: &str, given: &str) -> io::Result<String> {
    let path = match (given.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(given),
    };
    if !path.exists() {
        return Ok(given.to_owned());
    }
    std::fs::read_to_string(path)
        .map_err(|error| io::Error::other(format!("the file of {argument} is unreadable: {error}")))
}
