//! The resources that attach a disk to an instance, and a policy to a disk.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::Value;

use super::disk::{detach, disk_name};
use super::json::text;
use super::resource_policy::POLICY;
use super::{COMPUTE, Spread};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::names::{Pattern, last_segment, relative};
use crate::runtime::{
    Context, Declaration, Draft, Field, Incomplete, Lifecycle, Rest, field, may_delete,
    provider_location, same_link, with_deletion_policy,
};

const INSTANCE: Pattern = Pattern("projects/{project}/zones/{zone}/instances/{instance}");
const ATTACHED: Pattern = Pattern("projects/{project}/zones/{zone}/instances/{instance}/{disk}");

pub fn attached_disk() -> Declaration {
    Declaration::resource(AttachedDisk)
        .fields([
            field("instance").local().same_if(same_link),
            field("disk")
                .wire("source")
                .same_if(same_link)
                .decode(|link, _| relative(text(link)).into()),
            field("mode").default_to("READ_WRITE").one_of(&["READ_ONLY", "READ_WRITE"]),
            field("interface").input().one_of(&["SCSI", "NVME"]),
        ])
        .replaces_except(&[])
        .adjust(zone_of_instance)
}

fn zone_of_instance(draft: &mut Draft) -> Result<(), Problem> {
    let Some(instance) = draft.config.attr("instance").as_str().filter(|_| draft.is_create())
    else {
        return Ok(());
    };
    provider_location(draft)?;
    if let Ok(located) = INSTANCE.parse_into(instance, &draft.planned) {
        draft.set("zone", located.attr("zone").clone());
    }
    Ok(())
}

struct AttachedDisk;

/// The object with the instance's bare name, project and zone, and the instance's URL.
fn locate(context: &Context, object: &Value) -> Result<(Value, String)> {
    let located = context
        .settings
        .locate(INSTANCE, &INSTANCE.parse_into(object.text("instance"), object)?)?;
    let url = COMPUTE.url(&INSTANCE.path(&located)?);
    Ok((located, url))
}

impl Lifecycle for AttachedDisk {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        let (located, url) = locate(context, planned)?;
        let mut body = Rest::body(context, planned)?;
        body["source"] = disk_name(context, &located, planned.text("disk"))?.into();
        COMPUTE
            .finish(&context.client, context.client.post(&format!("{url}/attachDisk"), &body)?)?;
        Ok(self.update(context, planned, planned)?)
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let (located, url) = locate(context, current)?;
        let instance = found(context.client.get(&url))?.unwrap_or_default();
        let disk = last_segment(current.text("disk"));
        let is_it = |attached: &&Json| last_segment(text(&attached["source"])) == disk;
        let Some(attached) = elements(&instance["disks"]).iter().find(is_it) else {
            return Ok(None);
        };
        let name = INSTANCE.name(&located)?;
        let object = located
            .with_entry("id", format!("{name}/{disk}").into())
            .with_entry("instance", name.into());
        context.decode(attached, &with_deletion_policy(context, object)).map(Some)
    }

    fn update(&self, context: &Context, _: &Value, planned: &Value) -> Result<Value> {
        self.read(context, planned)?.ok_or_else(|| Error::new("The disk is not attached."))
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if !may_delete(prior)? {
            return Ok(());
        }
        let (located, url) = locate(context, prior)?;
        detach(context, &url, &disk_name(context, &located, prior.text("disk"))?)
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        let disk = last_segment(planned.text("disk")).into();
        ATTACHED.name(&locate(context, planned)?.0.with_entry("disk", disk))
    }

    fn import(&self, _: &Context, id: &str, blank: Value) -> Result<Value> {
        ATTACHED.parse_into(id, &blank)
    }
}

pub fn policy_attachment(spread: Spread) -> Declaration {
    let rest = match spread {
        Spread::Zonal => {
            Rest::at(&COMPUTE, Pattern("projects/{project}/zones/{zone}/disks/{disk}"))
                .id(Pattern("{project}/{zone}/{disk}/{name}"))
                .import_with(|id, blank| {
                    Pattern("projects/{project}/zones/{zone}/disks/{disk}/{name}")
                        .parse_into(id, &blank)
                })
        }
        Spread::Regional => {
            Rest::at(&COMPUTE, Pattern("projects/{project}/regions/{region}/disks/{disk}"))
                .id(Pattern("{project}/{region}/{disk}/{name}"))
                .import_with(|id, blank| {
                    Pattern("projects/{project}/regions/{region}/disks/{disk}/{name}")
                        .parse_into(id, &blank)
                })
        }
    };
    let rest = rest
        .create_with(|rest, context, object| {
            rest.post(context, object, "/addResourcePolicies", &policies(object)?)?;
            Ok(object.clone())
        })
        .before_read(|_, _, object, disk| {
            let mut attached = elements(&disk["resourcePolicies"]).iter();
            Ok(attached
                .any(|link| last_segment(text(link)) == object.text("name"))
                .then_some(object))
        })
        .delete_with(|rest, context, object| {
            rest.post(context, object, "/removeResourcePolicies", &policies(object)?)
        });
    Declaration::resource(rest).each(&["name", "disk"], Field::local).replaces_except(&[]).adjust(
        |draft| if draft.config.get("zone").is_some() { provider_location(draft) } else { Ok(()) },
    )
}

fn policies(attachment: &Value) -> Result<Json> {
    let located = match attachment.text("zone").rsplit_once('-') {
        Some((region, _)) => attachment.with_entry("region", region.into()),
        None => attachment.clone(),
    };
    Ok(json!({"resourcePolicies": [POLICY.name(&located)?]}))
}
