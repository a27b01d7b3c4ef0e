//! The `google_iam_policy` data source, which writes `policy_data` and asks Google nothing.

use terrane_value::Value;

use super::Policy;
use super::policy::{AuditConfig, AuditLogConfig, Binding};
use crate::attributes::Attributes;
use crate::runtime::Declaration;

pub fn document() -> Declaration {
    Declaration::data(|_, config| {
        let policy = Policy {
            audit_configs: config.items("audit_config").iter().map(audit_config).collect(),
            bindings: config
                .items("binding")
                .iter()
                .map(|binding| Binding::of(binding, str::to_owned))
                .collect(),
            etag: String::new(),
        };
        let text = policy.merged(str::to_owned).to_text();
        let id = crc32fast::hash(text.as_bytes()).to_string();
        Ok(config.with_entry("id", id.into()).with_entry("policy_data", text.into()))
    })
}

fn audit_config(config: &Value) -> AuditConfig {
    let logs = config.items("audit_log_configs").iter().map(|log| AuditLogConfig {
        exempted_members: log
            .items("exempted_members")
            .iter()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect(),
        log_type: log.text("log_type").into(),
    });
    AuditConfig { audit_log_configs: logs.collect(), service: config.text("service").into() }
}
