use super::{NAME, kind};
use crate::kind::Kind;
use crate::listing::LIST;
use crate::resource::{CREATE, DELETE, GET};

pub static TEMPLATE: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("InstanceTemplate", "projects/*/global/instanceTemplates")
};
