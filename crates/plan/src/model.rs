//! What planning decided.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{Mode, Name, ObjectAddress, ProviderConfig, ResourceInstance, Target};
use terrane_state::{CheckResult, Identity, State};
use terrane_value::{Path, Value};

#[derive(Clone, Default, PartialEq)]
pub struct Plan {
    pub goal: Goal,
    /// RFC 3339.
    pub timestamp: String,
    /// The root variables as given, or their defaults. Ephemeral ones are never kept.
    pub variables: BTreeMap<Name, Value>,
    /// Ephemeral variables that were set, and so must be set again for the apply.
    pub ephemeral_variables: Vec<Name>,
    pub targets: Vec<Target>,
    /// In address order, with a no-op for every managed object that stays as it is.
    pub changes: Vec<Change>,
    /// What the refresh found changed, gone or moved, in address order.
    pub drift: Vec<Change>,
    /// The attributes that fed a change; only drift in these is worth showing.
    pub relevant_attributes: Vec<(ResourceInstance, Path)>,
    /// The root module's outputs, in name order.
    pub outputs: Vec<OutputChange>,
    pub checks: Vec<CheckResult>,
    /// The state after moves, imports, refresh and data reads: what the changes apply to.
    pub prior_state: State,
    /// Planning failed part of the way. Such a plan can be shown but not applied.
    pub errored: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Converge,
    Destroy,
    RefreshOnly,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub address: ObjectAddress,
    pub moved_from: Option<ResourceInstance>,
    pub provider: ProviderConfig,
    pub action: Action,
    pub reason: Option<Reason>,
    /// Both values are marked wherever the configuration or the schema makes them sensitive.
    pub before: Value,
    pub after: Value,
    pub replace_paths: Vec<Path>,
    pub private: Arc<[u8]>,
    /// The id under which the object is being imported. Empty for an import by identity.
    pub import_id: Option<String>,
    /// The identity that the provider plans for the object.
    pub identity: Option<Identity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    NoOp,
    Create,
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    Forget,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    ReplaceBecauseTainted,
    ReplaceBecauseCannotUpdate,
    ReplaceByRequest,
    ReplaceByTriggers,
    DeleteBecauseNoResourceConfig,
    DeleteBecauseNoModule,
    DeleteBecauseWrongRepetition,
    DeleteBecauseCountIndex,
    DeleteBecauseEachKey,
    DeleteBecauseNoMoveTarget,
    ReadBecauseConfigUnknown,
    ReadBecauseDependencyPending,
    ReadBecauseCheckNested,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OutputChange {
    pub name: Name,
    /// `NoOp`, `Create`, `Update` or `Delete`.
    pub action: Action,
    /// Neither value carries marks.
    pub before: Value,
    pub after: Value,
    /// Whether the output is sensitive now, or was before.
    pub sensitive: bool,
}

impl Action {
    pub fn is_replace(self) -> bool {
        matches!(self, Self::DeleteThenCreate | Self::CreateThenDelete)
    }
}

impl Change {
    pub fn instance(&self) -> &ResourceInstance {
        &self.address.instance
    }

    /// Whether a user would call this a change. A data source that is merely dropped is none.
    pub fn is_visible(&self) -> bool {
        let dropped_data =
            self.instance().resource.mode == Mode::Data && self.action == Action::Delete;
        let acts = self.action != Action::NoOp && !dropped_data;
        acts || self.moved_from.is_some() || self.import_id.is_some()
    }
}

impl Plan {
    /// Whether there is anything to apply; `-detailed-exitcode` then gives 2.
    pub fn has_changes(&self) -> bool {
        let mut outputs = self.outputs.iter().filter(|output| output.action != Action::NoOp);
        if self.goal == Goal::RefreshOnly {
            let drifted = self.drift.iter().any(|drift| drift.action != Action::NoOp);
            return drifted || outputs.any(|output| output.after.is_wholly_known());
        }
        self.changes.iter().any(Change::is_visible) || outputs.next().is_some()
    }
}
