use super::{NAME, kind};
use crate::kind::Kind;
use crate::listing::LIST;
use crate::resource::{CREATE, DELETE, GET};

pub static TARGET_VPN_GATEWAY: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("TargetVpnGateway", "projects/*/regions/*/targetVpnGateways")
};

pub static VPN_TUNNEL: Kind = Kind {
    fields: &[NAME],
    methods: &[CREATE, GET, LIST, DELETE],
    ..kind("VpnTunnel", "projects/*/regions/*/vpnTunnels")
};
