//! The table of commands, and the way from a command line to one of them.

mod apply;
mod check;
mod cloud;
mod completion;
mod console;
mod fmt;
mod force_unlock;
mod graph;
mod help;
mod import;
mod init;
mod output;
mod plan;
mod providers;
mod refresh;
mod show;
mod state;
mod taint;
pub mod test;
mod validate;
mod version;
mod workspace;

use std::time::SystemTime;

use terrane_hcl::{Diagnostic, did_you_mean};

pub use self::test::load_suite;
use crate::app::{App, Result, file_error, variable};
use crate::flags::{Args, Flag, invalid, option, parse_bool, switch};
use crate::log;
use crate::rehearsal::Rehearsal;

use crate::ui::{Output, Ui};

pub struct Command {
    /// One word, or two for a subcommand.
    name: &'static str,
    operands: &'static str,
    summary: &'static str,
    flags: &'static [&'static [Flag]],
    output: Output,
    /// Gives the exit code.
    run: fn(&mut App) -> Result<u8>,
}

const COMMANDS: &[&Command] = &[
    &init::INIT,
    &init::GET,
    &providers::PROVIDERS,
    &providers::LOCK,
    &providers::MIRROR,
    &providers::SCHEMA,
    &validate::VALIDATE,
    &plan::PLAN,
    &apply::APPLY,
    &apply::DESTROY,
    &check::CHECK,
    &check::CAN,
    &show::SHOW,
    &output::OUTPUT,
    &console::CONSOLE,
    &graph::GRAPH,
    &import::IMPORT,
    &refresh::REFRESH,
    &taint::TAINT,
    &taint::UNTAINT,
    &state::LIST,
    &state::SHOW,
    &state::MV,
    &state::RM,
    &state::PULL,
    &state::PUSH,
    &state::REPLACE_PROVIDER,
    &fmt::FMT,
    &test::TEST,
    &workspace::LIST,
    &workspace::SHOW,
    &workspace::NEW,
    &workspace::SELECT,
    &workspace::DELETE,
    &force_unlock::FORCE_UNLOCK,
    &cloud::EXEC,
    &cloud::SERVE,
    &cloud::ENV,
    &cloud::LIST,
    &cloud::RESET,
    &version::VERSION,
];

const COMMON_FLAGS: &[Flag] = &[
    switch(
        "local",
        "Rehearse on the embedded cloud, with a state of its own. Also TERRANE_LOCAL=1.",
    ),
    switch("no-color", "Print no colour."),
];

const PROVIDER_FLAGS: &[Flag] = &[
    switch(
        "builtin",
        "Use the built-in Google provider in a real run too. With -builtin=false, a rehearsal uses the official plugin.",
    ),
    option(
        "given",
        "PATH",
        "In a rehearsal: a folder or a state file that says what already exists. Repeatable.",
    ),
    option("as", "MEMBER", "In a rehearsal: the caller, whom IAM and perimeters then bind."),
];

impl Command {
    /// The command that `words` start with, preferring a subcommand.
    fn named_by(words: &[String]) -> Option<&'static Self> {
        let named = COMMANDS.iter().copied().filter(|command| {
            command.name.split(' ').eq(words.iter().take(command.length()).map(String::as_str))
        });
        named.max_by_key(|command| command.length())
    }

    fn length(&self) -> usize {
        self.name.split(' ').count()
    }

    fn all_flags(&self) -> Vec<&'static Flag> {
        // The `cloud` commands run no configuration.
        let providers = if self.name.starts_with("cloud ") { &[] } else { PROVIDER_FLAGS };
        self.flags.iter().copied().flatten().chain(COMMON_FLAGS).chain(providers).collect()
    }
}

/// Runs a command line, and gives the exit code.
pub fn run(words: Vec<String>) -> u8 {
    let no_color = Args::parse(
        &[&COMMON_FLAGS[1]],
        words.iter().filter(|word| *word == "-no-color").cloned().collect(),
    );
    dispatch(words).unwrap_or_else(|error| {
        Ui::new(&no_color.unwrap_or_default(), Output::Data).flush(error.into());
        1
    })
}

fn dispatch(mut words: Vec<String>) -> std::result::Result<u8, Diagnostic> {
    if let Some(line) = variable("COMP_LINE") {
        return Ok(print_alone(&completion::candidates(&line), 0));
    }
    log::start()?;
    let original_dir = terrane_eval::working_directory()
        .map_err(|error| file_error("find the current directory", ".", error))?;
    let is_any = |word: &String, names: &[&str]| {
        word.starts_with('-') && names.contains(&word.trim_start_matches('-'))
    };
    if let Some(dir) = words.first().and_then(|word| word.strip_prefix("-chdir=")) {
        std::env::set_current_dir(dir)
            .map_err(|error| file_error("change directory", dir, error))?;
        words.remove(0);
    }
    if let [only] = &words[..]
        && is_any(only, &["install-autocomplete", "uninstall-autocomplete"])
    {
        return completion::set_installed(is_any(only, &["install-autocomplete"])).map(|()| 0);
    }
    if let Some(first) = words.first_mut().filter(|word| is_any(word, &["v", "version"])) {
        *first = "version".into();
    }
    // What follows `--` may be the command line of another program.
    let own = words.iter().position(|word| word == "--").unwrap_or(words.len());
    let wants_help = words.extract_if(..own, |word| is_any(word, &["h", "help"])).count() > 0;
    let Some(command) = Command::named_by(&words) else {
        return no_command(&words, wants_help);
    };
    if wants_help {
        return Ok(print_alone(&help::of_command(command), 0));
    }
    let words = [words_from_environment(command)?, words.split_off(command.length())].concat();
    let args = Args::parse(&command.all_flags(), words)?;
    let mut app = App {
        ui: Ui::new(&args, command.output),
        rehearsal: rehearsal(command, &args)?,
        args,
        original_dir,
        stop: Default::default(),
        encryption: Default::default(),
    };
    if app.ui.streams_json {
        app.ui.print(&terrane_render::stream::version(SystemTime::now()));
    }
    log::info(format_args!("Terrane {} runs {:?}", env!("CARGO_PKG_VERSION"), command.name));
    let outcome = (command.run)(&mut app).and_then(|code| app.ui.delivered().map(|()| code));
    let code = *outcome.as_ref().unwrap_or(&1);
    app.ui.flush(outcome.err().unwrap_or_default());
    log::info(format_args!("exiting with {code}"));
    Ok(code)
}

/// They go before those of the command line, which therefore wins.
fn words_from_environment(command: &Command) -> std::result::Result<Vec<String>, Diagnostic> {
    // There they are meant for the client.
    if command.name.starts_with("cloud ") {
        return Ok(Vec::new());
    }
    let own = format!("TF_CLI_ARGS_{}", command.name.replace([' ', '-'], "_"));
    let words = |name: &str| {
        shlex::split(&variable(name).unwrap_or_default()).ok_or_else(|| {
            Diagnostic::error(
                format!("Invalid {name}"),
                "A quote or an escape in it is not closed.",
            )
        })
    };
    Ok([words(&own)?, words("TF_CLI_ARGS")?].concat())
}

/// For output that no command makes.
fn print_alone(text: &str, code: u8) -> u8 {
    let ui = Ui::new(&Args::default(), Output::Data);
    ui.print(text);
    ui.delivered().map_err(|errors| ui.flush(errors)).map_or(1, |()| code)
}

fn rehearsal(command: &Command, args: &Args) -> std::result::Result<Option<Rehearsal>, Diagnostic> {
    if command.name.starts_with("cloud ") {
        return Ok(None);
    }
    let caller = args.value("as").map(String::from);
    if caller.as_ref().is_some_and(|member| {
        member.split_once(':').is_none_or(|(kind, id)| kind.is_empty() || id.is_empty())
    }) {
        return Err(invalid(
            "-as takes an IAM member, such as user:EMAIL or serviceAccount:EMAIL.",
        ));
    }
    let always = [check::CHECK.name, check::CAN.name].contains(&command.name);
    if !always && !is_rehearsal(args)? {
        // Ignoring either would run on the real cloud what was meant for a rehearsal.
        return match ["given", "as"].into_iter().find(|flag| args.value(flag).is_some()) {
            Some(flag) => Err(invalid(format!("-{flag} goes only with -local."))),
            None => Ok(None),
        };
    }
    let rehearsal = if always || command.name == test::TEST.name {
        Rehearsal::on(None)
    } else {
        Rehearsal::lasting()?
    };
    Ok(Some(Rehearsal { caller, ..rehearsal }))
}

/// A misspelt `TERRANE_LOCAL` must not quietly mean the real cloud.
fn is_rehearsal(args: &Args) -> std::result::Result<bool, Diagnostic> {
    match (args.value("local"), variable("TERRANE_LOCAL")) {
        (None, Some(text)) => parse_bool(&text).ok_or_else(|| {
            Diagnostic::error("Invalid TERRANE_LOCAL", format!("Set it to 1 or 0, not {text:?}."))
        }),
        _ => Ok(args.is_on("local")),
    }
}

fn no_command(words: &[String], wants_help: bool) -> std::result::Result<u8, Diagnostic> {
    let group = words.first().map_or(String::new(), |word| format!("{word} "));
    let members: Vec<&Command> =
        COMMANDS.iter().copied().filter(|command| command.name.starts_with(&group)).collect();
    if words.len() <= 1 && !members.is_empty() {
        let code = if wants_help {
            0
        } else if words.is_empty() {
            127
        } else {
            1
        };
        return Ok(print_alone(&help::of_commands(&members), code));
    }
    let given = words[..if members.is_empty() { 1 } else { 2 }].join(" ");
    let hint = did_you_mean(&given, COMMANDS.iter().map(|command| command.name));
    Err(Diagnostic::error(
        "Unknown command",
        format!("Terrane has no command {given:?}.{hint} \"terrane -help\" lists them."),
    ))
}
