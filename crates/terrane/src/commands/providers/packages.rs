//! `terrane providers lock` and `terrane providers mirror`. Both go to each provider's own registry,
//! whatever the CLI configuration says about mirrors.

use std::path::Path;

use terrane_address::ProviderSource;
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_install::providers::{
    Event, Installer, LOCK_FILE, Locks, Origin, Platform, Requirements,
};

use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::commands::Command;
use crate::commands::test::TEST_DIRECTORY_FLAG;
use crate::flags::{Flag, invalid, option, switch};
use crate::modules;
use crate::ui::Output;

const PLATFORM_FLAG: Flag = option(
    "platform",
    "OS_ARCH",
    "A platform such as linux_amd64, instead of this one. Repeatable.",
);

pub const LOCK: Command = Command {
    name: "providers lock",
    operands: "[PROVIDER...]",
    summary: "Add checksums for more platforms to the lock file.",
    flags: &[
        &[
            PLATFORM_FLAG,
            option("fs-mirror", "DIR", "Ask this filesystem mirror instead of the registry."),
            option("net-mirror", "URL", "Ask this network mirror instead of the registry."),
            switch("enable-plugin-cache", "Use the plugin cache where it has the package."),
            TEST_DIRECTORY_FLAG,
        ],
        VARIABLE_FLAGS,
    ],
    output: Output::Report,
    run: lock,
};

pub const MIRROR: Command = Command {
    name: "providers mirror",
    operands: "DIR",
    summary: "Save the providers in a folder that can serve as a mirror.",
    flags: &[
        &[
            PLATFORM_FLAG,
            switch("lock-file", "With -lock-file=false, take the newest allowed versions."),
        ],
        VARIABLE_FLAGS,
    ],
    output: Output::Report,
    run: mirror,
};

fn lock(app: &mut App) -> Result<u8> {
    let origin = match (app.args.value("fs-mirror"), app.args.value("net-mirror")) {
        (None, None) => Origin::Registry,
        (Some(dir), None) => Origin::Folder(dir.into()),
        (None, Some(url)) => Origin::network_mirror(url).map_err(invalid)?,
        (Some(_), Some(_)) => {
            return Err(invalid("Give -fs-mirror or -net-mirror, not both.").into());
        }
    };
    let (platforms, required) = (platforms(app)?, required(app)?);
    let named = |text: &String| {
        let source: ProviderSource = text.parse()?;
        let constraints =
            required.get(&source).ok_or(format!("The configuration does not need {source}."))?;
        Ok((source, constraints.clone()))
    };
    let chosen: std::result::Result<Requirements, String> =
        app.args.operands.iter().map(named).collect();
    let chosen = chosen.map_err(|detail| Diagnostic::error("Invalid provider argument", detail))?;
    let (before, use_cache) = (Locks::read(Path::new("."))?, app.args.is_on("enable-plugin-cache"));
    let locks = with_installer(app, origin, before.clone(), |installer| {
        let each = if chosen.is_empty() { &required } else { &chosen }.iter();
        each.filter_map(|(source, constraints)| {
            installer.lock(source, constraints, &platforms, use_cache).err()
        })
        .collect()
    })?;
    // Unlike `init`, this also brings the recorded constraints up to date.
    if locks.to_string() == before.to_string() {
        app.ui.say("\nSuccess! The lock file needs no change.");
    } else {
        locks.write(Path::new("."))?;
        app.ui
            .say(&format!("\nSuccess! Terrane has updated {LOCK_FILE}. Review it and commit it."));
    }
    Ok(0)
}

fn mirror(app: &mut App) -> Result<u8> {
    let [dir] = app.args.at_most(1)? else {
        return Err(
            Diagnostic::error("No output directory specified", "Name the folder to fill.").into()
        );
    };
    let (platforms, required) = (platforms(app)?, required(app)?);
    let locks =
        if app.args.is_off("lock-file") { Locks::default() } else { Locks::read(Path::new("."))? };
    with_installer(app, Origin::Registry, locks, |installer| {
        let each = required.iter();
        each.filter_map(|(source, constraints)| {
            installer.mirror(source, constraints, &platforms, Path::new(dir)).err()
        })
        .collect()
    })?;
    Ok(0)
}

fn platforms(app: &App) -> Result<Vec<Platform>> {
    let given: std::result::Result<Vec<Platform>, String> =
        app.args.all("platform").map(str::parse).collect();
    let given = given.map_err(|detail| Diagnostic::error("Invalid target platform", detail))?;
    Ok(if given.is_empty() { vec![Platform::current()] } else { given })
}

fn required(app: &App) -> Result<Requirements> {
    let code = modules::load_installed(app)?;
    let mut required = code.config.providers();
    code.add_providers_of_tests(&mut required);
    required.retain(|source, _| !source.is_builtin());
    Ok(required)
}

/// Gives the locks as `work` leaves them, unless it finds errors.
fn with_installer(
    app: &App,
    origin: Origin,
    locks: Locks,
    work: impl FnOnce(&mut Installer) -> Diagnostics,
) -> Result<Locks> {
    let (working, mut settings) = (app.working_dir(), app.cli_settings()?);
    settings.install_only_from([origin]);
    let report = |event: Event| match event {
        Event::Fetching(build) => {
            app.ui.say(&format!("- Fetching {build} for {}...", build.platform))
        }
        Event::Fetched(build, trust) => {
            app.ui.say(&format!("- Retrieved {build} for {} ({trust})", build.platform))
        }
        Event::FromCache(build) => {
            app.ui.say(&format!("- Found {build} for {} in the plugin cache", build.platform))
        }
        Event::Locked(_) | Event::Finding(..) | Event::AlreadyInstalled(_) => {}
    };
    let mut installer = Installer::new(&working, &settings, locks, &report);
    let errors = work(&mut installer);
    app.ui.settle(installer.warnings)?;
    app.ui.settle(errors)?;
    Ok(installer.locks)
}
