use super::{NAME, kind};
use crate::kind::Kind;
use crate::listing::LIST;
use crate::resource::{CREATE, DELETE, GET};

pub static MANAGER: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("InstanceGroupManager", "projects/*/zones/*/instanceGroupManagers")
};

pub static REGION_MANAGER: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("InstanceGroupManager", "projects/*/regions/*/instanceGroupManagers")
};
