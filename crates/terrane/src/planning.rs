//! What `plan`, `apply` and `destroy` share: their flags, and making and showing a plan.

use std::time::SystemTime;

use terrane_address::{Mode, ResourceInstance, Target};
use terrane_config::inputs::Origin;
use terrane_config::{Config, Files, Stage};
use terrane_engine::{Engine, PlanOptions, Providers};
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_plan::{Goal, Plan};
use terrane_render as render;
use terrane_state::Store;

use crate::app::{App, Result};
use crate::flags::{Flag, option, switch};
use crate::{log, providers, rehearsal};

pub const TARGET_FLAG: Flag = option(
    "target",
    "ADDRESS",
    "Cover only this resource or module, and what it needs. Repeatable.",
);
pub const INPUT_FLAG: Flag = switch("input", "With -input=false, fail instead of asking.");

/// These shape a plan, and so cannot go with a saved one.
pub const PLAN_FLAGS: &[Flag] = &[
    switch("destroy", "Plan to destroy everything."),
    switch("refresh-only", "Only bring the state up to date with the real objects."),
    switch("refresh", "With -refresh=false, trust the state and read no object."),
    option("replace", "ADDRESS", "Replace this instance even if it has not changed. Repeatable."),
    TARGET_FLAG,
];

pub const RUN_FLAGS: &[Flag] = &[
    option("parallelism", "N", "Do at most this many things at once. The default is 10."),
    INPUT_FLAG,
    switch("json", "Print a stream of JSON messages."),
    switch("compact-warnings", "Show only the summaries of warnings."),
];

impl App {
    /// `goal` is the command's own, which a flag may change only from converging.
    pub fn plan_options(&self, goal: Goal) -> Result<PlanOptions> {
        let args = &self.args;
        let conflict =
            |detail: &str| Err(Diagnostic::error("Incompatible plan options", detail).into());
        let goal = match (
            goal == Goal::Destroy || args.is_on("destroy"),
            goal == Goal::RefreshOnly || args.is_on("refresh-only"),
        ) {
            (true, true) => return conflict("A run cannot both destroy and only refresh."),
            (true, false) => Goal::Destroy,
            (false, true) => Goal::RefreshOnly,
            (false, false) => Goal::Converge,
        };
        if goal == Goal::RefreshOnly && args.is_off("refresh") {
            return conflict("With both -refresh-only and -refresh=false there is nothing to do.");
        }
        if goal != Goal::Converge && args.value("replace").is_some() {
            return conflict("-replace goes only with a normal plan.");
        }
        Ok(PlanOptions {
            goal,
            skip_refresh: args.is_off("refresh"),
            targets: args
                .all("target")
                .map(parse_address)
                .collect::<std::result::Result<_, _>>()?,
            replace: args
                .all("replace")
                .map(parse_managed_instance)
                .collect::<std::result::Result<_, _>>()?,
        })
    }

    pub fn load_for_plan(&self, goal: Goal) -> Result<Config> {
        let config = self.load_asking()?;
        if config.files.is_empty() && goal != Goal::Destroy {
            let detail = "This folder has no .tf file, so a plan would destroy everything. If you mean that, use -destroy.";
            return Err(Diagnostic::error("No configuration files", detail).into());
        }
        Ok(config)
    }

    /// Loads the configuration, and asks for any variable that it needs and lacks.
    pub fn load_asking(&self) -> Result<Config> {
        let mut files = Files::on_disk(".");
        let mut given = self.given(&mut files)?;
        let mut config = self.load_from(&mut files, &given, Stage::Plan)?;
        let variables = config.root().variables.values();
        let mut missing: Vec<_> = variables
            .filter(|v| {
                self.ui.may_ask && v.default.is_none() && !config.inputs.contains_key(&v.name)
            })
            .collect();
        missing.sort_by_key(|variable| &variable.name);
        for variable in &missing {
            let (question, secret) =
                (format!("var.{}", variable.name), variable.sensitive || variable.ephemeral);
            // Without an answer the plan reports the variable, with its line.
            let Ok(answer) = self.ui.ask(
                &question,
                variable.description.as_deref().unwrap_or_default(),
                secret,
                &self.stop,
            ) else {
                break;
            };
            given.set_text(&mut files.sources, &variable.name, &answer, Origin::Caller);
        }
        if !missing.is_empty() {
            config = self.load_from(&mut files, &given, Stage::Plan)?;
        }
        if self.is_rehearsal() {
            self.ui.settle(rehearsal::notices(self, &config))?;
        }
        Ok(config)
    }

    /// Validates, plans and shows the plan. A failed plan comes back too, with its errors.
    pub fn make_plan(
        &self,
        engine: &Engine<'_>,
        store: &Store,
        options: &PlanOptions,
    ) -> Result<(Plan, Diagnostics)> {
        log::info("validating");
        self.ui.settle(engine.validate())?;
        log::info(format_args!("planning on a state of {} object(s)", store.state().objects.len()));
        let ((plan, diagnostics), _) =
            self.ui.watch(|observer| engine.plan(&store.state(), options, observer));
        if !plan.errored || plan.has_changes() {
            self.show_plan(&plan, engine.providers());
        }
        Ok((plan, diagnostics))
    }

    pub fn show_plan(&self, plan: &Plan, providers: &Providers) {
        self.ui.print(&match self.ui.streams_json {
            true => render::stream::plan(plan, SystemTime::now()),
            false => render::plan(plan, &providers::schemas(providers), self.ui.style),
        });
    }
}

pub fn parse_address(text: &str) -> std::result::Result<Target, Diagnostic> {
    text.parse()
        .map_err(|detail: String| Diagnostic::error(format!("Invalid address {text:?}"), detail))
}

pub fn parse_instance(text: &str) -> std::result::Result<ResourceInstance, Diagnostic> {
    parse_address(text)?.instance().ok_or_else(|| {
        Diagnostic::error(format!("Invalid address {text:?}"), "It names a module, not a resource.")
    })
}

pub fn parse_managed_instance(text: &str) -> std::result::Result<ResourceInstance, Diagnostic> {
    Some(parse_instance(text)?).filter(|found| found.resource.mode == Mode::Managed).ok_or_else(
        || {
            Diagnostic::error(
                format!("Invalid address {text:?}"),
                "It must name a managed resource.",
            )
        },
    )
}
