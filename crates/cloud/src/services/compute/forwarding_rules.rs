use super::{NAME, kind};
use crate::kind::Kind;
use crate::listing::LIST;
use crate::resource::{CREATE, DELETE, GET};

pub static FORWARDING_RULE: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("ForwardingRule", "projects/*/regions/*/forwardingRules")
};

pub static GLOBAL_FORWARDING_RULE: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("ForwardingRule", "projects/*/global/forwardingRules")
};
