use super::{NAME, kind};
use crate::kind::Kind;
use crate::listing::LIST;
use crate::resource::{CREATE, DELETE, GET};

pub static INSTANCE_GROUP: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("InstanceGroup", "projects/*/zones/*/instanceGroups")
};

pub static REGION_INSTANCE_GROUP: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("InstanceGroup", "projects/*/regions/*/instanceGroups")
};
