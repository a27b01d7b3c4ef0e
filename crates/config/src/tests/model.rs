//! What a sound folder loads as.

use terrane_value::{Type, Value};

use super::{Outcome, folder};
use crate::{Config, Repetition, Stage};

fn loaded(text: &str) -> Config {
    let outcome = Outcome::at(folder(text), Stage::Plan);
    outcome.config.unwrap_or_else(|| panic!("{}", outcome.diagnostics))
}

#[test]
fn each_resource_gets_its_provider_configuration() {
    let call = |arguments: &str| {
        format!(
            "provider \"null\" {{ alias = \"x\" }}\nmodule \"m\" {{\nsource = \"./c\"\n{arguments}\n}}"
        )
    };
    let inner =
        "module \"n\" { source = \"../d\" }\n--- d/main.tf\nresource \"null_resource\" \"r\" {}";
    let aliased = "resource \"null_resource\" \"r\" { provider = null.y }";
    for (arguments, child, wanted) in [
        ("", inner.to_owned(), "provider[\"null\"]"),
        ("providers = { null = null.x }", inner.to_owned(), "provider[\"null\"].x"),
        ("providers = { null.y = null.x }", inner.to_owned(), "provider[\"null\"]"),
        ("providers = { null.y = null.x }", aliased.to_owned(), "provider[\"null\"].x"),
        ("", format!("provider \"null\" {{ a = 1 }}\n{inner}"), "module.m.provider[\"null\"]"),
        ("", format!("provider \"null\" {{}}\n{inner}"), "module.m.provider[\"null\"]"),
        (
            "providers = { null = null.x }",
            format!("provider \"null\" {{}}\n{inner}"),
            "provider[\"null\"].x",
        ),
    ] {
        let config = loaded(&format!("{}\n--- c/main.tf\n{child}", call(arguments)));
        let provider = &config.modules.last().unwrap().resources[0].provider;
        assert_eq!(
            provider.to_string().replace("registry.terraform.io/hashicorp/", ""),
            wanted,
            "{arguments} {child}"
        );
        assert_eq!(config.modules[1].providers.len(), usize::from(!provider.module.is_root()));
    }
}

#[test]
fn the_name_in_the_child_decides_which_provider_is_passed() {
    let config = loaded(
        "terraform {\nrequired_providers {\nnull = {}\nrandom = {}\n}\n}\n\
         module \"m\" {\nsource = \"./c\"\nproviders = { null = random }\n}\n\
         --- c/main.tf\nresource \"null_resource\" \"r\" {}",
    );
    assert_eq!(&*config.modules[1].resources[0].provider.source.name, "null");
}

#[test]
fn providers_gather_the_constraints_of_all_modules() {
    let config = loaded(
        r#"terraform {
  required_providers {
    cloud = { source = "Acme/Sky", version = ">= 1" }
  }
}
provider "null" { version = "~> 3" }
resource "terraform_data" "a" {}
import {
  to = random_id.a[local.key]
  id = "x"
}
module "m" { source = "./c" }
--- c/main.tf
terraform {
  required_providers {
    sky = { source = "acme/sky", version = "< 2" }
  }
}"#,
    );
    let providers: Vec<_> = config
        .providers()
        .iter()
        .map(|(source, all)| format!("{} {all}", source.short()))
        .collect();
    assert_eq!(
        providers,
        [
            "acme/sky >= 1.0.0, < 2.0.0",
            "hashicorp/null ~> 3.0",
            "hashicorp/random ",
            "terraform.io/builtin/terraform "
        ]
    );
    assert_eq!(config.root().imports[0].resource.to_string(), "random_id.a");
}

#[test]
fn overrides_merge_as_in_terraform() {
    let config = loaded(
        r#"variable "v" {
  type    = string
  default = 1
}
locals { a = 1 }
terraform {
  backend "nope" {}
}
resource "terraform_data" "x" {
  count = 1
  input = "base"
  kept  = 1
  lifecycle {
    create_before_destroy = true
    ignore_changes        = [kept]
  }
  provisioner "file" {}
}
--- override.tf
resource "terraform_data" "x" {
  for_each = {}
  input    = "last"
  provisioner "local-exec" {}
}
--- a_override.tf.json
{
  "variable": {"v": {"type": "any"}},
  "locals": {"a": 2},
  "terraform": {"backend": {"gcs": {}}},
  "resource": {"terraform_data": {"x": {"input": "first", "lifecycle": {"ignore_changes": ["input"]}}}}
}"#,
    );
    let (root, resource) = (config.root(), &config.root().resources[0]);
    assert!(
        root.variables["v"].ty == Type::Dynamic
            && root.variables["v"].default == Some(Value::string("1"))
    );
    assert_eq!(config.sources.slice(root.locals["a"].expr.span), "2");
    assert_eq!(&*root.backend.as_ref().unwrap().kind, "gcs");
    let body = resource.body.items();
    let arguments: Vec<_> =
        body.attributes.iter().map(|given| config.sources.slice(given.expr.span)).collect();
    assert_eq!(arguments, ["1", "\"last\""]);
    assert!(
        matches!(resource.repetition, Repetition::Count(_))
            && resource.lifecycle.create_before_destroy
    );
    assert_eq!(
        resource.lifecycle.ignore_changes.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["input"]
    );
    assert_eq!(
        resource.provisioners.iter().map(|provisioner| &*provisioner.kind).collect::<Vec<_>>(),
        ["local-exec"]
    );
}

#[test]
fn actions_are_refused_where_they_stand() {
    let text =
        "action \"a_b\" \"c\" {}\nresource \"a_b\" \"c\" {\nlifecycle {\naction_trigger {}\n}\n}";
    assert_eq!(Outcome::at(folder(text), Stage::Init).places(true), ["main.tf:1", "main.tf:4"]);
}
