//! Fits a configuration that pins another Google provider to the shapes of the built-in one.

use std::sync::Arc;

use terrane_address::ProviderSource;
use terrane_config::Config;
use terrane_config::version::Constraints;
use terrane_google::Google;
use terrane_hcl::{Attribute, Block, Body, Diagnostic, Diagnostics, Expr, Label, Sources};
use terrane_provider::Provider;

use super::is_google;

/// The official provider that the built-in one follows.
const RELEASE: (u64, u64) = (7, 33);
const RANGES: &str = "secondary_ip_range";

/// What a pin says of the provider that would really run.
#[derive(Clone, Copy)]
pub struct Pin {
    allows_before_6: bool,
    allows_7: bool,
    /// It may have types and fields that we know nothing of.
    pub knows_more: bool,
}

impl Pin {
    pub fn of(source: &ProviderSource, constraints: &Constraints) -> Self {
        let allows = |major, minors: std::ops::Range<u64>| {
            let mut releases = minors.flat_map(|minor| (0..4).map(move |patch| (minor, patch)));
            releases.any(|(minor, patch)| {
                format!("{major}.{minor}.{patch}").parse().is_ok_and(|it| constraints.allows(&it))
            })
        };
        let (major, minor) = RELEASE;
        let needs_newer =
            !(1..major).any(|older| allows(older, 0..100)) && !allows(major, 0..minor + 1);
        Self {
            allows_before_6: (1..6).any(|major| allows(major, 0..100)),
            allows_7: allows(major, 0..100),
            knows_more: needs_newer || &*source.name == "google-beta",
        }
    }
}

/// Respells what older versions spelt otherwise, and drops the arguments that only a newer or beta
/// version can have. Gives what the user should know of that.
pub fn fit(config: &mut Config, stable: &Google, beta: &Google) -> Diagnostics {
    let mut notices = Diagnostics::new();
    for (source, constraints) in config.providers().iter().filter(|(source, _)| is_google(source)) {
        let pin = Pin::of(source, constraints);
        if !pin.allows_7 {
            let detail = format!(
                "The configuration pins {} to {constraints}, but a rehearsal uses the built-in \
                 provider, which follows {}.{}.",
                source.short(),
                RELEASE.0,
                RELEASE.1
            );
            notices.push(Diagnostic::warning("Rehearsing with another provider version", detail));
        }
        let google = if &*source.name == "google" { stable } else { beta };
        let blocks = config.modules.iter_mut().flat_map(|module| module.resources.values_mut());
        for block in blocks.filter(|it| it.provider.source == *source && !it.body.is_json()) {
            let (mode, type_name) = (block.address.mode, &*block.address.type_name);
            if pin.allows_before_6 && type_name == "google_compute_subnetwork" {
                block.body = with_range_blocks(&block.body, &mut config.sources);
            }
            if pin.knows_more
                && let Some(schema) = google.schema(mode, type_name)
            {
                block.body = pruned(&block.body, &schema.block, &mut notices);
            }
        }
    }
    notices
}

/// `secondary_ip_range = LIST` as the `dynamic` block that means the same.
fn with_range_blocks(body: &Body, sources: &mut Sources) -> Body {
    const CONTENT: &str = "content {
      range_name              = secondary_ip_range.value.range_name
      ip_cidr_range           = try(secondary_ip_range.value.ip_cidr_range, null)
      reserved_internal_range = try(secondary_ip_range.value.reserved_internal_range, null)
    }\n";
    let mut content = body.items();
    let Some(index) = content.attributes.iter().position(|it| &*it.name == RANGES) else {
        return body.clone();
    };
    let written = content.attributes.remove(index);
    let template = terrane_hcl::parse_file(CONTENT, sources.add(format!("<{RANGES}>"), CONTENT)).0;
    let (span, header) = (written.span, written.name_span);
    if content.attributes.iter().all(|it| &*it.name != "send_secondary_ip_range_if_empty") {
        // An empty list removed all ranges.
        let expr = Expr::new(terrane_hcl::ExprKind::Bool(true), header);
        let name = "send_secondary_ip_range_if_empty".into();
        content.attributes.push(Attribute { name, expr, ..written.clone() });
    }
    let for_each = Attribute { name: "for_each".into(), ..written };
    content.blocks.push(Block {
        kind: "dynamic".into(),
        kind_span: header,
        labels: vec![Label { text: RANGES.into(), span: header }],
        body: Body::native(vec![for_each], template.items().blocks, header),
        header,
        span,
    });
    Body::native(content.attributes, content.blocks, body.missing_item_span())
}

fn pruned(body: &Body, shape: &terrane_provider::Block, notices: &mut Diagnostics) -> Body {
    let mut content = body.items();
    let mut is_known = |name: &Arc<str>, span| {
        let is_known = shape.attribute(name).is_some() || shape.block(name).is_some();
        if !is_known {
            let detail = format!(
                "The built-in provider does not know {name:?}, which the pinned provider may. \
                 The rehearsal goes on without it."
            );
            notices.push(Diagnostic::warning("Not checked", detail).at(span));
        }
        is_known
    };
    let kind = |block: &Block| match (&*block.kind, block.labels.first()) {
        ("dynamic", Some(label)) => label.text.clone(),
        _ => block.kind.clone(),
    };
    content.attributes.retain(|attribute| is_known(&attribute.name, attribute.name_span));
    content.blocks.retain(|block| is_known(&kind(block), block.header));
    for block in &mut content.blocks {
        let Some(inner) = shape.block(&kind(block)).map(|nested| &nested.block) else { continue };
        if &*block.kind != "dynamic" {
            block.body = pruned(&block.body, inner, notices);
            continue;
        }
        let mut parts = block.body.items();
        parts.blocks.iter_mut().for_each(|part| part.body = pruned(&part.body, inner, notices));
        block.body = Body::native(parts.attributes, parts.blocks, block.body.missing_item_span());
    }
    Body::native(content.attributes, content.blocks, body.missing_item_span())
}
