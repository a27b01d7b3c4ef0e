//! Follows a target to its methods, and those to their key providers.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use terrane_config::Statics;
use terrane_hcl::{Block, Expr, ExprKind, Traversal};
use terrane_value::{Type, Value};

use crate::Result;
use crate::arguments::{Arguments, evaluate, invalid};
use crate::blocks::{Blocks, Labels, Target};
use crate::keys::{self, KeyProvider, Secret, Source};
use crate::kms::{self, Kms};
use crate::methods::{Method, Methods};

const ALIAS: &str = "encrypted_metadata_alias";

pub struct Resolver<'a> {
    blocks: &'a Blocks,
    statics: &'a Statics,
    /// Shared by all targets, so that a key is made once.
    providers: HashMap<&'a Labels, Arc<KeyProvider>>,
}

impl<'a> Resolver<'a> {
    pub fn new(blocks: &'a Blocks, statics: &'a Statics) -> Self {
        Self { blocks, statics, providers: HashMap::new() }
    }

    pub fn target(&mut self, target: &Target) -> Result<Methods> {
        let mut methods = Vec::new();
        for target in std::iter::successors(Some(target), |it| it.fallback.as_deref()) {
            let detail = "This block has no method. Name one here, or in TF_ENCRYPTION.";
            let method = target.method.as_ref().ok_or_else(|| invalid(target.header, detail))?;
            methods.push(self.method(method)?);
        }
        for expr in &target.enforced {
            let enforced = evaluate(self.statics, "enforced", expr, &Type::Bool)?.as_bool();
            if enforced == Some(true) && methods.iter().any(Method::is_unencrypted) {
                let detail = "Encryption is enforced, so the method \"unencrypted\" is forbidden.";
                return Err(invalid(expr.span, detail));
            }
        }
        Ok(Methods(methods))
    }

    fn method(&mut self, reference: &Expr) -> Result<Method> {
        let ((kind, _), layers) = find("method", reference, &self.blocks.methods)?;
        match &**kind {
            "unencrypted" => Arguments::of(layers, &[], self.statics).map(|_| Method::Unencrypted),
            "aes_gcm" => {
                let arguments = Arguments::of(layers, &["keys", "aad"], self.statics)?;
                let keys =
                    arguments.expr("keys").ok_or_else(|| arguments.must_be("keys", "set"))?;
                let keys = self.provider(keys, &[])?;
                if ![16, 24, 32].contains(&keys.key_length) {
                    return Err(arguments.must_be("keys", "of a key_length of 16, 24 or 32"));
                }
                let byte = |item: &Value| item.as_number()?.to_usize()?.try_into().ok();
                Ok(Method::AesGcm { keys, aad: arguments.list("aad", Type::Number, byte)? })
            }
            _ => Err(unsupported(&layers[0], "aes_gcm and unencrypted")),
        }
    }

    /// `callers` are those whose `chain` leads here.
    fn provider(&mut self, reference: &Expr, callers: &[&Labels]) -> Result<Arc<KeyProvider>> {
        let (labels, layers) = find("key_provider", reference, &self.blocks.key_providers)?;
        if let Some(provider) = self.providers.get(labels) {
            return Ok(provider.clone());
        }
        if callers.contains(&labels) {
            return Err(invalid(reference.span, "This chain of key providers is a circle."));
        }
        let statics = self.statics;
        let read = |names: &[&str]| Arguments::of(layers, &[names, &[ALIAS]].concat(), statics);
        let (arguments, source, usual_length) = match &*labels.0 {
            "pbkdf2" => {
                let arguments = read(keys::PBKDF2_ARGUMENTS)?;
                let secret = self.secret(&arguments, &[callers, &[labels]].concat())?;
                let source = Source::pbkdf2(secret, &arguments)?;
                (arguments, source, Some(32))
            }
            "gcp_kms" => {
                let arguments = read(kms::ARGUMENTS)?;
                let source = Source::Kms(Kms::new(&arguments)?.into());
                (arguments, source, None)
            }
            _ => return Err(unsupported(&layers[0], "pbkdf2 and gcp_kms")),
        };
        let name = match arguments.text(ALIAS)? {
            alias if alias.is_empty() => format!("key_provider.{}.{}", labels.0, labels.1),
            alias => alias,
        };
        let key_length = arguments.number("key_length", usual_length, 1..=keys::MAX_LENGTH)?;
        let provider = Arc::new(KeyProvider::new(name, key_length, source));
        if provider.chain().skip(1).any(|other| other.name == provider.name) {
            return Err(arguments.must_be(ALIAS, "different for each key provider in a chain"));
        }
        self.providers.insert(labels, provider.clone());
        Ok(provider)
    }

    fn secret(&mut self, arguments: &Arguments, callers: &[&Labels]) -> Result<Secret> {
        const SHORTEST: usize = 16;
        let passphrase = arguments.text("passphrase")?;
        match arguments.expr("chain") {
            None if passphrase.len() >= SHORTEST => Ok(Secret::Passphrase(passphrase)),
            None => Err(arguments.must_be("passphrase", "at least 16 characters long")),
            Some(_) if !passphrase.is_empty() => {
                Err(arguments.must_be("passphrase", "unset when there is a chain"))
            }
            Some(chain) => match self.provider(chain, callers)? {
                provider if provider.key_length >= SHORTEST => Ok(Secret::Chain(provider)),
                _ => Err(arguments.must_be("chain", "of a key_length of at least 16")),
            },
        }
    }
}

/// The blocks that `KIND.TYPE.NAME` refers to.
fn find<'a>(
    kind: &str,
    expr: &Expr,
    declared: &'a BTreeMap<Labels, Vec<Block>>,
) -> Result<(&'a Labels, &'a Vec<Block>)> {
    let labels =
        traversal(expr).filter(|it| &*it.root == kind).and_then(|it| match &it.steps[..] {
            [kind, name] => Some((kind.attr()?.clone(), name.attr()?.clone())),
            _ => None,
        });
    let labels = labels.ok_or_else(|| {
        invalid(expr.span, format!("A reference of the form {kind}.TYPE.NAME is required."))
    })?;
    declared.get_key_value(&labels).ok_or_else(|| {
        invalid(expr.span, format!("There is no block {kind} {:?} {:?}.", labels.0, labels.1))
    })
}

/// In JSON a reference may also be written as `"${a.b.c}"`.
fn traversal(expr: &Expr) -> Option<Traversal> {
    let mut found = Vec::new();
    if matches!(expr.kind, ExprKind::JsonString(_)) {
        expr.visit_traversals(&mut |traversal| found.push(traversal.clone()));
    }
    expr.as_traversal().or(found.pop().filter(|_| found.is_empty()))
}

fn unsupported(block: &Block, known: &str) -> terrane_hcl::Diagnostics {
    let (kind, name) = (&block.kind, &block.labels[0].text);
    invalid(block.header, format!("Terrane has no {kind} {name:?}, only {known}."))
}
