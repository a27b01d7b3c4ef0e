//! The order of fields and the numbers of variants in a saved plan. Any change needs a new version.

use terrane_address::{
    Checkable, ConfigResource, Key, Mode, ModuleInstance, ModulePath, ObjectAddress,
    ProviderConfig, ProviderSource, Resource, ResourceInstance, Target,
};
use terrane_state::{
    Attributes, CheckResult, CheckStatus, CheckedInstance, Identity, Object, Output, Revision,
    State,
};
use terrane_value::{Path, PathStep};

use super::SavedPlan;
use super::wire::{Decoder, Encoder, Wire, wire};
use crate::{Action, Change, Goal, OutputChange, Plan, Reason};

macro_rules! structs {
    ($($ty:ident { $($field:ident),* $(,)? })*) => {
        wire!($(impl for $ty {
            |item, out| { $(item.$field.put(out);)* },
            |input| Some(Self { $($field: input.get()?),* }),
        })*);
    };
}

macro_rules! enums {
    ($($ty:ident { $($tag:literal $variant:ident $(($content:ident))?),* $(,)? })*) => {
        wire!($(impl for $ty {
            |item, out| match item {
                $(Self::$variant $(($content))? => { out.number($tag); $($content.put(out);)? })*
            },
            |input| match input.number()? {
                $($tag => { $(let $content = input.get()?;)? Some(Self::$variant $(($content))?) })*
                _ => None,
            },
        })*);
    };
}

structs! {
    SavedPlan { rehearsal, workspace, revision, files, plan }
    Plan {
        goal, timestamp, variables, ephemeral_variables, targets, changes, drift,
        relevant_attributes, outputs, checks, prior_state, errored,
    }
    Change {
        address, moved_from, provider, action, reason, before, after, replace_paths, private,
        import_id, identity,
    }
    OutputChange { name, action, before, after, sensitive }

    Revision { lineage, serial }
    State { objects, outputs, checks }
    Object {
        provider, schema_version, attributes, sensitive_paths, identity, private, dependencies,
        create_before_destroy, tainted,
    }
    Identity { schema_version, json }
    Output { value, sensitive }
    CheckResult { kind, address, status, instances }
    CheckedInstance { address, status, failures }

    Resource { mode, type_name, name }
    ConfigResource { module, resource }
    ResourceInstance { module, resource, key }
    ObjectAddress { instance, deposed }
    Target { module, resource }
    ProviderSource { host, namespace, name }
    ProviderConfig { module, source, alias }
}

enums! {
    Goal { 0 Converge, 1 Destroy, 2 RefreshOnly }
    Action {
        0 NoOp, 1 Create, 2 Read, 3 Update, 4 DeleteThenCreate, 5 CreateThenDelete, 6 Delete,
        7 Forget,
    }
    Reason {
        0 ReplaceBecauseTainted, 1 ReplaceBecauseCannotUpdate, 2 ReplaceByRequest,
        3 ReplaceByTriggers, 4 DeleteBecauseNoResourceConfig, 5 DeleteBecauseNoModule,
        6 DeleteBecauseWrongRepetition, 7 DeleteBecauseCountIndex, 8 DeleteBecauseEachKey,
        9 DeleteBecauseNoMoveTarget, 10 ReadBecauseConfigUnknown, 11 ReadBecauseDependencyPending,
        12 ReadBecauseCheckNested,
    }
    Attributes { 0 Json(text), 1 Flat(map) }
    CheckStatus { 0 Pass, 1 Unknown, 2 Fail, 3 Error }
    Checkable { 0 Check, 1 Output, 2 Resource, 3 Variable }
    Mode { 0 Data, 1 Ephemeral, 2 Managed }
    Key { 0 None, 1 Int(index), 2 String(key) }
    PathStep { 0 Attr(name), 1 Index(key) }
}

wire! {
    impl for ModulePath { |path, out| out.list(path.names()), |input| Vec::get(input).map(Self::from_iter) }
    impl for ModuleInstance { |module, out| out.list(module.steps()), |input| Vec::get(input).map(Self::from_iter) }
    impl for Path { |path, out| out.list(path.steps()), |input| Vec::get(input).map(Self::from_iter) }
}
