//! The question.

use jiff::Timestamp;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// An IAM member, such as `user:ada@example.com`. `allUsers` is an anonymous caller.
    pub member: &'a str,
    pub permission: &'a str,
    /// A full resource name. The resource need not exist.
    pub resource: &'a str,
    /// The full name of the network from which the call comes, or of a resource that the call
    /// joins to `resource`. With none, the caller stands outside every perimeter.
    pub from: Option<&'a str>,
    /// The full name of the cluster in which a Kubernetes account calls.
    pub cluster: Option<&'a str>,
    pub time: Option<Timestamp>,
    /// The roles whose members a `setIamPolicy` call changes.
    pub changed_roles: Option<&'a [&'a str]>,
}

impl<'a> Request<'a> {
    pub fn new(member: &'a str, permission: &'a str, resource: &'a str) -> Self {
        Self {
            member,
            permission,
            resource,
            from: None,
            cluster: None,
            time: None,
            changed_roles: None,
        }
    }

    /// The permission's service, collection and verb.
    pub(crate) fn parts(&self) -> [&'a str; 3] {
        let mut parts = self.permission.splitn(3, '.');
        [(); 3].map(|()| parts.next().unwrap_or_default())
    }
}

/// The API whose methods need a permission.
pub fn service_of(permission: &str) -> String {
    let name = match permission.split('.').collect::<Vec<_>>()[..] {
        ["resourcemanager", ..] => "cloudresourcemanager",
        ["cloudsql", ..] => "sqladmin",
        ["iam", _, "getAccessToken" | "getOpenIdToken" | "signBlob" | "signJwt"] => {
            "iamcredentials"
        }
        [service, ..] => service,
        [] => "",
    };
    format!("{name}.googleapis.com")
}
