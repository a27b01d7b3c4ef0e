//! Whom a pod acts as.

use terrane_access::{Object, Step, Verdict, grants};

use super::permission::{Caller, MINT, account};
use crate::json::text;
use crate::scene::Scene;

pub const ACCOUNT_KIND: &str = "k8s.io/ServiceAccount";
pub const ANNOTATION: &str = "iam.gke.io/gcp-service-account";
pub const USER_ROLE: &str = "roles/iam.workloadIdentityUser";

pub fn kubernetes_account<'a>(
    scene: &'a Scene,
    cluster: &Object,
    namespace: &str,
    name: &str,
) -> Option<&'a Object> {
    scene.estate.get(&format!("{}/k8s/namespaces/{namespace}/serviceaccounts/{name}", cluster.name))
}

/// The member for a Kubernetes account, in a cluster with workload identity.
pub fn member(cluster: &Object, namespace: &str, name: &str) -> Option<String> {
    let pool = cluster.body["workloadIdentityConfig"]["workloadPool"].as_str()?;
    Some(format!("serviceAccount:{pool}[{namespace}/{name}]"))
}

/// One for each way in which the cluster's pools serve credentials.
pub fn callers<'a>(
    scene: &'a Scene,
    cluster: &'a Object,
    namespace: &str,
    name: &str,
) -> Vec<Caller<'a>> {
    let member = member(cluster, namespace, name);
    let pools: Vec<_> = scene.estate.all(&format!("{}/nodePools", cluster.name)).collect();
    let is_off = |pool: &&&Object| {
        member.is_none() || pool.body["config"]["workloadMetadataConfig"]["mode"] == "GCE_METADATA"
    };
    let as_node = |pool: &&'a Object| {
        let mut caller = Caller::on(scene.interfaces_of(pool).into_iter().next()?);
        let why =
            format!("workload identity is off in this pool, so pods act as {}", caller.member);
        caller.steps.insert(0, Step::new(Verdict::Yes, why).by(&pool.name, None));
        Some(caller)
    };
    let mut callers: Vec<_> = pools.iter().filter(is_off).filter_map(as_node).collect();
    let Some(member) =
        member.clone().filter(|_| pools.is_empty() || !pools.iter().all(|it| is_off(&it)))
    else {
        return callers;
    };
    let network =
        scene.estate.linked(text(&cluster.body["networkConfig"]["network"])).map(|it| &*it.name);
    let direct = Caller { network, cluster: Some(&cluster.name), ..Caller::member(member.clone()) };
    let acting_as = |email: &str, first: Step| {
        let name = account(scene, email)
            .map_or(format!("//iam.googleapis.com/projects/-/serviceAccounts/{email}"), |it| {
                it.name.clone()
            });
        let mut steps = direct.directly(scene, MINT, &name).steps;
        for step in steps.iter_mut().filter(|step| step.fix.is_some()) {
            step.fix = Some(format!("Grant {member} {USER_ROLE} on {email}."));
        }
        steps.insert(0, first);
        Caller { steps, network, ..Caller::member(format!("serviceAccount:{email}")) }
    };
    match kubernetes_account(scene, cluster, namespace, name) {
        Some(object) => {
            callers.push(match object.body["metadata"]["annotations"][ANNOTATION].as_str() {
                Some(email) => {
                    let step = Step::new(
                        Verdict::Yes,
                        format!("{namespace}/{name} is annotated to act as {email}"),
                    );
                    acting_as(email, step.by(&object.name, None))
                }
                None => Caller { chains: false, ..direct.clone() },
            })
        }
        // Something else declares it, so it may have the annotation that a binding asks for.
        None => {
            let bound = scene.estate.all("iam.googleapis.com/ServiceAccount").map(|account| {
                let email = text(&account.body["email"]);
                let why = format!("{namespace}/{name} is not declared here, so it may or may not be annotated with {email}");
                acting_as(email, Step::new(Verdict::Unknown, why))
            });
            callers.push(Caller { chains: false, or_else: bound.collect(), ..direct.clone() });
        }
    }
    callers
}

/// The emails of the accounts whose own policies let `member` act as them.
pub fn bound_accounts<'a>(scene: &'a Scene, member: &str) -> impl Iterator<Item = &'a str> {
    let accounts = scene.estate.all("iam.googleapis.com/ServiceAccount").filter(move |account| {
        let policy = scene.estate.get(&format!("{}/iamPolicy", account.name));
        policy.is_some_and(|it| {
            grants(&it.body).any(|it| it.role == USER_ROLE && it.member == member)
        })
    });
    accounts.map(|account| text(&account.body["email"]))
}
