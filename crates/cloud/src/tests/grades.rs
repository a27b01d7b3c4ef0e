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
`TERRANE_WRITE_KINDS=1 cargo test -p terrane-cloud grades` generates this page from the cloud's declarations.
";

fn row(kind: &Kind) -> String {
    let grade = if kind.grade == Grade::Enforced { "enforced" } else { "stored" };
    let name = |method: &Method| match method.name() {
        "getIamPolicy" | "setIamPolicy" | "testIamPermissions" => "IAM",
        name => name,
    };
    let mut seen = BTreeSet::new();
    let methods: Vec<_> = kind.methods.iter().map(name).filter(|name| seen.insert(*name)).collect();
    let path = kind.path.replace('|', "\\|");
    format!("| {} | `{path}` | {grade} | {} |\n", kind.name, methods.join(", "))
}

/// The collections on `host` whose calls the cloud does not know.
fn absent(client: &Client, host: &str) -> Vec<&'static str> {
    let mut served = BTreeMap::new();
    for line in COLLECTIONS.lines().filter_map(|line| line.strip_prefix(host)?.strip_prefix(' ')) {
        let [name, verb, path] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (_, reply) = client.send(&format!("{verb} https://{host}/{path}"), Value::Null);
        let is_unknown = text(&reply["error"]["message"]).contains(&format!("implement {verb} "));
        *served.entry(name).or_insert(false) |= !is_unknown;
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
            apis().flat_map(|api| api.kinds).map(|kind| row(kind)).collect::<BTreeSet<_>>(),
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
