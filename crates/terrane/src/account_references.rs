//! Finds a service account named by the wrong attribute, before its value is known.

use terrane_config::{Config, ResourceBlock};
use terrane_google::{AccountForm, Google};
use terrane_hcl::{Body, Diagnostic, Diagnostics, Expr, ExprKind};

use crate::bodies;
use crate::rehearsal::is_google;

pub fn check(config: &Config, google: &Google) -> Diagnostics {
    let mut errors = Diagnostics::new();
    let blocks = config.modules.iter().flat_map(|module| module.resources.values());
    for block in blocks.filter(|block| is_google(&block.provider.source)) {
        Search { config, google, block, errors: &mut errors }.body(&block.body, &[]);
    }
    errors
}

struct Search<'a> {
    config: &'a Config,
    google: &'a Google,
    block: &'a ResourceBlock,
    errors: &'a mut Diagnostics,
}

impl Search<'_> {
    fn body(&mut self, body: &Body, path: &[&str]) {
        let content = body.items();
        for attribute in &content.attributes {
            for expr in attribute.expr.as_list().unwrap_or(std::slice::from_ref(&attribute.expr)) {
                self.argument(&[path, &[&attribute.name]].concat(), &attribute.name, expr);
            }
        }
        for (kind, body) in content.blocks.iter().filter_map(bodies::nested) {
            self.body(&body, &[path, &[&kind]].concat());
        }
    }

    fn argument(&mut self, path: &[&str], name: &str, expr: &Expr) {
        let Some(given) = form_of(expr) else { return };
        let address = &self.block.address;
        let wanted = self.google.account_forms(address.mode, &address.type_name, path);
        if let Some(advised) = wanted.first().filter(|_| !wanted.contains(&given)) {
            let fault = given.mistaken_for(*advised, self.config.sources.slice(expr.span));
            let error = Diagnostic::error(
                format!("Invalid value for {name:?}"),
                format!("{name:?} {fault}."),
            );
            self.errors.push(error.at(expr.span));
        }
    }
}

/// The form of `google_service_account.NAME[KEY].ATTRIBUTE`, or of the same on the data source.
fn form_of(expr: &Expr) -> Option<AccountForm> {
    let (start, attribute) = match &expr.kind {
        ExprKind::TemplateWrap(inner) | ExprKind::Parens(inner) => return form_of(inner),
        ExprKind::Traversal(traversal) => (traversal, traversal.steps.last()?.attr()?),
        ExprKind::Attr { base, name, .. } => match &base.kind {
            ExprKind::Index { base, .. } => match &base.kind {
                ExprKind::Traversal(traversal) => (traversal, name),
                _ => return None,
            },
            _ => return None,
        },
        _ => return None,
    };
    let names: Vec<_> = start.steps.iter().filter_map(|step| step.attr()).map(|it| &**it).collect();
    let names = [&[&*start.root][..], &names].concat();
    let names = names.strip_prefix(&["data"]).unwrap_or(&names);
    let length = if matches!(expr.kind, ExprKind::Traversal(_)) { 3 } else { 2 };
    (names.len() == length && names[0] == "google_service_account")
        .then(|| AccountForm::held_by(attribute))?
}
