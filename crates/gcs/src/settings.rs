//! The backend's arguments, and the variables that stand in for them.

use terrane_auth::{Login, variable};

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
    pub(crate) fn login(&self) -> Login {
        Login {
            access_token: self.access_token.clone(),
            credentials: self.credentials.clone(),
            impersonate: self.impersonate_service_account.clone(),
            delegates: self.impersonate_service_account_delegates.clone(),
            scopes: vec!["https://www.googleapis.com/auth/devstorage.read_write".into()],
            endpoint: variable("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"),
        }
    }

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
