//! `google_service_networking_connection`.

use percent_encoding::percent_decode_str;
use serde_json::{Value as Json, json};
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::names::{Pattern, escape, last_segment};
use crate::operation::{Api, long_running};
use crate::runtime::{
    Context, Declaration, Incomplete, Lifecycle, Rest, field, may_delete, same_link,
    with_deletion_policy,
};

static API: Api = Api { base: "https://servicenetworking.googleapis.com/v1/", wait: long_running };

const NETWORK: Pattern = Pattern("projects/{project}/global/networks/{name}");
const RANGES: &str = "reserved_peering_ranges";

pub fn connection() -> Declaration {
    Declaration::resource(Connection).fields([
        field("network").local().replaces().same_if(same_link),
        field("service").local().replaces(),
        field(RANGES).unordered(),
        field("update_on_creation_fail").local(),
    ])
}

struct Connection;

fn url(connection: &Value) -> String {
    API.url(&format!("services/{}/connections", escape(last_segment(connection.text("service")))))
}

/// The API names a network by the number of its project.
fn network(context: &Context, connection: &Value) -> Result<String> {
    let given = connection.text("network");
    let given = if NETWORK.parse_full(given).is_some() { given } else { last_segment(given) };
    let network = context.settings.locate(NETWORK, &NETWORK.parse_into(given, connection)?)?;
    let project = format!(
        "https://cloudresourcemanager.googleapis.com/v1/projects/{}",
        escape(network.text("project"))
    );
    let project = context.client.get(&project)?;
    let number = project["projectNumber"].as_str().unwrap_or_default();
    NETWORK.name(&network.with_entry("project", number.into()))
}

fn body(context: &Context, connection: &Value) -> Result<Json> {
    let mut body = Rest::body(context, connection)?;
    body["network"] = network(context, connection)?.into();
    Ok(body)
}

fn set_ranges(context: &Context, connection: &Value) -> Result<()> {
    let url = format!("{}/-?updateMask=reservedPeeringRanges&force=true", url(connection));
    API.finish(&context.client, context.client.patch(&url, &body(context, connection)?)?)
}

fn with_id(connection: &Value) -> Value {
    let parts = ["network", "service"].map(|name| escape(connection.text(name)));
    connection.with_entry("id", parts.join(":").into())
}

impl Lifecycle for Connection {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        let answer = context.client.post(&url(planned), &body(context, planned)?);
        match answer.and_then(|answer| API.finish(&context.client, answer)) {
            Err(error)
                if error.mentions("Cannot modify allocated ranges in CreateConnection")
                    && planned.flag("update_on_creation_fail") =>
            {
                set_ranges(context, planned)?;
            }
            outcome => outcome?,
        }
        let object = with_id(planned);
        self.look_up(context, &object).map_err(|error| Incomplete { object: Some(object), error })
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let network = network(context, current)?;
        let url = format!("{}?network={}", url(current), escape(&network));
        let list = found(context.client.get(&url))?.unwrap_or_default();
        let own = elements(&list["connections"]).iter().find(|each| each["network"] == *network);
        let current = with_deletion_policy(context, current.clone());
        own.map(|json| context.decode(json, &current)).transpose()
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        if prior.attr(RANGES) != planned.attr(RANGES) {
            set_ranges(context, planned)?;
        }
        self.look_up(context, planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if !may_delete(prior)? {
            return Ok(());
        }
        let url = format!("{}/servicenetworking-googleapis-com", url(prior));
        let body = json!({ "consumerNetwork": network(context, prior)? });
        API.finish(&context.client, context.client.post(&url, &body)?)
    }

    fn import_id(&self, _: &Context, planned: &Value) -> Result<String> {
        Ok(format!("{}:{}", Pattern("{+network}").name(planned)?, planned.text("service")))
    }

    fn import(&self, _: &Context, id: &str, blank: Value) -> Result<Value> {
        let (network, service) = (id.rsplit_once(':'))
            .ok_or_else(|| Error::new(format!("{id:?} does not have the form NETWORK:SERVICE.")))?;
        let text = |part| Value::from(&*percent_decode_str(part).decode_utf8_lossy());
        Ok(with_id(
            &blank.with_entry("network", text(network)).with_entry("service", text(service)),
        ))
    }
}
