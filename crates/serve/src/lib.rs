//! The embedded cloud on one loopback port, as endpoints and as a proxy.
