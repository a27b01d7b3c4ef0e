//! Finds what each block refers to.

use std::collections::HashMap;

use terrane_address::{ConfigResource, Name, Reference, Subject};
use terrane_hcl::{Body, Expr, Traversal};

use super::{Layout, Node, Part, Read, parts};
use crate::{Condition, Config, Import, Module, Repetition, ResourceBlock};

pub(super) fn connect(config: &Config, layout: &Layout) -> Vec<Node> {
    let index = Index { config, layout, imports: config.imports() };
    let blocks =
        config.modules.iter().flat_map(|module| parts(module).map(move |part| (module, part)));
    blocks.map(|(module, part)| index.node(module, part)).collect()
}

struct Index<'a> {
    config: &'a Config,
    layout: &'a Layout,
    imports: HashMap<&'a ConfigResource, Vec<(&'a Module, &'a Import)>>,
}

impl<'a> Index<'a> {
    fn node(&self, module: &'a Module, part: Part) -> Node {
        let (needs, expansion_needs, depends_on, reads) = Default::default();
        let node = Node { module: module.id, part, needs, expansion_needs, depends_on, reads };
        let mut finder = Finder { index: self, scope: module, node, iterators: Vec::new() };
        finder.node.needs.push(self.layout.id(module, Part::Enter));
        finder.part(module, part);
        let mut node = finder.node;
        // A block that refers to itself is no cycle here: evaluation says where it does so.
        let own = self.layout.id(module, part);
        for list in [&mut node.needs, &mut node.expansion_needs, &mut node.depends_on] {
            list.retain(|&need| need != own);
            list.sort_unstable();
            list.dedup();
        }
        node
    }
}

struct Finder<'a, 'i> {
    index: &'i Index<'a>,
    /// The module whose names the expressions use.
    scope: &'a Module,
    node: Node,
    /// The names that enclosing `dynamic` blocks bind.
    iterators: Vec<Name>,
}

impl<'a> Finder<'a, '_> {
    fn part(&mut self, module: &'a Module, part: Part) {
        let Index { config, layout, .. } = *self.index;
        match part {
            Part::Enter => {
                let Some((parent, call)) = config.caller(module) else { return };
                self.scope = parent;
                self.node.needs.push(layout.id(parent, Part::Enter));
                self.repetition(&call.repetition);
                self.depends_on(&call.depends_on);
            }
            Part::Leave => {
                self.node.needs.extend(parts(module).map(|part| layout.id(module, part)));
                let children = module.calls.values().map(|call| &config[call.child]);
                self.node.needs.extend(children.map(|child| layout.id(child, Part::Leave)));
            }
            Part::Variable(index) => {
                let variable = &module.variables[index];
                self.conditions(&variable.validations);
                let Some((parent, call)) = config.caller(module) else { return };
                self.scope = parent;
                call.arguments
                    .get(&variable.name)
                    .iter()
                    .for_each(|argument| self.expr(&argument.expr));
            }
            Part::Local(index) => self.expr(&module.locals[index].expr),
            Part::Resource(index) => self.resource(module, &module.resources[index]),
            Part::Output(index) => {
                let output = &module.outputs[index];
                self.expr(&output.value);
                self.conditions(&output.preconditions);
                self.depends_on(&output.depends_on);
            }
            Part::Check(index) => {
                let check = &module.checks[index];
                self.conditions(&check.asserts);
            }
            Part::Provider(index) => self.body(&module.providers[index].body),
        }
    }

    fn resource(&mut self, module: &'a Module, resource: &ResourceBlock) {
        self.repetition(&resource.repetition);
        self.node.expansion_needs = self.node.needs.clone();
        self.node.needs.extend(self.index.layout.provider(self.index.config, &resource.provider));
        self.body(&resource.body);
        self.depends_on(&resource.depends_on);
        let lifecycle = &resource.lifecycle;
        lifecycle.replace_triggered_by.iter().for_each(|trigger| self.expr(trigger));
        self.conditions(&lifecycle.preconditions);
        self.conditions(&lifecycle.postconditions);
        for provisioner in
            resource.provisioners.iter().filter(|provisioner| !provisioner.on_destroy)
        {
            let connections = provisioner.connection.iter().chain(&resource.connection);
            connections.chain([&provisioner.body]).for_each(|body| self.body(body));
        }
        let address =
            ConfigResource { module: module.path.clone(), resource: resource.address.clone() };
        for (module, import) in self.index.imports.get(&address).into_iter().flatten() {
            self.scope = module;
            self.node.needs.push(self.index.layout.id(module, Part::Enter));
            [&import.id, &import.identity, &import.for_each]
                .into_iter()
                .flatten()
                .for_each(|expr| self.expr(expr));
            // The address itself is no reference, but its keys may hold some.
            let mut target = &import.to;
            loop {
                target = match &target.kind {
                    terrane_hcl::ExprKind::Index { base, key, .. } => {
                        self.expr(key);
                        base
                    }
                    terrane_hcl::ExprKind::Attr { base, .. } => base,
                    _ => break,
                };
            }
        }
    }

    fn repetition(&mut self, repetition: &Repetition) {
        if let Repetition::Count(expr) | Repetition::ForEach(expr) = repetition {
            self.expr(expr);
        }
    }

    fn depends_on(&mut self, traversals: &[Traversal]) {
        let start = self.node.needs.len();
        traversals.iter().for_each(|traversal| self.traversal(traversal));
        self.node.depends_on.extend(&self.node.needs[start..]);
    }

    fn conditions(&mut self, conditions: &[Condition]) {
        for condition in conditions {
            self.expr(&condition.condition);
            self.expr(&condition.message);
        }
    }

    fn body(&mut self, body: &Body) {
        let content = body.items();
        content.attributes.iter().for_each(|attribute| self.expr(&attribute.expr));
        for block in &content.blocks {
            let Some(label) = block.labels.first().filter(|_| &*block.kind == "dynamic") else {
                self.body(&block.body);
                continue;
            };
            let dynamic = block.body.items();
            dynamic.attribute("for_each").iter().for_each(|for_each| self.expr(&for_each.expr));
            let named =
                dynamic.attribute("iterator").and_then(|iterator| iterator.expr.as_keyword());
            self.iterators.push(named.unwrap_or_else(|| label.text.clone()));
            dynamic.attribute("labels").iter().for_each(|labels| self.expr(&labels.expr));
            dynamic.blocks.iter().for_each(|content| self.body(&content.body));
            self.iterators.pop();
        }
    }

    fn expr(&mut self, expr: &Expr) {
        expr.visit_traversals(&mut |traversal| self.traversal(traversal));
    }

    fn traversal(&mut self, traversal: &Traversal) {
        if self.iterators.contains(&traversal.root) {
            return;
        }
        let Ok(reference) = Reference::parse(traversal) else { return };
        let (Index { config, layout, .. }, scope) = (self.index, self.scope);
        let own = |part| layout.id(scope, part);
        let (key, rest) = reference.split_key();
        let need = match &reference.subject {
            Subject::Variable(name) => {
                scope.variables.get_index_of(name).map(Part::Variable).map(own)
            }
            Subject::Local(name) => scope.locals.get_index_of(name).map(Part::Local).map(own),
            Subject::Resource(address) => {
                let found = scope.resources.get_index_of(address).map(Part::Resource).map(own);
                self.node.reads.extend(found.map(|resource| Read {
                    resource,
                    key,
                    attribute: rest.to_vec(),
                }));
                found
            }
            // Naming an output needs only that output, so two modules may feed each other.
            Subject::Module(name) => scope.calls.get(name).map(|call| {
                let child = &config[call.child];
                let output = call.named_output(child, &reference);
                layout.id(child, output.map_or(Part::Leave, Part::Output))
            }),
            _ => None,
        };
        self.node.needs.extend(need);
    }
}
