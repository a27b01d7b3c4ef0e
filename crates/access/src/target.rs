//! A request with all that follows from it: who asks, and about what.

use std::cell::OnceCell;

use crate::principal::Principal;
use crate::world::{RESOURCE_MANAGER, split, text};
use crate::{Ancestry, Request, World};

/// The collections whose types and names conditions can see, by the start of their permissions.
const TYPES: [(&str, &str, &str); 14] = [
    ("cloudkms.cryptoKeys", "cryptoKeys", "CryptoKey"),
    ("cloudkms.keyRings", "keyRings", "KeyRing"),
    ("cloudsql.instances", "instances", "Instance"),
    ("compute.backendServices", "backendServices", "BackendService"),
    ("compute.disks", "disks", "Disk"),
    ("compute.firewalls", "firewalls", "Firewall"),
    ("compute.images", "images", "Image"),
    ("compute.instanceTemplates", "instanceTemplates", "InstanceTemplate"),
    ("compute.instances", "instances", "Instance"),
    ("compute.snapshots", "snapshots", "Snapshot"),
    ("secretmanager.secrets", "secrets", "Secret"),
    ("secretmanager.versions", "versions", "SecretVersion"),
    ("storage.buckets", "buckets", "Bucket"),
    ("storage.objects", "objects", "Object"),
];

pub(crate) struct Target<'a> {
    pub world: &'a dyn World,
    pub request: &'a Request<'a>,
    pub principal: Principal<'a>,
    pub ancestry: Ancestry,
    tags: OnceCell<Option<Vec<Tag>>>,
}

pub(crate) struct Tag {
    pub key_id: String,
    pub value_id: String,
    /// `PARENT/KEY/VALUE`.
    pub namespaced: String,
}

/// The resource as a condition sees it.
pub(crate) struct Attributes {
    pub kind: String,
    /// Each spelling that Google may use.
    pub names: Vec<String>,
    /// Whether the names are only a start: the question is about whatever a bucket or secret holds.
    pub is_open: bool,
}

impl<'a> Target<'a> {
    pub fn new(world: &'a dyn World, request: &'a Request<'a>) -> Self {
        let resource = match split(request.resource).1.split_once("/zones/") {
            // IAP keeps policies of its own for the tunnel to an instance.
            Some((project, rest))
                if request.permission.starts_with("iap.tunnel")
                    && request.resource.starts_with("//compute.") =>
            {
                format!("//iap.googleapis.com/{project}/iap_tunnel/zones/{rest}")
            }
            _ => request.resource.to_owned(),
        };
        let (principal, ancestry) =
            (Principal::new(world, request), Ancestry::of(world, &resource));
        Self { world, request, principal, ancestry, tags: OnceCell::new() }
    }

    /// The tags in effect, unless some of them may be unknown. The nearest value of a key wins.
    pub fn tags(&self) -> Option<&[Tag]> {
        let gather = || {
            let mut tags = Vec::<Tag>::new();
            for binding in self.ancestry.names.iter().flat_map(|n| self.world.tag_bindings(n)) {
                let name = format!("{RESOURCE_MANAGER}/{}", text(&binding.body["tagValue"]));
                let value =
                    self.world.object(&name).filter(|it| !self.world.is_assumed(&it.name))?.body;
                let [key_id, value_id, namespaced] =
                    ["parent", "name", "namespacedName"].map(|field| text(&value[field]).into());
                if tags.iter().all(|nearer| nearer.key_id != key_id) {
                    tags.push(Tag { key_id, value_id, namespaced });
                }
            }
            self.ancestry.is_complete.then_some(tags)
        };
        self.tags.get_or_init(gather).as_deref()
    }

    /// Nothing when Google checks the permission on another resource than the one named, such as
    /// one about to be created, or when the type's attributes are not modelled.
    pub fn attributes(&self) -> Option<Attributes> {
        let [service, collection, verb] = self.request.parts();
        let (host, path) = split(self.ancestry.names.first()?);
        let collection = match (collection, verb) {
            ("objects", "list") => "buckets",
            ("versions", "add" | "list") => "secrets",
            ("cryptoKeyVersions", "useToEncrypt" | "useToDecrypt") => "cryptoKeys",
            _ => collection,
        };
        let start = format!("{service}.{collection}");
        let (_, segment, kind) = TYPES.iter().find(|(permissions, ..)| *permissions == start)?;
        let (mut name, named) = match path.splitn(4, '/').collect::<Vec<_>>()[..] {
            ["b", bucket] => (format!("projects/_/buckets/{bucket}"), "buckets"),
            ["b", bucket, "o", object] => {
                (format!("projects/_/buckets/{bucket}/objects/{object}"), "objects")
            }
            _ => (path.to_owned(), path.rsplit('/').nth(1)?),
        };
        let is_open = matches!((named, *segment), ("buckets", "objects") | ("secrets", "versions"));
        if is_open {
            name = format!("{name}/{segment}/");
        } else if named != *segment {
            return None;
        }
        let by_number = self.ancestry.project.as_ref().map(|(id, number)| {
            name.replacen(&format!("projects/{id}/"), &format!("projects/{number}/"), 1)
        });
        let names = match service {
            "secretmanager" => vec![by_number?],
            // Google's documentation shows both.
            "cloudkms" => vec![by_number?, name],
            _ => vec![name],
        };
        Some(Attributes { kind: format!("{host}/{kind}"), names, is_open })
    }
}
