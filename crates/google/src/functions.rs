//! The provider's functions, which take a resource's id apart.

use terrane_provider::{Function, FunctionFailure, Parameter};
use terrane_value::{Type, Value};

/// The collections whose member each function gives.
fn collection(name: &str) -> Option<&'static str> {
    Some(match name {
        "project_from_id" => "projects",
        "region_from_id" => "regions",
        "zone_from_id" => "zones",
        "location_from_id" => "locations",
        _ => return None,
    })
}

pub fn signature(name: &str) -> Option<Function> {
    let parameter = match name {
        "region_from_zone" => "zone",
        "name_from_id" => "id",
        _ => collection(name).map(|_| "id")?,
    };
    let parameter = Parameter {
        name: parameter.into(),
        ty: Type::String,
        allow_null: false,
        allow_unknown: false,
    };
    Some(Function { parameters: vec![parameter], variadic: None, returns: Type::String })
}

pub fn call(name: &str, arguments: &[Value]) -> Result<Value, FunctionFailure> {
    let given = arguments.first().and_then(Value::as_str).unwrap_or_default();
    let (found, wanted) = match collection(name) {
        Some(collection) => {
            let segments: Vec<_> = given.split('/').collect();
            // The member must be followed by more, as in the official provider.
            let found = segments.windows(3).find(|s| s[0] == collection && !s[1].is_empty());
            (found.map(|segments| segments[1]), format!("contain \"{collection}/NAME/\""))
        }
        None if name == "name_from_id" => {
            let last = given.rsplit_once('/').map(|(_, name)| name).filter(|name| !name.is_empty());
            (last, "end in \"/NAME\"".into())
        }
        None => {
            let region = given.rsplit_once('-').filter(|(_, letter)| letter.len() == 1);
            (region.map(|(region, _)| region), "be a zone, such as us-central1-a".into())
        }
    };
    found.map(Value::from).ok_or_else(|| FunctionFailure {
        argument: Some(0),
        message: format!("{given:?} must {wanted}"),
    })
}
