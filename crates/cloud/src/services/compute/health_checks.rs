use super::{NAME, kind};
use crate::kind::Kind;
use crate::listing::LIST;
use crate::resource::{CREATE, DELETE, GET};

pub static HEALTH_CHECK: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("HealthCheck", "projects/*/global/healthChecks")
};

pub static REGION_HEALTH_CHECK: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("HealthCheck", "projects/*/regions/*/healthChecks")
};

pub static HTTP_HEALTH_CHECK: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("HttpHealthCheck", "projects/*/global/httpHealthChecks")
};
