//! What a provider is asked, and what becomes of its answers.

use serde_json::json;

use super::Folder;

macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {
        mod terrane {
            $(#[test] fn $name() { super::$name(crate::sandbox::TERRANE) })*
        }

        #[cfg(feature = "parity")]
        mod terraform {
            $(#[test] fn $name() { super::$name("terraform") })*
        }
    };
}

scenarios! {
    private_data_and_identity_last_for_life,
    write_only_values_are_sent_and_never_kept,
    a_write_only_value_in_an_answer_is_refused,
    ephemeral_resources_close_after_their_last_user,
    ephemeral_resources_are_renewed,
    a_provider_is_configured_from_unknown_values,
    old_objects_and_identities_are_upgraded,
    objects_are_imported_by_identity,
    objects_move_across_providers,
    a_provider_may_refuse_a_deletion,
    functions_are_called,
}

fn thing(arguments: &str) -> String {
    format!("resource \"fake_thing\" \"a\" {{\nname = \"a\"\n{arguments}\n}}\n")
}

fn private_data_and_identity_last_for_life(binary: &str) {
    let meta = "terraform {\nprovider_meta \"fake\" { module_name = \"m\" }\n}\n";
    let folder = Folder::with_binary(binary, &(thing("rules = [{ port = 1 }]") + meta));
    folder.apply();
    assert_eq!(folder.calls("write"), ["write a private=planned password=- token=- module=m"]);
    let object = folder.object();
    assert_eq!(object["attributes"]["rules"], json!([{ "key": null, "port": 1 }]));
    assert_eq!(
        (&object["identity"], &object["identity_schema_version"]),
        (&json!({ "name": "a" }), &json!(1))
    );

    folder.sandbox.write("main.tf", thing("note = \"n\""));
    let change = &folder.plan()[0]["change"];
    assert_eq!(folder.calls("read"), ["read a private=applied identity=a"]);
    assert_eq!(change["actions"], json!(["update"]));
    assert_eq!([&change["before_identity"], &change["after_identity"]], [&object["identity"]; 2]);

    folder.succeeds("destroy -auto-approve");
    assert_eq!(folder.calls("delete"), ["delete a private=doomed identity=-"]);
}

fn write_only_values_are_sent_and_never_kept(binary: &str) {
    let variable = "variable \"pw\" {\nephemeral = true\ndefault = \"-\"\n}\n";
    let arguments = "password = var.pw\nquirk = \"rekey\"\nrules = [{ port = 1, key = var.pw }]";
    let folder = Folder::with_binary(binary, &(thing(arguments) + variable));
    folder.sandbox.write("terraform.tfvars", "pw = \"hunter2\"");
    let after = &folder.plan()[0]["change"]["after"];
    assert_eq!([&after["password"], &after["rules"][0]["key"]], [&json!(null); 2]);
    let applied = folder.succeeds("apply p");
    assert_eq!(
        folder.calls("write"),
        ["write a private=planned password=hunter2 token=- module=-"]
    );
    for text in [applied.stdout, folder.state().to_string(), folder.sandbox.read("p").unwrap()] {
        assert!(!text.contains("hunter2"), "{text}");
    }

    for (password, actions) in [("other", json!(["no-op"])), ("new", json!(["delete", "create"]))] {
        folder.sandbox.write("terraform.tfvars", format!("pw = {password:?}"));
        assert_eq!(folder.plan()[0]["change"]["actions"], actions);
    }
    folder.sandbox.write("main.tf", thing("note = var.pw") + variable);
    folder.fails("plan", "Invalid use of ephemeral value");
}

fn a_write_only_value_in_an_answer_is_refused(binary: &str) {
    for quirk in ["leak", "leak-late"] {
        let config = thing(&format!("password = upper(\"hunter2\")\nquirk = {quirk:?}"));
        let folder = Folder::with_binary(binary, &config);
        folder.fails("apply -auto-approve", "write-only");
        assert!(!folder.sandbox.read("terraform.tfstate").unwrap_or_default().contains("HUNTER2"));
    }
}

fn ephemeral_resources_close_after_their_last_user(binary: &str) {
    let config = r#"
        provider "fake" {
          alias = "issuer"
        }
        resource "terraform_data" "seed" { input = "late" }
        ephemeral "fake_token" "first" {
          provider = fake.issuer
          name     = "first"
        }
        ephemeral "fake_token" "late" {
          count = 1
          name  = terraform_data.seed.output
        }
        provider "fake" { token = ephemeral.fake_token.first.value }
    "#;
    let folder = Folder::with_binary(
        binary,
        &(thing("password = ephemeral.fake_token.late[0].value") + config),
    );
    folder.plan();
    assert_eq!(folder.calls("open close"), ["open first", "close first"]);
    let applied = folder.succeeds("apply -no-color p");
    let write = "write a private=planned password=secret-late token=secret-first module=-";
    // Terraform closes them in either order once their users are done.
    let with_closes_ordered = |mut calls: Vec<String>| {
        let start =
            calls.iter().rposition(|call| !call.starts_with("close")).map_or(0, |last| last + 1);
        if binary != crate::sandbox::TERRANE {
            calls[start..].sort_by_key(|call| call == "close first");
        }
        calls
    };
    assert_eq!(
        with_closes_ordered(folder.calls("open write close")),
        ["open first", "open late", write, "close late", "close first"]
    );
    assert!(applied.stdout.contains("ephemeral.fake_token.late[0]: Opening...\n"), "{applied:?}");
    assert!(!folder.state().to_string().contains("secret-"));

    folder.sandbox.write("main.tf", config);
    folder.plan();
    folder.succeeds("apply p");
    let calls = with_closes_ordered(folder.calls("open delete close"));
    assert_eq!([&calls[0], &calls[calls.len() - 1]], ["open first", "close first"]);
}

fn ephemeral_resources_are_renewed(binary: &str) {
    let token = "ephemeral \"fake_token\" \"t\" {\nname = \"t\"\nquirk = \"expire\"\n}\n";
    let user = thing("password = ephemeral.fake_token.t.value\nquirk = \"await-renewal\"");
    let folder = Folder::with_binary(binary, &(user + token));
    folder.plan();
    folder.succeeds("apply p");
    assert_eq!(folder.calls("open renew close"), ["open t", "renew t", "close t"]);
}

fn a_provider_is_configured_from_unknown_values(binary: &str) {
    let config = "resource \"terraform_data\" \"t\" { input = \"t\" }\nprovider \"fake\" { token = terraform_data.t.output }\n";
    let folder = Folder::with_binary(binary, &(thing("") + config));
    folder.apply();
    let write = "write a private=planned password=- token=t module=-";
    assert_eq!(folder.calls("configure write"), ["configure ?", "configure t", write]);
    folder.sandbox.write("main.tf", thing("") + "provider \"fake\" { token = \"bad\" }");
    assert!(folder.fails("plan", "Bad token").stderr.contains("on main.tf line 5"));
}

fn old_objects_and_identities_are_upgraded(binary: &str) {
    let folder = Folder::with_binary(binary, &thing(""));
    folder.apply();
    let (mut state, current) = (folder.state(), folder.object());
    let old = json!({ "title": "a" });
    state["resources"][0]["instances"][0] = json!({ "schema_version": 0, "attributes": old, "identity_schema_version": 0, "identity": old });
    folder.sandbox.write("terraform.tfstate", state.to_string());
    folder.apply();
    assert_eq!(folder.calls("read write"), ["read a private= identity=a"]);
    for member in ["schema_version", "attributes", "identity_schema_version", "identity"] {
        assert_eq!(folder.object()[member], current[member], "{member}");
    }
}

fn objects_are_imported_by_identity(binary: &str) {
    let import = |identity| format!("import {{\nto = fake_thing.a\nidentity = {identity}\n}}\n");
    let folder = Folder::with_binary(binary, &(thing("") + &import("{ title = 1 }")));
    folder.fails("plan", "\"name\" is required");
    folder.sandbox.write("main.tf", thing("") + &import("{ name = \"a\" }"));
    let change = &folder.plan()[0]["change"];
    assert_eq!(folder.calls("read"), ["read a private=imported identity=a"]);
    assert_eq!(
        (&change["actions"], &change["importing"]),
        (&json!(["no-op"]), &json!({ "identity": { "name": "a" } }))
    );
    folder.succeeds("apply p");
    assert_eq!(folder.object()["attributes"]["id"], "id-a");
}

fn objects_move_across_providers(binary: &str) {
    let folder =
        Folder::with_binary(binary, "resource \"terraform_data\" \"old\" { input = \"a\" }");
    folder.apply();
    folder
        .sandbox
        .write("main.tf", thing("") + "moved {\nfrom = terraform_data.old\nto = fake_thing.a\n}");
    let change = &folder.plan()[0];
    assert_eq!(folder.calls("move"), ["move terraform.io/builtin/terraform terraform_data"]);
    assert_eq!(
        (&change["previous_address"], &change["change"]["actions"]),
        (&json!("terraform_data.old"), &json!(["no-op"]))
    );
    folder.succeeds("apply p");
    assert_eq!(folder.state()["resources"][0]["provider"], "provider[\"example.com/test/fake\"]");

    let back = "resource \"terraform_data\" \"old\" {}\nmoved {\nfrom = fake_thing.a\nto = terraform_data.old\n}";
    folder.sandbox.write("main.tf", back);
    folder.fails("plan", "hashicorp/null");
}

fn a_provider_may_refuse_a_deletion(binary: &str) {
    let folder = Folder::with_binary(binary, &thing("quirk = \"guarded\""));
    folder.apply();
    folder.fails("plan -destroy", "Guarded");
    folder.sandbox.write("main.tf", "");
    folder.fails("plan", "Guarded");
}

fn functions_are_called(binary: &str) {
    let config = r#"
        resource "terraform_data" "t" { input = "later" }
        output "o" { value = [provider::fake::upper(1), provider::fake::upper(terraform_data.t.output)] }
    "#;
    let folder = Folder::with_binary(binary, config);
    folder.apply();
    assert_eq!(folder.state()["outputs"]["o"]["value"], json!(["1", "LATER"]));
    for (call, complaint) in
        [("upper(\"\")", ": is empty."), ("lower(\"\")", "Unknown provider function")]
    {
        folder
            .sandbox
            .write("main.tf", format!("output \"o\" {{ value = provider::fake::{call} }}"));
        folder.fails("validate", complaint);
    }
}
