//! Keeps `docs/cloud-kinds.md` true. `TERRANE_WRITE_KINDS=1` makes the test write the page.

use std::collections::BTreeMap;
use std::path::Path;

use super::*;
use crate::kind::{Grade, Kind, Method};
use crate::services::APIS;

/// Each of the APIs' collections, and one call on it: `HOST NAME VERB PATH`. `cargo xtask schemas`
/// writes it from Google's discovery documents.
const COLLECTIONS: &str = include_str!("collections.txt");
const INTRODUCTION: &str = "\
# Kinds of the embedded cloud

**Nothing here was compared with live Google Cloud.** The grades say how much [the embedded cloud](cloud.md) checks.

| Grade | Meaning |
| --- | --- |
| enforced | The kind's rules are checked, and what breaks them is refused |
| stored | Objects are kept or computed, and checked for their fields' types at most |
| absent | A request answers 501 and names the method. So does any method or API that is not listed here |

`*` stands for an id. *IAM* stands for the methods that get and set an IAM policy and test permissions.
The Kubernetes API of clusters is not covered here.
`TERRANE_WRITE_KINDS=1 cargo test -p terrane-cloud grades` generates this page from the cloud's declarations.
";

/// The methods that an API answers outside the declarations.
const UNDECLARED: &[(&str, &str)] = &[(
    "storage.googleapis.com/Object",
    "create (simple, multipart, resumable), get, download, list, update, copy, rewrite, delete",
)];

/// None for a kind that only the cloud itself uses.
fn row(kind: &Kind) -> Option<String> {
    let grade = if kind.grade == Grade::Enforced { "enforced" } else { "stored" };
    let name = |method: &Method| match method.name() {
        "getIamPolicy" | "setIamPolicy" | "testIamPermissions" => "IAM",
        name => name,
    };
    let mut seen = BTreeSet::new();
    let undeclared = UNDECLARED.iter().filter(|(of, _)| *of == kind.full_name()).map(|it| it.1);
    let declared = kind.methods.iter().map(name).filter(|name| seen.insert(*name));
    let methods: Vec<_> = undeclared.chain(declared).collect();
    methods.first()?;
    let path = kind.path.replace('|', "\\|");
    Some(format!("| {} | `{path}` | {grade} | {} |\n", kind.name, methods.join(", ")))
}

/// Whether a declared kind has an object at this path, in which `x` stands for any segment.
fn is_declared(host: &str, path: &str) -> bool {
    let holds = |kind: &&Kind, name: &str| {
        let pattern: Vec<_> = kind.path.split('/').chain(["*"]).collect();
        let fits = |(part, expected): (&str, &&str)| {
            part == "x" || expected.split('|').any(|choice| choice == part)
        };
        name.split('/').count() == pattern.len() && name.split('/').zip(&pattern).all(fits)
    };
    APIS.iter().filter(|api| api.host == host).any(|api| {
        let mut names = api.roots.iter().filter_map(|root| path.strip_prefix(&format!("{root}/")));
        names.any(|name| api.kinds.iter().any(|kind| holds(kind, name)))
    })
}

/// The collections on `host` whose calls the cloud does not know.
fn absent(client: &Client, host: &str) -> Vec<&'static str> {
    let mut served = BTreeMap::new();
    for line in COLLECTIONS.lines().filter_map(|line| line.strip_prefix(host)?.strip_prefix(' ')) {
        let [name, verb, path] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (_, reply) = client.send(&format!("{verb} https://{host}/{path}"), Value::Null);
        let is_unknown = text(&reply["error"]["message"]).contains(&format!("implement {verb} "));
        *served.entry(name).or_insert(false) |= !is_unknown || is_declared(host, path);
    }
    served.into_iter().filter(|(_, served)| !served).map(|(name, _)| name).collect()
}

fn page() -> String {
    let (client, mut page) = (Client::new(), INTRODUCTION.to_owned());
    for host in APIS.iter().map(|api| api.host).collect::<BTreeSet<_>>() {
        let apis = || APIS.iter().filter(|api| api.host == host);
        let roots = apis().flat_map(|api| api.roots).map(|root| format!("`{root}`"));
        let roots = Vec::from_iter(roots.collect::<BTreeSet<_>>()).join(", ");
        page += &format!("\n## {host}\n\nServed under {roots}.\n\n");
        page += "| Kind | Collection | Grade | Methods |\n| --- | --- | --- | --- |\n";
        page.extend(
            apis().flat_map(|api| api.kinds).filter_map(|kind| row(kind)).collect::<BTreeSet<_>>(),
        );
        let absent = absent(&client, host);
        if !absent.is_empty() {
            page += &format!("\nAbsent: {}.\n", absent.join(", "));
        }
    }
    page
}

#[test]
fn the_page_of_kinds_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/cloud-kinds.md");
    if std::env::var_os("TERRANE_WRITE_KINDS").is_some() {
        std::fs::write(&path, page()).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == page(),
        "docs/cloud-kinds.md is stale: run this test with TERRANE_WRITE_KINDS=1"
    );
}
