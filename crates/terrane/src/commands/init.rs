//! `terrane init` and `terrane get`.

use std::sync::Arc;
use std::time::SystemTime;

use terrane_config::Config;
use terrane_hcl::Diagnostic;
use terrane_install::Settings;
use terrane_install::providers::{
    Event, Installer, LOCK_FILE, Locks, Origin, Platform, Requirements,
};
use terrane_state::State;

use super::Command;
use super::test::TEST_DIRECTORY_FLAG;
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::flags::{Flag, invalid, option, switch};
use crate::ui::Output;
use crate::{backend, installed, modules};

const FLAGS: &[Flag] = &[
    switch("backend", "With -backend=false, leave the backend as it is."),
    switch("cloud", "Another name for -backend."),
    option("from-module", "SOURCE", "First copy this module into the folder, which must be empty."),
    switch("get", "With -get=false, install no modules."),
    switch("ignore-remote-version", "No effect: it concerns the remote backend."),
    switch("input", "With -input=false, fail instead of asking."),
    switch("json", "Report as a stream of JSON messages."),
    backend::LOCK_FLAG,
    backend::LOCK_TIMEOUT_FLAG,
    option("lockfile", "MODE", "With -lockfile=readonly, fail instead of changing the lock file."),
    option("plugin-dir", "DIR", "Take providers from this folder and nowhere else. Repeatable."),
    switch("upgrade", "Choose the newest allowed versions, whatever is locked or installed."),
];

pub const INIT: Command = Command {
    name: "init",
    operands: "",
    summary: "Prepare the folder for the other commands.",
    flags: &[FLAGS, backend::INIT_FLAGS, &[TEST_DIRECTORY_FLAG], VARIABLE_FLAGS],
    output: Output::Report,
    run: init,
};

pub const GET: Command = Command {
    name: "get",
    operands: "",
    summary: "Install the modules that the configuration calls.",
    flags: &[
        &[switch("update", "Fetch installed modules again."), TEST_DIRECTORY_FLAG],
        VARIABLE_FLAGS,
    ],
    output: Output::Report,
    run: |app| {
        app.args.at_most(0)?;
        modules::install(app, &app.cli_settings()?, app.args.is_on("update"), || ()).map(|_| 0)
    },
};

fn init(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let (upgrade, read_only) = (app.args.is_on("upgrade"), lock_file_is_read_only(app)?);
    let mut settings = app.cli_settings()?;
    if let Some(source) = app.args.value("from-module").filter(|source| !source.is_empty()) {
        announce(app, "copying_configuration_message", "Copying the configuration...");
        terrane_install::modules::Installer::new(&app.working_dir(), &settings, false, &|_| ())?
            .copy_into_root(source)?;
    }
    let code = match app.args.is_off("get") {
        true => modules::load_installed(app)?,
        false => modules::install(app, &settings, upgrade, || match upgrade {
            true => announce(app, "upgrading_modules_message", "Upgrading modules..."),
            false => announce(app, "initializing_modules_message", "Initializing modules..."),
        })?,
    };
    if code.is_empty() {
        announce(app, "output_init_empty_message", "Terrane initialized in an empty directory!");
        return Ok(0);
    }
    let state = prepare_backend(app, &code.config)?;
    let mut required = installed::to_install(&code.config, &state);
    code.add_providers_of_tests(&mut required);
    required.retain(|source, _| app.needs_plugin(source, &code.config, &state));
    announce(
        app,
        "initializing_provider_plugin_from_config_message",
        "Initializing provider plugins...",
    );
    install_providers(app, &mut settings, &required, read_only)?;
    announce(app, "output_init_success_message", "\nTerrane has been successfully initialized!");
    Ok(0)
}

fn lock_file_is_read_only(app: &App) -> std::result::Result<bool, Diagnostic> {
    match app.args.value("lockfile") {
        None | Some("") => Ok(false),
        Some("readonly") if app.args.is_on("upgrade") => {
            Err(invalid("The flag -upgrade conflicts with -lockfile=readonly."))
        }
        Some("readonly") => Ok(true),
        Some(mode) => {
            Err(invalid(format!("The only mode of -lockfile is readonly, not {mode:?}.")))
        }
    }
}

/// Gives the state, which may need providers that the configuration no longer names.
fn prepare_backend(app: &App, config: &Config) -> Result<Arc<State>> {
    let read = || app.read_state(config).map(|store| store.state());
    if app.is_rehearsal() {
        return read();
    }
    if app.args.is_off("backend") || app.args.is_off("cloud") {
        // A backend that was never initialised has no state to ask.
        return Ok(read().unwrap_or_default());
    }
    announce(app, "initializing_backend_message", "Initializing the backend...");
    app.init_backend(config)?;
    read()
}

fn install_providers(
    app: &App,
    settings: &mut Settings,
    required: &Requirements,
    read_only: bool,
) -> Result {
    let plugin_dirs: Vec<String> = app.args.all("plugin-dir").map(String::from).collect();
    if !plugin_dirs.is_empty() {
        settings.install_only_from(plugin_dirs.iter().map(|dir| Origin::Folder(dir.into())));
    }
    let (working, report) = (app.working_dir(), |event: Event| app.ui.say(&describe(event)));
    let before = Locks::read(&working.root)?;
    let mut installer = Installer::new(&working, settings, before.clone(), &report);
    if !plugin_dirs.is_empty() {
        installer.record_plugin_dirs(&plugin_dirs)?;
    }
    let outcome = installer.install(required, app.args.is_on("upgrade"));
    let Installer { mut locks, warnings, incomplete, .. } = installer;
    app.ui.settle(warnings)?;
    outcome?;
    // A rehearsal knows neither the real state nor what Google's plugins need.
    locks.0.retain(|source, _| {
        app.is_rehearsal() || !app.runs_plugin(source) || required.contains_key(source)
    });
    if locks == before {
        return Ok(());
    }
    if read_only {
        let cure = "To record this, run \"terrane init\" without -lockfile=readonly.";
        return app.ui.settle(match locks.0.keys().eq(before.0.keys()) {
            true => Diagnostic::warning(
                "Provider lock file not updated",
                format!("There are new checksums. {cure}"),
            ),
            false => Diagnostic::error(
                "Provider dependency changes detected",
                format!("The lock file lists other providers than are needed. {cure}"),
            ),
        });
    }
    locks.write(&working.root)?;
    let (code, verb) = if before.0.is_empty() {
        ("lock_info", "created")
    } else {
        ("dependencies_lock_changes_info", "changed")
    };
    announce(
        app,
        code,
        &format!(
            "\nTerrane has {verb} {LOCK_FILE}. Commit it, so that everyone gets these versions."
        ),
    );
    if incomplete.is_empty() {
        return Ok(());
    }
    let list: String =
        incomplete.iter().map(|source| format!("\n  - {}", source.short())).collect();
    let detail = format!(
        "These providers came from a mirror or a cache, so the lock file has their checksums for {} alone:{list}\n\n\
         To add those of another platform, run:\n  terrane providers lock -platform=OS_ARCH",
        Platform::current()
    );
    app.ui.settle(Diagnostic::warning("Incomplete lock file information for providers", detail))
}

fn describe(event: Event) -> String {
    match event {
        Event::Locked(source) => format!(
            "- Reusing previous version of {} from the dependency lock file",
            source.short()
        ),
        Event::Finding(source, any) if any.is_empty() => {
            format!("- Finding latest version of {}...", source.short())
        }
        Event::Finding(source, constraints) => {
            format!("- Finding {} versions matching \"{constraints}\"...", source.short())
        }
        Event::AlreadyInstalled(build) => format!("- Using previously-installed {build}"),
        Event::FromCache(build) => format!("- Using {build} from the shared cache directory"),
        Event::Fetching(build) => format!("- Installing {build}..."),
        Event::Fetched(build, trust) => format!("- Installed {build} ({trust})"),
    }
}

/// `code` is how programs that read `-json` tell the steps apart.
fn announce(app: &App, code: &str, text: &str) {
    match app.ui.streams_json {
        true => {
            app.ui.print(&terrane_render::stream::init_output(code, text.trim(), SystemTime::now()))
        }
        false => app.ui.say(text),
    }
}
