//! What most likely lies behind a refusal of Google's, and what to do about it.

use crate::error::Error;

/// Reasons, or words of the message, and their cause. The first that fits is given.
const CAUSES: &[(&[&str], &str)] = &[
    (
        &["SERVICE_DISABLED", "accessNotConfigured"],
        "the API is off in the project. Enable it with google_project_service, and depend on that",
    ),
    (
        &["vpcServiceControls", "SECURITY_POLICY_VIOLATED", "VPC_SERVICE_CONTROLS"],
        "a VPC Service Controls perimeter keeps the caller out. Admit it with an ingress rule",
    ),
    (&["QUOTA_EXCEEDED", "quotaExceeded"], "a quota is used up"),
    (&["constraints/", "ORG_POLICY"], "an organisation policy forbids this in the project"),
    (
        &["actAs", "serviceAccountUser"],
        "the caller needs roles/iam.serviceAccountUser on the service account",
    ),
    (
        &["useToEncrypt", "KMS key", "cryptoKeyEncrypterDecrypter"],
        "the key is in another location or cannot be used, or the service's identity lacks \
         roles/cloudkms.cryptoKeyEncrypterDecrypter on it. Depend on that grant",
    ),
    (
        &["resourceInUseByAnotherResource"],
        "something still uses it. Remove that first, or replace this with create_before_destroy",
    ),
    (
        &["alreadyExists", "ALREADY_EXISTS", "RESOURCE_ALREADY_EXISTS"],
        "the name is taken. Import the object, or choose another name",
    ),
    (&["does not exist", "NOT_FOUND", "notFound"], MISSING),
];

const MISSING: &str = "something that it names does not exist, or not yet. Refer to the resource \
                       that makes it, so that this comes after";

pub fn likely(error: &Error) -> Option<&'static str> {
    let fits = |signs: &[&str]| signs.iter().any(|s| error.has_reason(s) || error.mentions(s));
    let listed = CAUSES.iter().find(|(signs, _)| fits(signs)).map(|(_, cause)| *cause);
    Some(match (error.status?, listed) {
        (_, Some(cause)) => cause,
        (400, _) => "an argument has a value that Google does not accept here",
        (401, _) => "the credentials are missing or have expired",
        (403, _) => "the caller lacks a permission, or the object does not exist",
        (404, _) => MISSING,
        (409 | 412, _) => "something else has changed the object, or holds its name",
        (429, _) => "a quota is used up",
        (501, _) => "the endpoint does not serve this method",
        _ => "a fault on Google's side, which outlasted the retries",
    })
}
