//! What the cloud tells of where its contents came from.

use std::collections::BTreeMap;

use serde_json::Value;

/// An object of the cloud, with the origins of the requests that made it.
///
/// An origin of `None` means that the cloud made the object by itself, or that the request
/// carried no origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Google's full resource name, by project id:
    /// `//compute.googleapis.com/projects/p/global/networks/n`. An IAM policy is named after its
    /// resource, with `/iamPolicy` appended.
    pub name: String,
    /// The kind, such as `compute.googleapis.com/Network`.
    pub kind: String,
    /// The object as its API gives it. It never holds a secret's payload.
    pub body: Value,
    /// The request that created the object.
    pub origin: Option<String>,
    /// The request that wrote it last.
    pub changed_by: Option<String>,
    /// The request that added each element. A grant is `ROLE MEMBER`, followed by ` if EXPRESSION`
    /// when it has a condition; a secondary range is `secondaryIpRanges NAME`.
    pub elements: BTreeMap<String, Option<String>>,
}

/// Something that the cloud looked at to answer a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    /// The full resource name of the object.
    pub object: String,
    /// The element of the object, when only that mattered.
    pub element: Option<String>,
    /// False when the object was sought and not found.
    pub present: bool,
    /// The request that had created the object or added the element.
    pub origin: Option<String>,
}
