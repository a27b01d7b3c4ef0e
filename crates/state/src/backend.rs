//! Where a state is kept.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::TERRAFORM_VERSION;

/// Holds the bytes of one state. It displays as its location.
pub trait Backend: fmt::Display + Send {
    /// Empty when there is no state.
    fn read(&mut self) -> io::Result<Vec<u8>>;

    /// Replaces the state as a whole, and returns once that is durable.
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Fails, as a write would, if someone else has taken the lock or changed the state since it
    /// was read. Both then give an error of the kind [`io::ErrorKind::ResourceBusy`].
    fn check_undisturbed(&mut self) -> io::Result<()>;

    /// Makes one attempt.
    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError>;

    /// Called only after a lock was taken.
    fn unlock(&mut self) -> io::Result<()>;
}

#[derive(Debug)]
pub enum LockError {
    /// By someone else, who may have said who they are.
    Held(Option<Box<LockInfo>>),
    Failed(io::Error),
}

impl From<io::Error> for LockError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

/// Who holds a lock, in the JSON that Terraform and OpenTofu read and write.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LockInfo {
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    pub info: String,
    pub who: String,
    pub version: String,
    /// RFC 3339.
    pub created: String,
    pub path: String,
}

impl LockInfo {
    pub(crate) fn new(operation: &str, path: String) -> Self {
        let user = std::env::var("USER").unwrap_or_default();
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: operation.into(),
            info: "Terrane".into(),
            who: format!("{user}@{}", gethostname::gethostname().display()),
            version: TERRAFORM_VERSION.into(),
            created: jiff::Timestamp::now().to_string(),
            path,
        }
    }
}

/// Terraform's layout, from which scripts pick the id.
impl fmt::Display for LockInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, operation, info, who, version, created, path } = self;
        let rows = [
            ("ID:", id),
            ("Path:", path),
            ("Operation:", operation),
            ("Who:", who),
            ("Version:", version),
            ("Created:", created),
            ("Info:", info),
        ];
        f.write_str("Lock Info:")?;
        rows.iter().try_for_each(|(label, text)| write!(f, "\n  {label:<10} {text}"))
    }
}
