//! `_iam_audit_config`: the audit logs of one service in a policy.

use serde_json::json;
use terrane_value::Value;

use super::policy::AuditConfig;
use super::{Parent, Policy};
use crate::attributes::Attributes;
use crate::error::{Error, Result, found};
use crate::runtime::{Context, Incomplete, Lifecycle, Rest};

pub struct Audit(pub &'static Parent);

impl Audit {
    fn with_id(&self, object: &Value) -> Value {
        let (parent, service) = (object.text(self.0.attribute), object.text("service"));
        object.with_entry("id", format!("{parent}/audit_config/{service}").into())
    }

    fn write(&self, context: &Context, planned: &Value) -> Result<Value> {
        let (target, object) = self.0.target(context, planned)?;
        let wanted: AuditConfig = serde_json::from_value(Rest::body(context, &object)?)
            .map_err(|error| Error::new(format!("It is not an audit configuration: {error}.")))?;
        let policy = target.modify(move |policy| {
            policy.audit_configs.retain(|config| config.service != wanted.service);
            policy.audit_configs.push(wanted.clone());
        })?;
        let missing = || Error::new("Google accepted the policy, but does not list the service.");
        observe(context, &self.with_id(&object), &policy)?.ok_or_else(missing)
    }
}

fn observe(context: &Context, object: &Value, policy: &Policy) -> Result<Option<Value>> {
    let config = policy.audit_configs.iter().find(|it| it.service == object.text("service"));
    let decode = |config| {
        let mut json = json!(config);
        json["etag"] = policy.etag.as_str().into();
        context.decode(&json, object)
    };
    config.map(decode).transpose()
}

impl Lifecycle for Audit {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        Ok(self.write(context, planned)?)
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let (target, object) = self.0.target(context, current)?;
        found(target.get())?.map_or(Ok(None), |policy| observe(context, &object, &policy))
    }

    fn update(&self, context: &Context, _: &Value, planned: &Value) -> Result<Value> {
        self.write(context, planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        let (target, _) = self.0.target(context, prior)?;
        let service = prior.text("service").to_owned();
        found(target.modify(move |policy| policy.audit_configs.retain(|it| it.service != service)))
            .map(drop)
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        Ok(format!("{} {}", self.0.target(context, planned)?.0.id, planned.text("service")))
    }

    fn import(&self, _: &Context, id: &str, blank: Value) -> Result<Value> {
        let [parent, service] = id.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(Error::new(format!("{id:?} does not have the form \"RESOURCE SERVICE\".")));
        };
        let object = blank.with_entry(self.0.attribute, parent.into());
        Ok(self.with_id(&object.with_entry("service", service.into())))
    }
}
