//! What the report draws: perimeters, which hold projects, networks, subnetworks and machines.

use std::collections::{BTreeMap, HashMap};

use terrane_access::Object;

use crate::json::{items, last_segment, member_of, text};
use crate::scene::{Scene, instance_of};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Perimeter,
    Project,
    Network,
    Subnetwork,
    Machines,
}

pub struct Node {
    pub shape: Shape,
    pub label: String,
    pub detail: String,
    pub description: String,
    /// The addresses and the full names for which it stands.
    pub keys: Vec<String>,
    /// The full names of a network's peers.
    pub peers: Vec<String>,
    pub children: Vec<Node>,
}

impl Node {
    fn of(
        scene: &Scene,
        shape: Shape,
        object: &Object,
        detail: String,
        children: Vec<Node>,
    ) -> Self {
        let address = scene.origin(&object.name, None).filter(|_| shape != Shape::Project);
        Self {
            shape,
            label: last_segment(&object.name).into(),
            detail,
            description: text(&object.body["description"]).into(),
            keys: [&*object.name].into_iter().chain(address).map(String::from).collect(),
            peers: Vec::new(),
            children,
        }
    }

    pub fn each_text(&mut self, visit: &mut dyn FnMut(&mut String)) {
        let own = [&mut self.label, &mut self.detail, &mut self.description];
        own.into_iter().chain(&mut self.keys).chain(&mut self.peers).for_each(&mut *visit);
        self.children.iter_mut().for_each(|child| child.each_text(visit));
    }
}

/// What Google makes by itself is drawn only where something else lies in it.
pub fn of(scene: &Scene) -> Vec<Node> {
    let all = |kind: &str| scene.estate.all(&format!("compute.googleapis.com/{kind}"));
    let mut machines = machines(scene);
    let mut subnetworks = HashMap::<_, Vec<_>>::new();
    for object in all("Subnetwork") {
        let children: Vec<_> =
            machines.remove(&*object.name).unwrap_or_default().into_values().collect();
        let is_written =
            scene.origin(&object.name, None).is_some_and(|it| it.contains("_subnetwork."));
        if let Some(network) = scene
            .estate
            .linked(text(&object.body["network"]))
            .filter(|_| is_written || !children.is_empty())
        {
            let detail = format!(
                "{} {}",
                text(&object.body["ipCidrRange"]),
                last_segment(text(&object.body["region"]))
            );
            subnetworks.entry(&*network.name).or_default().push(Node::of(
                scene,
                Shape::Subnetwork,
                object,
                detail,
                children,
            ));
        }
    }
    let mut networks = HashMap::<_, Vec<_>>::new();
    for object in all("Network") {
        let children = subnetworks.remove(&*object.name).unwrap_or_default();
        if !children.is_empty()
            || scene.origin(&object.name, None).is_some_and(|it| it.contains("_network."))
        {
            let peers = items(&object.body["peerings"])
                .iter()
                .filter_map(|it| scene.estate.linked(text(&it["network"])));
            let node = Node {
                peers: peers.map(|it| it.name.clone()).collect(),
                ..Node::of(scene, Shape::Network, object, "network".into(), children)
            };
            networks.entry(member_of(&object.name, "projects")).or_default().push(node);
        }
    }
    let perimeters = scene.estate.all("accesscontextmanager.googleapis.com/ServicePerimeter");
    let perimeters: Vec<_> =
        perimeters.filter(|it| it.body["perimeterType"] != "PERIMETER_TYPE_BRIDGE").collect();
    let mut inside = BTreeMap::<_, Vec<_>>::new();
    for project in scene.estate.all("cloudresourcemanager.googleapis.com/Project") {
        let perimeter = perimeters
            .iter()
            .position(|it| items(&it.body["status"]["resources"]).contains(&project.body["name"]));
        let children = networks.remove(&member_of(&project.name, "projects")).unwrap_or_default();
        if perimeter.is_some() || !children.is_empty() {
            inside.entry(perimeter).or_default().push(Node::of(
                scene,
                Shape::Project,
                project,
                "project".into(),
                children,
            ));
        }
    }
    let enclosed = |(perimeter, projects): (Option<usize>, Vec<Node>)| match perimeter {
        Some(index) => vec![Node::of(
            scene,
            Shape::Perimeter,
            perimeters[index],
            "service perimeter".into(),
            projects,
        )],
        None => projects,
    };
    inside.into_iter().flat_map(enclosed).collect()
}

/// By subnetwork, and then by block: all the machines of one block are one node.
fn machines<'a>(scene: &'a Scene) -> HashMap<&'a str, BTreeMap<String, Node>> {
    let mut all = HashMap::<_, BTreeMap<_, Node>>::new();
    let mut counts = HashMap::new();
    for object in scene.estate.all("compute.googleapis.com/Instance") {
        let origin = scene.origin(&object.name, None).and_then(instance_of);
        let block =
            origin.as_ref().map_or(object.name.clone(), |it| it.config_resource().to_string());
        for interface in scene.interfaces_of(object) {
            let (count, public) =
                counts.entry((&interface.subnetwork.name, block.clone())).or_insert((0, 0));
            *count += 1;
            *public += usize::from(interface.external.is_some());
            let node = all.entry(&*interface.subnetwork.name).or_default().entry(block.clone());
            let node = node.or_insert_with(|| {
                Node::of(scene, Shape::Machines, object, String::new(), Vec::new())
            });
            node.detail = match (*count, *public) {
                (1, 0) => "private".into(),
                (1, _) => "public".into(),
                (_, 0) => format!("{count} machines, private"),
                _ => format!("{count} machines, {public} public"),
            };
            if let Some(origin) =
                origin.as_ref().filter(|it| it.resource.type_name.contains("container"))
            {
                node.label = origin.resource.name.to_string();
            }
            // A group's packets are traced from its template.
            let template = items(&object.body["metadata"]["items"])
                .iter()
                .find(|it| it["key"] == "instance-template");
            let template = template
                .and_then(|it| scene.estate.linked(text(&it["value"])))
                .map(|it| it.name.clone());
            node.keys.extend(
                [Some(object.name.clone()), origin.as_ref().map(ToString::to_string), template]
                    .into_iter()
                    .flatten(),
            );
        }
    }
    all
}
