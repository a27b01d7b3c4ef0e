//! `WHO do PERMISSION on RESOURCE`.

use std::collections::{HashSet, VecDeque};

use terrane_access::network::Interface;
use terrane_access::{
    Ancestry, Answer, Object, Request, Step, Verdict, decide, roles, scopes_allow,
};

use super::{Asked, Reply, workloads};
use crate::guesses::ANY_CALL;
use crate::json::text;
use crate::scene::Scene;

pub const MINT: &str = "iam.serviceAccounts.getAccessToken";
/// What the types that can grant or deny start with.
const BEARS_ON_ACCESS: [&str; 12] = [
    "google_iam_",
    "google_project_iam_",
    "google_folder_iam_",
    "google_organization_iam_",
    "google_access_context_manager_",
    "google_privileged_access_",
    "google_project_default_service_accounts",
    "google_storage_bucket_ac",
    "google_storage_default_object_",
    "google_storage_managed_folder_iam_",
    "google_storage_object_ac",
    "google_tags_",
];

/// Who calls, and from where.
#[derive(Clone)]
pub struct Caller<'a> {
    pub member: String,
    /// The machine whose token it uses, and whose scopes therefore bind it.
    pub machine: Option<Interface<'a>>,
    pub network: Option<&'a str>,
    /// The full name of a pod's cluster.
    pub cluster: Option<&'a str>,
    /// How it came to be this member.
    pub steps: Vec<Step>,
    /// Whether it is taken to ask for other accounts' tokens, which a pod does not do unasked.
    pub chains: bool,
    /// Whom it may be instead.
    pub or_else: Vec<Self>,
}

impl<'a> Caller<'a> {
    pub fn member(member: impl Into<String>) -> Self {
        Self {
            member: member.into(),
            machine: None,
            network: None,
            cluster: None,
            steps: Vec::new(),
            chains: true,
            or_else: Vec::new(),
        }
    }

    pub fn on(machine: Interface<'a>) -> Self {
        let mut caller = Self::member(format!("serviceAccount:{}", machine.account));
        if machine.account.is_empty() {
            let step = Step::new(Verdict::No, format!("{} has no service account", machine.name()));
            caller.steps.push(
                step.by(&machine.machine.name, None)
                    .mended_by("Give it a service_account block.".into()),
            );
        }
        Self { network: Some(&machine.network.name), machine: Some(machine), ..caller }
    }

    /// Its own hurdles, without taking another account's token.
    pub fn directly(&self, scene: &Scene, permission: &str, resource: &str) -> Answer {
        let mut steps = self.steps.clone();
        if steps.iter().any(|step| step.verdict == Verdict::No) {
            return Answer { steps };
        }
        if let Some(machine) = &self.machine {
            steps.push(scopes_allow(&machine.scopes, permission).by(&machine.machine.name, None));
        }
        let account =
            self.member.strip_prefix("serviceAccount:").and_then(|email| account(scene, email));
        if let Some(account) = account.filter(|it| it.body["disabled"] == true) {
            steps.push(
                Step::new(Verdict::No, "the account is disabled".into())
                    .by(&account.name, None)
                    .mended_by("Enable it.".into()),
            );
        }
        let request = Request {
            from: self.network,
            cluster: self.cluster,
            ..Request::new(&self.member, permission, resource)
        };
        steps.extend(decide(&scene.estate, &request).steps);
        if let Some(last) =
            steps.iter_mut().rfind(|it| it.verdict == Verdict::No && it.object.is_none())
        {
            last.fix = Some(grant_advice(&self.member, permission));
        }
        Answer { steps }
    }

    /// Its own hurdles, or those along the shortest chain of accounts whose tokens it can take.
    fn by_any_means(&self, scene: &Scene, permission: &str, resource: &str) -> Answer {
        let mut best = self.directly(scene, permission, resource);
        if best.verdict() == Verdict::No {
            let others = self.or_else.iter().map(|it| it.directly(scene, permission, resource));
            best = others.chain([best]).max_by_key(Answer::verdict).unwrap_or_default();
        }
        let (mut seen, mut queue) =
            (HashSet::from([self.member.clone()]), VecDeque::from([self.clone()]));
        while let Some(caller) =
            queue.pop_front().filter(|_| self.chains && best.verdict() != Verdict::Yes)
        {
            for account in scene.estate.all("iam.googleapis.com/ServiceAccount") {
                let member = format!("serviceAccount:{}", text(&account.body["email"]));
                if seen.contains(&member) {
                    continue;
                }
                let mut minted = caller.directly(scene, MINT, &account.name);
                if minted.verdict() == Verdict::No {
                    continue;
                }
                // A doubtful way to an account leaves room for a sure one.
                if minted.verdict() == Verdict::Yes || !seen.insert(format!("{member}?")) {
                    seen.insert(member.clone());
                }
                minted
                    .steps
                    .push(Step::new(Verdict::Yes, format!("so it can impersonate {member}")));
                let next = Self { member, machine: None, steps: minted.steps, ..caller.clone() };
                let answer = next.directly(scene, permission, resource);
                if answer.verdict() > best.verdict() {
                    best = answer;
                }
                queue.push_back(next);
            }
        }
        best
    }
}

pub fn account<'a>(scene: &'a Scene, email: &str) -> Option<&'a Object> {
    scene.estate.get(&format!("//iam.googleapis.com/projects/-/serviceAccounts/{email}"))
}

pub fn answer(scene: &Scene, who: &str, permission: &str, resource: &str) -> Asked {
    if permission.split('.').count() != 3 {
        return Err(format!("{permission:?} is not a permission such as storage.objects.get."));
    }
    let callers = callers(scene, who)?;
    let object = match resource.starts_with("//") {
        true => Some(own_spelling(resource)),
        false => scene.object_of(scene.resource(resource)?).map(|it| it.name.clone()),
    };
    let Some(object) = object else {
        return Ok(Reply::unknown(&format!("{resource} is not modelled")));
    };
    let replies = callers.iter().map(|caller| {
        reply(scene, caller, caller.by_any_means(scene, permission, &object), permission, &object)
    });
    let unmodelled = || Reply::unknown(&format!("the identity of {who} is not modelled"));
    Ok(Reply::of_each(replies.collect(), "pool").unwrap_or_else(unmodelled))
}

/// Google's full names of buckets, objects and databases differ from their paths in the APIs.
fn own_spelling(name: &str) -> String {
    match name.strip_prefix("//storage.googleapis.com/").filter(|it| !it.starts_with("b/")) {
        Some(path) => {
            let path = path.trim_start_matches("projects/_/buckets/");
            format!("//storage.googleapis.com/b/{}", path.replacen("/objects/", "/o/", 1))
        }
        None => name.replace("//cloudsql.googleapis.com/", "//sqladmin.googleapis.com/"),
    }
}

/// Adds what bears on any caller.
pub fn reply(
    scene: &Scene,
    caller: &Caller,
    mut answer: Answer,
    permission: &str,
    resource: &str,
) -> Reply {
    answer.steps.extend(key_steps(scene, permission, resource));
    answer.steps.extend(own_obstacle(scene, permission, resource));
    let mut reply = Reply::of(scene, answer);
    // A grant to a placeholder can only add access.
    let above = (reply.verdict == Verdict::No).then(|| Ancestry::of(&scene.estate, resource).names);
    let machine = caller.machine.as_ref().map(|it| &it.machine.name);
    reply.doubt_guessed(
        scene,
        above.iter().flatten().chain(machine).map(String::as_str).chain([ANY_CALL]),
    );
    reply.doubt_unserved(scene, &BEARS_ON_ACCESS);
    if let Some(address) = tagged_at_creation(scene).filter(|_| has_tag_condition(scene)) {
        reply.doubt(
            "a condition may see the tags that this is created with, which are not modelled",
            scene.place(address),
        );
    }
    reply
}

fn tagged_at_creation<'a>(scene: &'a Scene) -> Option<&'a str> {
    let is_tagged = |it: &serde_json::Value| {
        [&it["tags"], &it["resource_manager_tags"], &it["params"][0]["resource_manager_tags"]]
            .iter()
            .any(|tags| tags.as_object().is_some_and(|it| !it.is_empty()))
    };
    scene.resources.iter().find(|(_, it)| is_tagged(&it.attributes)).map(|(address, _)| &**address)
}

fn has_tag_condition(scene: &Scene) -> bool {
    let mut policies = ["Policy", "GoogleIamV2Policy"]
        .into_iter()
        .flat_map(|kind| scene.estate.all(&format!("iam.googleapis.com/{kind}")));
    policies.any(|policy| {
        ["matchTag", "hasTagKey"].iter().any(|it| policy.body.to_string().contains(it))
    })
}

/// A cluster has a caller for each of its pools.
fn callers<'a>(scene: &'a Scene, who: &str) -> Result<Vec<Caller<'a>>, String> {
    const KINDS: [&str; 6] =
        ["user", "serviceAccount", "group", "domain", "principal", "principalSet"];
    if ["allUsers", "allAuthenticatedUsers"].contains(&who)
        || who.split_once(':').is_some_and(|(it, _)| KINDS.contains(&it))
    {
        return Ok(vec![Caller::member(who)]);
    }
    let workload = who.rsplit_once(':').filter(|(_, it)| !it.contains(['"', ']']));
    let address = workload.map_or(who, |(cluster, _)| cluster);
    let Some(object) = scene.object_of(scene.resource(address)?) else { return Ok(Vec::new()) };
    if scene.is_assumed(&object.name) && !object.name.contains("/serviceAccounts/") {
        return Ok(Vec::new());
    }
    Ok(match (workload, object.body["email"].as_str()) {
        (Some((_, name)), _) => {
            match name.split_once('/').filter(|_| object.name.contains("/clusters/")) {
                Some((namespace, name)) => workloads::callers(scene, object, namespace, name),
                None => return Err(format!("{who:?} is not CLUSTER:NAMESPACE/ACCOUNT.")),
            }
        }
        (None, Some(email)) => vec![Caller::member(format!("serviceAccount:{email}"))],
        (None, None) => {
            let mut machines = scene.interfaces_of(object);
            machines.dedup_by_key(|it| &it.machine.name);
            machines.into_iter().map(Caller::on).collect()
        }
    })
}

fn grant_advice(member: &str, permission: &str) -> String {
    let service = format!("roles/{}", permission.split('.').next().unwrap_or_default());
    let holders = roles::predefined()
        .filter(|role| !role.contains("legacy") && !role.ends_with("erviceAgent"));
    let holders = holders.filter_map(|role| {
        let held = roles::permissions_of(&role).filter(|held| held.contains(&permission))?;
        Some((!role.starts_with(&service), held.len(), role))
    });
    let role = holders.min().map_or(format!("a role with {permission}"), |(.., role)| role);
    format!("Grant {member} {role} on the resource.")
}

/// What the resource's own settings refuse, whatever IAM says.
fn own_obstacle(scene: &Scene, permission: &str, resource: &str) -> Option<Step> {
    let holder = resource.split_once("/o/").map_or(resource, |(bucket, _)| bucket);
    let Object { name, body } = scene.estate.get(holder)?;
    let step = match (permission, text(&body["state"])) {
        _ if body["ipFilter"]["mode"] == "Enabled" => {
            Step::new(Verdict::Unknown, "the bucket's IP filter is not modelled".into())
        }
        ("secretmanager.versions.access", state @ ("DISABLED" | "DESTROYED")) => {
            Step::new(Verdict::No, format!("the version is {state}"))
        }
        _ => return None,
    };
    Some(step.by(name, None))
}

/// Data under a customer-managed key is read and written by the service's own identity.
fn key_steps(scene: &Scene, permission: &str, resource: &str) -> Vec<Step> {
    let Some(object) = scene.estate.get(resource) else { return Vec::new() };
    let body = &object.body;
    let (key, domain, verb) = match permission {
        "storage.objects.get" => (
            body.get("kmsKeyName").unwrap_or(&body["encryption"]["defaultKmsKeyName"]),
            "gs-project-accounts",
            "Decrypt",
        ),
        "storage.objects.create" => {
            (&body["encryption"]["defaultKmsKeyName"], "gs-project-accounts", "Encrypt")
        }
        "artifactregistry.repositories.downloadArtifacts" => {
            (&body["kmsKeyName"], "gcp-sa-artifactregistry", "Decrypt")
        }
        "pubsub.topics.publish" => (&body["kmsKeyName"], "gcp-sa-pubsub", "Encrypt"),
        "secretmanager.versions.access" => {
            let replication = &body["replication"];
            let holder =
                replication.get("automatic").unwrap_or(&replication["userManaged"]["replicas"][0]);
            (&holder["customerManagedEncryption"]["kmsKeyName"], "gcp-sa-secretmanager", "Decrypt")
        }
        _ => return Vec::new(),
    };
    let project = Ancestry::of(&scene.estate, resource).project;
    let (Some(key), Some((_, number))) = (key.as_str(), project) else { return Vec::new() };
    let key = key.split_once("/cryptoKeyVersions/").map_or(key, |(key, _)| key);
    let key = format!("//cloudkms.googleapis.com/{key}");
    let state = scene.estate.get(&key).and_then(|it| it.body["primary"]["state"].as_str());
    if let Some(state) = state.filter(|state| *state != "ENABLED") {
        let step = Step::new(Verdict::No, format!("the primary version of its key is {state}"));
        return vec![step.by(&key, None).mended_by("Enable that version.".into())];
    }
    let agent = format!("serviceAccount:service-{number}@{domain}.iam.gserviceaccount.com");
    let caller = Caller { network: Some(resource), ..Caller::member(agent) };
    caller.directly(scene, &format!("cloudkms.cryptoKeyVersions.useTo{verb}"), &key).steps
}
