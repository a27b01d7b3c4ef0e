//! `terrane workspace ...`.

use terrane_address::Mode;
use terrane_hcl::{Diagnostic, did_you_mean};

use super::Command;
use crate::app::{App, DEFAULT_WORKSPACE, Result, VARIABLE_FLAGS, check_workspace_name, variable};
use crate::backend::{LOCK_FLAG, LOCK_TIMEOUT_FLAG, Workspaces};
use crate::flags::{invalid, option, switch};
use crate::ui::Output;

pub const SHOW: Command = Command {
    name: "workspace show",
    operands: "",
    summary: "Show the name of the selected workspace.",
    flags: &[],
    output: Output::Data,
    run: |app| {
        app.args.at_most(0)?;
        app.ui.say(&app.workspace()?);
        Ok(0)
    },
};

pub const LIST: Command =
    Command { name: "workspace list", summary: "List the workspaces.", run: list, ..SHOW };

pub const NEW: Command = Command {
    name: "workspace new",
    operands: "NAME",
    summary: "Create a workspace and select it.",
    flags: &[
        &[
            option("state", "FILE", "Start from a copy of this state."),
            LOCK_FLAG,
            LOCK_TIMEOUT_FLAG,
        ],
        VARIABLE_FLAGS,
    ],
    output: Output::Report,
    run: new,
};

pub const SELECT: Command = Command {
    name: "workspace select",
    summary: "Select a workspace.",
    flags: &[&[switch("or-create", "Create the workspace if it does not exist.")], VARIABLE_FLAGS],
    run: select,
    ..NEW
};

pub const DELETE: Command = Command {
    name: "workspace delete",
    summary: "Delete a workspace and its state.",
    flags: &[
        &[
            switch("force", "Delete it even if it holds resources, which are then forgotten."),
            LOCK_FLAG,
            LOCK_TIMEOUT_FLAG,
        ],
        VARIABLE_FLAGS,
    ],
    run: delete,
    ..NEW
};

fn list(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let selected = app.workspace()?;
    let line = |name: &String| format!("{} {name}\n", if *name == selected { '*' } else { ' ' });
    app.ui.say(&app.workspaces()?.list()?.iter().map(line).collect::<String>());
    if variable("TF_WORKSPACE").is_some() {
        app.ui.say("The active workspace is being overridden using the TF_WORKSPACE variable.");
    }
    Ok(0)
}

fn new(app: &mut App) -> Result<u8> {
    let name = operand(app)?;
    if let Some(fixed) = variable("TF_WORKSPACE").filter(|fixed| fixed != name) {
        return Err(overridden(&fixed).into());
    }
    let all = app.workspaces()?;
    if all.list()?.iter().any(|other| other == name) {
        return Err(Diagnostic::error(format!("Workspace {name:?} already exists"), "").into());
    }
    create(app, &all, name)
}

fn create(app: &App, all: &Workspaces, name: &str) -> Result<u8> {
    if let Some(path) = app.args.value("state") {
        let (state, _) = app.read_named_state(path)?;
        let store = app.open_workspace(all, name, app.access("workspace-new")?)?;
        store.replace(state)?;
        store.close()?;
    }
    app.create_workspace(all, name)?;
    app.select_workspace(name)?;
    app.ui.say(&format!("Created and switched to workspace {name:?}!"));
    Ok(0)
}

fn select(app: &mut App) -> Result<u8> {
    let name = operand(app)?;
    if let Some(fixed) = variable("TF_WORKSPACE") {
        return Err(overridden(&fixed).into());
    }
    let all = app.workspaces()?;
    match require(&all.list()?, name) {
        Err(_) if app.args.is_on("or-create") => return create(app, &all, name),
        found => found?,
    }
    app.select_workspace(name)?;
    app.ui.say(&format!("Switched to workspace {name:?}."));
    Ok(0)
}

fn delete(app: &mut App) -> Result<u8> {
    let (name, all) = (operand(app)?, app.workspaces()?);
    let refuse =
        |why: &str| Err(Diagnostic::error(format!("Cannot delete workspace {name:?}"), why).into());
    require(&all.list()?, name)?;
    if name == DEFAULT_WORKSPACE {
        return refuse("The default workspace always exists.");
    }
    if name == app.workspace()? {
        return refuse("It is your active workspace. Select another one first.");
    }
    let store = app.open_workspace(&all, name, app.access("workspace-delete")?)?;
    let state = store.state();
    let managed = state.objects.keys().filter(|key| key.instance.resource.mode == Mode::Managed);
    let managed: String = managed.map(|address| format!("\n  - {address}")).collect();
    if !managed.is_empty() && !app.args.is_on("force") {
        return refuse(&format!(
            "It is not empty. Destroy these objects first, or forget them with -force:{managed}"
        ));
    }
    all.delete(name)?;
    store.close()?;
    app.ui.say(&format!("Deleted workspace {name:?}!"));
    if !managed.is_empty() {
        let detail = format!("These objects may still exist, and nothing manages them:{managed}");
        app.ui.settle(Diagnostic::warning("The workspace was not empty", detail))?;
    }
    Ok(0)
}

fn operand(app: &App) -> Result<&str> {
    let name = app.args.at_most(1)?.first();
    let name = name.ok_or_else(|| invalid("This command takes the name of a workspace."))?;
    check_workspace_name(name)?;
    Ok(name)
}

fn require(names: &[String], name: &str) -> Result {
    if names.iter().any(|other| other == name) {
        return Ok(());
    }
    let detail =
        format!("\"terrane workspace list\" shows those that do.{}", did_you_mean(name, names));
    Err(Diagnostic::error(format!("Workspace {name:?} doesn't exist"), detail).into())
}

fn overridden(name: &str) -> Diagnostic {
    let detail = format!("TF_WORKSPACE selects {name:?}. Unset it or change it instead.");
    Diagnostic::error("The workspace is overridden", detail)
}
