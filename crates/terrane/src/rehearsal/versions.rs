//! Fits a configuration that pins another Google provider to the shapes of the built-in one.

use std::sync::Arc;

use terrane_address::ProviderSource;
use terrane_config::Config;
use terrane_config::version::Constraints;
use terrane_google::Google;
use terrane_hcl::{
    Attribute, Block, Body, Diagnostic, Diagnostics, Expr, ExprKind, Label, Sources,
};
use terrane_provider::{Block as Shape, Provider};

use super::is_google;

/// The official provider that the built-in one follows.
const RELEASE: (u64, u64) = (7, 33);
/// The blocks that could also be written as lists.
const LISTS_BEFORE_6: [&str; 3] = ["guest_accelerator", "secondary_ip_range", "taint"];
/// The old name, the new one, and the new values by the old ones where they differ.
const RENAMED_IN_4: [(&str, &str, Option<&str>); 2] =
    [("identity_namespace", "workload_pool", None), ("node_metadata", "mode", Some(NODE_METADATA))];
const NODE_METADATA: &str = r#"{
  UNSPECIFIED         = "MODE_UNSPECIFIED"
  EXPOSE              = "GCE_METADATA"
  SECURE              = "GCE_METADATA"
  GKE_METADATA_SERVER = "GKE_METADATA"
}"#;

/// What a pin says of the provider that would really run.
#[derive(Clone, Copy)]
pub struct Pin {
    /// The lowest major version that it allows.
    oldest: u64,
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
            oldest: (1..major).find(|older| allows(*older, 0..100)).unwrap_or(major),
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
            if pin.oldest < 6
                && let Some(schema) = google.schema(mode, type_name)
            {
                block.body = respelt(&block.body, &schema.block, pin, &mut config.sources);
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

/// Respells the arguments that the pinned version may take and the built-in one does not.
fn respelt(body: &Body, shape: &Shape, pin: Pin, sources: &mut Sources) -> Body {
    let mut content = body.items();
    for block in &mut content.blocks {
        if let Some(nested) = shape.block(&kind(block)) {
            edit_content(block, |body| respelt(body, &nested.block, pin, sources));
        }
    }
    let mut attributes = Vec::new();
    for written in &content.attributes {
        let (name, span) = (&*written.name, written.name_span);
        let renamed = RENAMED_IN_4
            .iter()
            .find(|(old, new, _)| pin.oldest < 4 && *old == name && shape.attribute(new).is_some());
        if let Some((_, new, values)) = renamed {
            let mut expr = written.expr.clone();
            if let Some(values) = values {
                let file = sources.add(format!("<{name}>"), *values);
                let base = terrane_hcl::parse_expression(values, file).0;
                expr = Expr::new(ExprKind::Index { base, key: expr, step_span: span }, span);
            }
            attributes.push(Attribute { name: (*new).into(), expr, ..written.clone() });
        } else if let Some(nested) = shape.block(name)
            && pin.oldest < 6
            && LISTS_BEFORE_6.contains(&name)
        {
            content.blocks.push(as_dynamic(written, &nested.block, sources));
            // An empty list removed them all.
            let flag = format!("send_{name}_if_empty");
            if shape.attribute(&flag).is_some()
                && content.attributes.iter().all(|it| *it.name != *flag)
            {
                let expr = Expr::new(ExprKind::Bool(true), span);
                attributes.push(Attribute { name: flag.into(), expr, ..written.clone() });
            }
        } else {
            attributes.push(written.clone());
        }
    }
    Body::native(attributes, content.blocks, body.missing_item_span())
}

/// `NAME = LIST` as the `dynamic` block that means the same.
fn as_dynamic(written: &Attribute, shape: &Shape, sources: &mut Sources) -> Block {
    let (name, header) = (&written.name, written.name_span);
    let text = content_from_element(name, shape);
    let content = terrane_hcl::parse_file(&text, sources.add(format!("<{name}>"), &*text)).0;
    let for_each = Attribute { name: "for_each".into(), ..written.clone() };
    Block {
        kind: "dynamic".into(),
        kind_span: header,
        labels: vec![Label { text: name.clone(), span: header }],
        body: Body::native(vec![for_each], content.items().blocks, header),
        header,
        span: written.span,
    }
}

fn content_from_element(iterator: &str, shape: &Shape) -> String {
    let arguments = shape.attributes().iter().filter(|it| it.required || it.optional);
    let arguments = arguments.map(|it| format!("{0} = try({iterator}.value.{0}, null)\n", it.name));
    let blocks = shape.blocks().iter().map(|nested| {
        let (name, content) = (&nested.name, content_from_element(&nested.name, &nested.block));
        let elements = format!("try({iterator}.value.{name}[*], [])");
        format!("dynamic \"{name}\" {{\nfor_each = {elements}\n{content}}}\n")
    });
    format!("content {{\n{}}}\n", arguments.chain(blocks).collect::<String>())
}

fn kind(block: &Block) -> Arc<str> {
    match (&*block.kind, block.labels.first()) {
        ("dynamic", Some(label)) => label.text.clone(),
        _ => block.kind.clone(),
    }
}

/// Edits a block's body, or that of the blocks which a `dynamic` one makes.
fn edit_content(block: &mut Block, mut edit: impl FnMut(&Body) -> Body) {
    block.body = if &*block.kind == "dynamic" {
        let mut parts = block.body.items();
        parts.blocks.iter_mut().for_each(|part| part.body = edit(&part.body));
        Body::native(parts.attributes, parts.blocks, block.body.missing_item_span())
    } else {
        edit(&block.body)
    };
}

fn pruned(body: &Body, shape: &Shape, notices: &mut Diagnostics) -> Body {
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
    content.attributes.retain(|attribute| is_known(&attribute.name, attribute.name_span));
    content.blocks.retain(|block| is_known(&kind(block), block.header));
    for block in &mut content.blocks {
        if let Some(nested) = shape.block(&kind(block)) {
            edit_content(block, |body| pruned(body, &nested.block, notices));
        }
    }
    Body::native(content.attributes, content.blocks, body.missing_item_span())
}
