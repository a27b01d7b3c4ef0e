//! Finds what is wrong whatever the variables and the state hold.

use terrane_address::{ConfigResource, Reference, Subject};
use terrane_config::graph::{NodeId, Part};
use terrane_config::{Condition, Import, Module, Repetition};
use terrane_eval::Clock;
use terrane_hcl::{Diagnostic, Diagnostics, Traversal};
use terrane_plan::Goal;
use terrane_value::Value;

use crate::Engine;
use crate::driver::Driver;
use crate::expansion::Repeat;
use crate::frame::{Instances, Place};
use crate::resource::Prepared;
use crate::run::{Outcome, Run, for_all};
use crate::scope::{Scope, follow};

impl Engine<'_> {
    pub fn validate(&self) -> Diagnostics {
        let run = Run::new(self, Clock::Validate, Goal::Converge, &|_| {});
        let needs: Vec<&[NodeId]> = self.graph.nodes.iter().map(|node| &node.needs[..]).collect();
        let start = |id: NodeId| {
            match self.graph.nodes[id].part {
                Part::Resource(_) => run.validate_resource(&self.prepared(id)?),
                _ => run.evaluate_block(id),
            }
            .map(|()| Vec::new())
        };
        run.walk(&needs, start, |()| Ok(()));
        if !run.has_errors() {
            let imports = self
                .config
                .modules
                .iter()
                .flat_map(|module| module.imports.iter().map(move |import| (module, import)));
            imports
                .filter_map(|(module, import)| run.validate_import(module, import).err())
                .for_each(|errors| run.report(errors));
        }
        run.take_diagnostics()
    }
}

pub fn missing_import_target(address: &dyn std::fmt::Display) -> Diagnostic {
    let detail = format!(
        "Nothing in the configuration declares {address}, so there is nowhere to import it to. \
         Write its block, or for an import block use \"plan -generate-config-out=FILE\"."
    );
    Diagnostic::error("Configuration for import target does not exist", detail)
}

impl Run<'_> {
    fn validate_import(&self, module: &Module, import: &Import) -> Outcome {
        let scope = self.scope(module, self.frames(module.id).first(), Part::Enter);
        let each = import.for_each.as_ref().map(|expr| scope.evaluate(expr)).transpose()?;
        let any = Repeat::Each { key: Value::dynamic(), value: Value::dynamic() };
        let scope = scope.repeated(each.map_or(Repeat::Single, |_| any));
        let target = self.engine.graph.find(self.config, &import.resource);
        if let (Some(block), Some(to)) = (
            target.and_then(|node| self.engine.graph.nodes[node].resource(self.config)),
            import.to.as_traversal(),
        ) {
            let keyed = to.steps.last().is_some_and(|step| step.attr().is_none());
            if keyed == matches!(block.repetition, Repetition::Single) {
                let detail =
                    "The address takes a key if, and only if, the resource has count or for_each.";
                return Err(Diagnostic::error("Invalid import 'to' expression", detail)
                    .at(import.to.span)
                    .into());
            }
        }
        for_all(import.id.iter().chain(&import.identity), |expr| match scope.evaluate(expr)? {
            given if given.is_null() || given.as_str() == Some("") => Err(Diagnostic::error(
                "Invalid import id argument",
                "This cannot be null or empty.",
            )
            .at(expr.span)
            .into()),
            _ => Ok(()),
        })
    }

    fn validate_resource(&self, prepared: &Prepared<'_>) -> Outcome {
        let Prepared { module, block, schema, .. } = prepared;
        let address =
            ConfigResource { module: module.path.clone(), resource: block.address.clone() };
        Driver::declared(self, *prepared).meta()?;
        for_all(self.frames(module.id), |frame| {
            let scope = self.scope(module, Some(frame), Part::Resource(prepared.index));
            let instances = &Instances::new(scope.expand(&block.repetition)?);
            let scope = prepared.scope(self, Place { frame, instances, position: 0 });
            let this = Value::unknown(schema.block.ty().clone());
            let (lifecycle, with_this) = (&block.lifecycle, scope.with_this(&this));
            let checks = [
                prepared.configuration(&scope, &address).map(drop),
                scope.check_depends_on(&block.depends_on),
                for_all(&lifecycle.ignore_changes, |traversal| {
                    self.check_ignored(prepared, &this, traversal)
                }),
                scope.check_conditions(&lifecycle.preconditions),
                with_this.check_conditions(&lifecycle.postconditions),
                for_all(&block.provisioners, |provisioner| {
                    with_this.check_provisioner(provisioner, block.connection.as_ref())
                }),
            ];
            for_all(checks, |outcome| outcome)
        })
    }

    fn check_ignored(
        &self,
        prepared: &Prepared<'_>,
        object: &Value,
        traversal: &Traversal,
    ) -> Outcome {
        follow(
            &terrane_eval::attribute(object, &traversal.root, traversal.root_span)?,
            &traversal.steps,
        )?;
        if prepared
            .schema
            .block
            .attribute(&traversal.root)
            .is_some_and(|attribute| attribute.is_read_only())
        {
            let detail = format!(
                "Only the provider sets {:?}, so ignoring it has no effect.",
                traversal.root
            );
            self.report(
                Diagnostic::warning("Redundant ignore_changes element", detail)
                    .at(prepared.block.type_span),
            );
        }
        Ok(())
    }
}

impl Scope<'_> {
    pub fn check_conditions(&self, conditions: &[Condition]) -> Outcome {
        let parts = conditions.iter().flat_map(|rule| [&rule.condition, &rule.message]);
        for_all(parts, |expr| self.evaluate(expr).map(drop))
    }

    pub fn check_depends_on(&self, traversals: &[Traversal]) -> Outcome {
        for_all(traversals.iter().filter(|_| self.run.is_validating()), |traversal| {
            let reference = Reference::parse(traversal)?;
            let named_steps = usize::from(matches!(reference.subject, Subject::Module(_)));
            if reference.split_key().1.len() > named_steps {
                let detail =
                    "depends_on takes a whole resource or module, and not one of its attributes.";
                return Err(Diagnostic::error("Invalid depends_on reference", detail)
                    .at(traversal.span)
                    .into());
            }
            let names_itself = matches!((&reference.subject, self.owner), (Subject::Resource(named), Part::Resource(own))
                if self.module.resources[own].address == *named);
            if names_itself { Ok(()) } else { self.check_reference(traversal) }
        })
    }
}
