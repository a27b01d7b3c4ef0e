//! Who makes a request. A caller is named by its access token.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use http::HeaderMap;
use http::header::AUTHORIZATION;

use crate::refusal::{Refusal, Result};

/// The member that stands for the default caller, where one must be written down.
pub const DEFAULT_CALLER: &str = "user:terrane@example.com";
const TOKEN_PREFIX: &str = "terrane-as.";

/// The access token with which a client acts as an IAM member, such as `user:ada@example.com`.
/// Any other token, or none, means the default caller, who holds every permission.
pub fn token_for(member: &str) -> String {
    format!("{TOKEN_PREFIX}{}", BASE64.encode(member))
}

pub fn named_in(headers: &HeaderMap) -> Result<Option<String>> {
    let header = headers.get(AUTHORIZATION).and_then(|header| header.to_str().ok());
    let token = header.and_then(|header| header.split_once(' ')?.1.strip_prefix(TOKEN_PREFIX));
    let decode = |token| {
        (BASE64.decode(token).ok().and_then(|member| String::from_utf8(member).ok()))
            .ok_or_else(|| Refusal::unauthenticated("The access token is not valid."))
    };
    token.map(decode).transpose()
}
