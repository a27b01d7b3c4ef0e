//! Whether a member of a policy stands for the caller.

use crate::world::{RESOURCE_MANAGER, items, split, text, texts};
use crate::{Ancestry, Request, Verdict, World};

/// The workload identity pool to which a member belongs.
#[derive(Debug, PartialEq)]
pub struct Pool<'a> {
    /// The id or number of the pool's project.
    pub project: &'a str,
    pub id: &'a str,
    /// What follows the pool in a `principal:` or `principalSet:` member.
    within: &'a str,
}

impl Pool<'_> {
    /// A GKE pool's id names its project, which members spell in two ways.
    fn is(&self, other: &Self) -> bool {
        self.id == other.id && (self.id.ends_with(".id.goog") || self.project == other.project)
    }
}

pub fn pool_of(member: &str) -> Option<Pool<'_>> {
    if let Some(account) = member.strip_prefix("serviceAccount:") {
        let id = account.split_once('[')?.0;
        let project = id.strip_suffix(".svc.id.goog").or(id.strip_suffix(".hub.id.goog"))?;
        return Some(Pool { project, id, within: "" });
    }
    let rest = member.split_once("://iam.googleapis.com/projects/")?;
    let (project, rest) = rest.1.split_once("/locations/global/workloadIdentityPools/")?;
    let (id, within) = rest.split_once('/')?;
    (!member.starts_with("deleted:")).then_some(Pool { project, id, within })
}

/// One spelling for each identity: that of allow policies, with emails in lower case.
fn canonical(member: &str) -> String {
    const SPELLINGS: [(&str, &str); 7] = [
        ("principal://iam.googleapis.com/projects/-/serviceAccounts/", "serviceAccount:"),
        ("principal://goog/subject/", "user:"),
        ("principalSet://goog/group/", "group:"),
        ("serviceAccount:", "serviceAccount:"),
        ("user:", "user:"),
        ("group:", "group:"),
        ("domain:", "domain:"),
    ];
    if let Some(Pool { id, within, .. }) = pool_of(member)
        && id.ends_with(".id.goog")
        && let ["subject", "ns", namespace, "sa", name] = within.split('/').collect::<Vec<_>>()[..]
    {
        return format!("serviceAccount:{id}[{namespace}/{name}]");
    }
    let respelled = SPELLINGS.iter().find_map(|(from, to)| {
        Some(format!("{to}{}", member.strip_prefix(from)?.to_ascii_lowercase()))
    });
    respelled.unwrap_or_else(|| member.replace("principalSet://goog/public:all", "allUsers"))
}

pub(crate) struct Principal<'a> {
    world: &'a dyn World,
    name: String,
    cluster: Option<&'a str>,
}

impl<'a> Principal<'a> {
    pub fn new(world: &'a dyn World, request: &Request<'a>) -> Self {
        Self { world, name: canonical(request.member), cluster: request.cluster }
    }

    pub fn is_user(&self) -> bool {
        self.name.starts_with("user:")
    }

    /// The email of a service account. A Kubernetes account has none.
    pub fn account(&self) -> Option<&str> {
        self.name.strip_prefix("serviceAccount:").filter(|id| id.contains('@'))
    }

    pub fn is_in_any(&self, members: &serde_json::Value) -> Verdict {
        Verdict::any(texts(members).map(|member| self.is_in(member)))
    }

    pub fn is_in(&self, member: &str) -> Verdict {
        match member.split_once(':') {
            Some(("projectOwner", project)) => self.has_basic_role("roles/owner", project),
            Some(("projectEditor", project)) => self.has_basic_role("roles/editor", project),
            Some(("projectViewer", project)) => self.has_basic_role("roles/viewer", project),
            _ => self.is_directly_in(member),
        }
    }

    fn has_basic_role(&self, role: &str, project: &str) -> Verdict {
        let ancestry = Ancestry::of(self.world, &format!("{RESOURCE_MANAGER}/projects/{project}"));
        let mut verdict = !Verdict::yes_or_unknown(ancestry.is_complete);
        for name in &ancestry.names {
            let Some(policy) = self.world.object(&format!("{name}/iamPolicy")) else { continue };
            let bindings = items(&policy.body["bindings"]).iter();
            let members = bindings.filter(|b| b["role"] == role).flat_map(|b| items(&b["members"]));
            verdict = verdict.max(Verdict::any(members.map(|m| self.is_directly_in(text(m)))));
        }
        verdict
    }

    fn is_directly_in(&self, member: &str) -> Verdict {
        let member = canonical(member);
        if member == self.name || member == "allUsers" {
            return Verdict::Yes;
        }
        if self.name == "allUsers" {
            return Verdict::No;
        }
        if let Some(pool) = pool_of(&member) {
            return self.is_in_pool(&member, &pool);
        }
        let has_account = self.is_user() || self.account().is_some();
        let is_group = self.name.starts_with("group:");
        let is_federated = self.name.starts_with("principal");
        match member.split_once(':').unwrap_or((&member, "")) {
            ("allAuthenticatedUsers", _) if is_federated => Verdict::No,
            ("allAuthenticatedUsers", _) => Verdict::yes_or_unknown(has_account || is_group),
            ("group", _) => Verdict::Unknown,
            ("domain", _) if is_group => Verdict::Unknown,
            ("domain", domain) => {
                (self.is_user() && self.name.ends_with(&format!("@{domain}"))).into()
            }
            ("principalSet", set) => match split(set) {
                ("cloudresourcemanager.googleapis.com", set) => self.is_account_of(set),
                // The users of a Cloud Identity customer.
                ("goog", _) => !Verdict::yes_or_unknown(!self.is_user() && !is_group),
                // A set within a workforce pool.
                _ => !Verdict::yes_or_unknown(!self.name.contains("/workforcePools/")),
            },
            _ => Verdict::No,
        }
    }

    fn is_in_pool(&self, member: &str, pool: &Pool) -> Verdict {
        if !pool_of(&self.name).is_some_and(|own| own.is(pool)) {
            return Verdict::No;
        }
        match pool.within.split_once('/').unwrap_or((pool.within, "")) {
            ("*", _) => Verdict::Yes,
            ("namespace", namespace) if self.name.ends_with(']') => {
                self.name.contains(&format!("[{namespace}/")).into()
            }
            ("kubernetes.cluster", url) => match self.cluster.map(|name| split(name).1) {
                Some(own) if url.ends_with(&format!("/{own}")) => Verdict::Yes,
                Some(own) if url.rsplit('/').next() != own.rsplit('/').next() => Verdict::No,
                _ => Verdict::Unknown,
            },
            ("subject" | "", _) if !member.starts_with("principalSet:") => Verdict::No,
            // A uid or an attribute, which the caller's name does not tell.
            _ => Verdict::Unknown,
        }
    }

    /// `set` is a container followed by `/type/ServiceAccount` or `/type/ServiceAgent`.
    fn is_account_of(&self, set: &str) -> Verdict {
        let Some(email) = self.account() else { return Verdict::No };
        let name = format!("//iam.googleapis.com/projects/-/serviceAccounts/{email}");
        let ancestry = Ancestry::of(self.world, &name);
        match set.strip_suffix("/type/ServiceAccount") {
            _ if !ancestry.is_complete => Verdict::Unknown,
            Some(container) => ancestry.has(container).into(),
            None => Verdict::No,
        }
    }
}
