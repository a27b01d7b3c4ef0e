//! From the addresses in a question to objects and machines of the cloud.

use terrane_access::Object;
use terrane_access::network::Interface;

use crate::json::{items, text};
use crate::scene::{Resource, Scene};

/// What the types of an API start with, and its host.
const HOSTS: [(&str, &str); 12] = [
    ("access_context_manager_", "accesscontextmanager"),
    ("artifact_registry_", "artifactregistry"),
    ("compute_", "compute"),
    ("container_", "container"),
    ("dns_", "dns"),
    ("folder", "cloudresourcemanager"),
    ("kms_", "cloudkms"),
    ("organization", "cloudresourcemanager"),
    ("project", "cloudresourcemanager"),
    ("pubsub_", "pubsub"),
    ("secret_manager_", "secretmanager"),
    ("tags_", "cloudresourcemanager"),
];

impl<'a> Scene<'a> {
    pub fn resource(&self, address: &str) -> Result<&Resource<'a>, String> {
        let canonical = crate::scene::instance_of(address).map(|instance| instance.to_string());
        canonical.as_ref().and_then(|it| self.resources.get(it)).ok_or_else(|| {
            let indexed = format!("{address}[");
            let first = self
                .resources
                .range(indexed.clone()..)
                .next()
                .filter(|(it, _)| it.starts_with(&indexed));
            let hint = match first {
                Some((first, _)) => format!(" Name one instance, such as {first}."),
                None => terrane_hcl::did_you_mean(address, self.resources.keys()),
            };
            format!("The configuration has no {address}.{hint}")
        })
    }

    /// The object that a resource or a data source stands for, if the cloud has it.
    pub fn object_of(&self, resource: &Resource) -> Option<&Object> {
        let attribute = |name: &str| text(&resource.attributes[name]);
        let (project, name) = (attribute("project"), attribute("name"));
        let kind = resource.address.resource.type_name.strip_prefix("google_")?;
        self.estate.get(&match kind {
            "service_account" => format!("//iam.googleapis.com/{name}"),
            "sql_database_instance" => {
                format!("//sqladmin.googleapis.com/projects/{project}/instances/{name}")
            }
            "storage_bucket" => format!("//storage.googleapis.com/b/{name}"),
            "storage_bucket_object" => {
                format!("//storage.googleapis.com/b/{}/o/{name}", attribute("bucket"))
            }
            _ => {
                let (_, host) = HOSTS.iter().find(|(start, _)| kind.starts_with(start))?;
                format!("//{host}.googleapis.com/{}", attribute("id"))
            }
        })
    }

    /// The interfaces of an instance, a template, a group, a node pool or a cluster's nodes. A
    /// group is represented by its template.
    pub fn interfaces_of<'s>(&'s self, object: &'s Object) -> Vec<Interface<'s>> {
        let body = &object.body;
        let linked = |link| self.estate.linked(text(link));
        match object.name.rsplit('/').nth(1).unwrap_or_default() {
            "instances" | "instanceTemplates" | "instanceGroupManagers" => {
                Interface::all_of(&self.estate, object)
            }
            "nodePools" => {
                let manager = items(&body["instanceGroupUrls"]).iter().find_map(linked);
                manager.map(|it| self.interfaces_of(it)).unwrap_or_default()
            }
            "clusters" if body["autopilot"]["enabled"] == true => {
                self.autopilot_node(object).into_iter().collect()
            }
            "clusters" => {
                let pools = self.estate.all(&format!("{}/nodePools", object.name));
                pools.filter_map(|pool| self.interfaces_of(pool).into_iter().next()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Autopilot keeps its machines out of the project.
    fn autopilot_node<'s>(&'s self, cluster: &'s Object) -> Option<Interface<'s>> {
        let (body, linked) = (&cluster.body, |link| self.estate.linked(text(link)));
        let subnetwork = linked(&body["networkConfig"]["subnetwork"])?;
        let defaults = &body["autoscaling"]["autoprovisioningNodePoolDefaults"];
        let project = self.estate.get(&format!(
            "//compute.googleapis.com/projects/{}",
            crate::json::member_of(&cluster.name, "projects")?
        ))?;
        let account = defaults["serviceAccount"].as_str().filter(|it| *it != "default");
        let is_private = body["privateClusterConfig"]["enablePrivateNodes"] == true
            || body["networkConfig"]["defaultEnablePrivateNodes"] == true;
        let tags = &body["nodePoolAutoConfig"]["networkTags"]["tags"];
        Some(Interface {
            machine: cluster,
            holder: cluster,
            external: (!is_private).then_some(""),
            tags: items(tags).iter().map(text).collect(),
            account: account.unwrap_or(text(&project.body["defaultServiceAccount"])),
            scopes: items(&defaults["oauthScopes"]).iter().map(text).collect(),
            ..Interface::plain(&self.estate, subnetwork)?
        })
    }
}
