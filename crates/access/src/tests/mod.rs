//! Tests over a small world: an organisation, a folder in it, the project `app` in the folder and
//! the project `other` beside it.

mod conditions;
mod model;
mod packets;
mod perimeters;
mod policies;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Verdict::{No, Unknown, Yes};
use crate::*;

const ORG: &str = "//cloudresourcemanager.googleapis.com/organizations/1";
const FOLDER: &str = "//cloudresourcemanager.googleapis.com/folders/2";
const APP: &str = "//cloudresourcemanager.googleapis.com/projects/app";
const OTHER: &str = "//cloudresourcemanager.googleapis.com/projects/other";
const SECRET: &str = "//secretmanager.googleapis.com/projects/app/secrets/db";
const BUCKET: &str = "//storage.googleapis.com/b/reports";
const ADA: &str = "user:ada@example.com";
const ROBOT: &str = "serviceAccount:robot@app.iam.gserviceaccount.com";

struct Objects(BTreeMap<String, Object>);

impl World for Objects {
    fn object(&self, name: &str) -> Option<Object> {
        self.0.get(name).cloned()
    }

    fn members(&self, collection: &str) -> Vec<Object> {
        let is_in = |o: &&Object| o.name.rsplit_once('/').is_some_and(|(c, _)| c == collection);
        self.0.values().filter(is_in).cloned().collect()
    }

    fn tag_bindings(&self, resource: &str) -> Vec<Object> {
        self.0.values().filter(|object| object.body["parent"] == resource).cloned().collect()
    }
}

impl Objects {
    fn new() -> Self {
        let mut world = Self(BTreeMap::new());
        world.put(ORG, json!({"name": "organizations/1"}));
        world.put(FOLDER, json!({"name": "folders/2", "parent": "organizations/1"}));
        for (name, id, number, parent) in
            [(APP, "app", "3", "folders/2"), (OTHER, "other", "4", "organizations/1")]
        {
            let path = format!("projects/{number}");
            world.put(name, json!({"name": path, "projectId": id, "parent": parent}));
            world.alias(&name.replace(&format!("projects/{id}"), &path), name);
        }
        let access = json!({"uniformBucketLevelAccess": {"enabled": true}});
        world.put(BUCKET, json!({"projectNumber": "3", "iamConfiguration": access}));
        let robot =
            "//iam.googleapis.com/projects/app/serviceAccounts/robot@app.iam.gserviceaccount.com";
        world.put(robot, json!({}));
        world.alias(&robot.replace("/app/", "/-/"), robot);
        world
    }

    fn put(&mut self, name: &str, body: Value) {
        self.0.insert(name.to_owned(), Object { name: name.to_owned(), body });
    }

    fn alias(&mut self, alias: &str, name: &str) {
        self.0.insert(alias.to_owned(), self.0[name].clone());
    }

    fn grant(&mut self, on: &str, role: &str, member: &str, condition: Option<&str>) {
        let name = format!("{on}/iamPolicy");
        let mut policy = self.object(&name).map_or(json!({"bindings": []}), |found| found.body);
        let binding =
            json!({"role": role, "members": [member], "condition": {"expression": condition}});
        policy["bindings"].as_array_mut().unwrap().push(binding);
        self.put(&name, policy);
    }

    fn deny(&mut self, container: &str, rule: Value) {
        let name = format!("{}/{}", deny_policies_of(container), self.0.len());
        self.put(&name, json!({"rules": [{"denyRule": rule}]}));
    }

    fn can(&self, member: &str, permission: &str, resource: &str) -> Verdict {
        decide(self, &Request::new(member, permission, resource)).verdict()
    }
}
