//! Provisioners. `local-exec` is the one that Terrane runs.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};

use terrane_address::ResourceInstance;
use terrane_config::Provisioner;
use terrane_hcl::{Body, Diagnostic, did_you_mean};
use terrane_plan::Event;
use terrane_provider::{Attribute, Block};
use terrane_value::{Type, Value};

use crate::body::Bound;
use crate::run::{Outcome, as_warnings, for_all};
use crate::scope::Scope;

const LOCAL_EXEC: &str = "local-exec";
const REMOTE_KINDS: [&str; 2] = ["file", "remote-exec"];
const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };
/// How much of a failed command's output its error repeats.
const LINES_IN_ERROR: usize = 40;

fn schema() -> Block {
    let attributes = vec![
        Attribute::new("command", Type::String).required(),
        Attribute::new("interpreter", Type::list(Type::String)).optional(),
        Attribute::new("working_dir", Type::String).optional(),
        Attribute::new("environment", Type::map(Type::String)).optional(),
        Attribute::new("quiet", Type::Bool).optional(),
    ];
    Block::new(attributes, Vec::new())
}

impl Scope<'_> {
    pub fn check_provisioner(
        &self,
        provisioner: &Provisioner,
        connection: Option<&Body>,
    ) -> Outcome {
        let kind = &*provisioner.kind;
        let arguments = |body: &Body| {
            for_all(&body.items().attributes, |argument| self.evaluate(&argument.expr).map(drop))
        };
        for_all(provisioner.connection.iter().chain(connection), arguments)?;
        if kind == LOCAL_EXEC {
            return Bound::new(&provisioner.body, &schema())?.evaluate(self).map(drop);
        }
        if REMOTE_KINDS.contains(&kind) {
            return arguments(&provisioner.body);
        }
        let hint = did_you_mean(kind, REMOTE_KINDS.into_iter().chain([LOCAL_EXEC]));
        let place = self.run.config.sources.describe(provisioner.header);
        let detail = format!("There is no provisioner {kind:?} ({place}).{hint}");
        Err(Diagnostic::error("Unknown provisioner", detail).into())
    }

    /// Refuses, while nothing has been changed yet, a plan that would need to connect to a machine.
    pub fn check_runnable<'p>(
        &self,
        provisioners: impl IntoIterator<Item = &'p Provisioner>,
    ) -> Outcome {
        match provisioners.into_iter().find(|provisioner| &*provisioner.kind != LOCAL_EXEC) {
            Some(remote) if !self.run.engine.settings.rehearsal => {
                let detail = format!(
                    "This change would run {:?}, and Terrane runs only {LOCAL_EXEC:?}.",
                    remote.kind
                );
                Err(Diagnostic::error("Unsupported provisioner", detail).at(remote.header).into())
            }
            _ => Ok(()),
        }
    }

    pub fn provision<'p>(
        &self,
        provisioners: impl IntoIterator<Item = &'p Provisioner>,
        address: &ResourceInstance,
    ) -> Outcome {
        for provisioner in provisioners {
            if self.run.engine.settings.rehearsal {
                let detail =
                    "A rehearsal never runs provisioners, so what this one does is not checked.";
                self.run.report(
                    Diagnostic::warning("Provisioner not checked", detail).at(provisioner.header),
                );
                continue;
            }
            let config = Bound::new(&provisioner.body, &schema())?.evaluate(self)?;
            if !config.is_wholly_known() {
                let detail = "It refers to an instance that has not been created. Name that instance by a literal key.";
                return Err(Diagnostic::error("Provisioner has an unknown argument", detail)
                    .at(provisioner.header)
                    .into());
            }
            let (observer, kind) = (self.run.observer, &*provisioner.kind);
            observer(Event::ProvisionerStarted { address, kind });
            let outcome = local_exec(&config, &|line| {
                observer(Event::ProvisionerOutput { address, kind, line })
            });
            observer(Event::ProvisionerEnded { address, kind, failed: outcome.is_err() });
            let Err(detail) = outcome else { continue };
            let error = Diagnostic::error("local-exec provisioner error", detail)
                .at(provisioner.header)
                .with_address(address);
            if !provisioner.continue_on_failure {
                return Err(error.into());
            }
            self.run.report(as_warnings(error.into()));
        }
        Ok(())
    }
}

fn local_exec(config: &Value, print: &dyn Fn(&str)) -> Result<(), String> {
    let text = |name| config.get(name).and_then(Value::as_str).filter(|text| !text.is_empty());
    let script = text("command").ok_or("The command is empty.")?;
    let interpreter =
        config.get("interpreter").into_iter().flat_map(Value::children).filter_map(Value::as_str);
    let mut words: Vec<&str> = interpreter.collect();
    if words.is_empty() {
        words.extend(SHELL);
    }
    words.push(script);
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    let environment = config.get("environment").and_then(Value::entries).unwrap_or_default();
    command.envs(environment.iter().filter_map(|(name, value)| Some((&**name, value.as_str()?))));
    if let Some(dir) = text("working_dir") {
        command.current_dir(dir);
    }

    let secret = !config.deep_marks().is_empty();
    if secret {
        print("(output suppressed due to sensitive or ephemeral value in config)");
    } else if config.get("quiet").and_then(Value::as_bool) == Some(true) {
        print("local-exec: Executing: Suppressed by quiet=true");
    } else {
        print(&format!(
            "Executing: [{}]",
            words.iter().map(|word| terrane_value::quote(word)).collect::<Vec<_>>().join(" ")
        ));
    }
    let mut last_lines = VecDeque::new();
    let ended = execute(command, |line| {
        if !secret {
            print(line);
            last_lines.push_back(line.to_owned());
            last_lines.drain(..last_lines.len().saturating_sub(LINES_IN_ERROR));
        }
    });
    let cause = match ended {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => {
            status.code().map_or(status.to_string(), |code| format!("exit status {code}"))
        }
        Err(error) => error.to_string(),
    };
    Err(match secret {
        true => format!(
            "The command failed ({cause}). It holds a secret, so neither it nor its output is shown."
        ),
        false => format!(
            "Error running command '{script}': {cause}. Output: {}",
            Vec::from(last_lines).join("\n")
        ),
    })
}

fn execute(
    mut command: Command,
    mut on_line: impl FnMut(&str),
) -> io::Result<std::process::ExitStatus> {
    let (reader, writer) = io::pipe()?;
    let mut child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // The command holds the pipe's writing end, and the output ends only once that is closed.
    drop(command);
    for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
        on_line(String::from_utf8_lossy(&line).trim_end_matches('\r'));
    }
    child.wait()
}
