//! Modules from a registry, archives and pages that point to them.

use serde_json::{Value, json};

use super::registry::{sha256, zip};
use super::server::Reply;
use super::{Project, files_in, passed};

pub const MANIFEST: &str = ".terraform/modules/modules.json";
pub const NETWORK: &[(&str, &str)] = &[
    ("main.tf", "module \"inner\" { source = \"./sub/\" }"),
    ("sub/main.tf", "module \"up\" { source = \"../leaf\" }"),
    ("leaf/main.tf", ""),
];

fn call(project: &Project, source: &str, version: &str) {
    let version =
        if version.is_empty() { String::new() } else { format!("version = \"{version}\"") };
    project.write("main.tf", &format!("module \"m\" {{\nsource = \"{source}\"\n{version}\n}}"));
}

fn records(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.read(MANIFEST)).unwrap()["Modules"].take()
}

#[test]
fn a_registry_module_stays_until_its_call_changes() {
    let mut project = Project::new();
    for version in ["1.0.0", "1.1.0-rc1", "2.0.0"] {
        project.registry.module("net", version, NETWORK);
    }
    call(&project, "HOST/acme/net/google//sub", "~> 1.0");
    project.fails("validate", "Module not installed");
    project.fails("init -get=false", "Module not installed");
    project.passes("init");
    project.passes("validate");
    let expected = json!([
        { "Key": "", "Source": "", "Dir": "." },
        { "Key": "m", "Source": project.expand("HOST/acme/net/google//sub"), "Version": "1.0.0", "Dir": ".terraform/modules/m/net-1.0.0/sub" },
        { "Key": "m.up", "Source": "../leaf", "Dir": ".terraform/modules/m/net-1.0.0/leaf" },
    ]);
    assert_eq!(records(&project), expected);
    assert!(project.passes("providers").contains(".\n└── module.m\n    └── module.up\n"));

    project.registry.module("net", "1.2.0", NETWORK);
    project.passes("get");
    assert_eq!(records(&project), expected);
    project.passes("get -update");
    assert_eq!(records(&project)[2]["Dir"], ".terraform/modules/m/net-1.2.0/leaf");

    call(&project, "HOST/acme/net/google//sub", "2.0.0");
    project.fails("validate", "Module version requirements have changed");
    call(&project, "HOST/acme/net/google", "1.1.0-rc1");
    project.fails("validate", "Module source has changed");
    project.passes("init");
    assert_eq!(records(&project)[1]["Version"], "1.1.0-rc1");
    call(&project, "HOST/acme/net/google", "> 2");
    project.fails("init", "the newest is 2.0.0");
}

#[test]
fn archives_are_found_directly_or_through_a_page() {
    let project = Project::new();
    let archive = zip(&[("top/sub/main.tf", "# found")]);
    let checked = format!("https://HOST/a.zip//*/sub?checksum=sha256:{}", sha256(&archive));
    project.registry.serve("/a.zip", Reply::ok(archive));
    project.registry.serve("/header", Reply::ok("").header("X-Terraform-Get", "./a.zip//top"));
    let page = project
        .expand("<head><meta content='https://HOST/header//sub' name=\"terraform-get\"/></head>");
    project.registry.serve("/page", Reply::ok(page));
    for (source, dir) in
        [(&*checked, "/top/sub"), ("https://HOST/header//sub", "/sub"), ("https://HOST/page", "")]
    {
        call(&project, source, "");
        project.passes("init");
        let file = format!(".terraform/modules/m{dir}/main.tf");
        assert_eq!(
            files_in(&project.path(".terraform")),
            [project.path(&file), project.path(MANIFEST)]
        );
    }
}

#[test]
fn a_source_that_cannot_be_had_is_named_and_leaves_nothing() {
    let project = Project::new();
    project.registry.serve("/a.zip", Reply::ok(zip(&[("main.tf", "")])));
    project
        .registry
        .serve("/slip.zip", Reply::ok(zip(&[("main.tf", ""), ("../../../../out", "")])));
    project.registry.serve("/loop", Reply::ok("").header("X-Terraform-Get", "/loop"));
    let here = format!("file://{}", project.aside.root().display());
    project.registry.serve("/here", Reply::ok("").header("X-Terraform-Get", &here));
    for (source, expected) in [
        (&*format!("https://HOST/a.zip?checksum=sha256:{}", sha256(b"")), "archive's checksum is"),
        ("https://HOST/a.zip//absent", "no folder \"absent\""),
        ("https://HOST/a.zip//../..", "leads outside"),
        ("https://HOST/slip.zip", "outside its folder"),
        ("https://me:secret@HOST/absent.zip?token=secret", "https://HOST/absent.zip answered 404"),
        ("https://HOST/loop", "point to each other"),
        ("https://HOST/here", "a file of this machine"),
        ("https://HOST/a.tar.xz", "cannot unpack \"tar.xz\""),
        ("s3::https://HOST/a.zip", "the \"s3\" getter"),
        ("gcs::https://HOST/a.zip", "the \"gcs\" getter"),
        ("git::https://HOST/r.git?ref=--help", "cannot start with a dash"),
        ("git::other://HOST/r.git", "must start with one of"),
        ("git::https://HOST/r.git?depth=--help", "whole number"),
        ("HOST/acme/absent/google", "does not have"),
    ] {
        call(&project, source, "");
        project.fails("init", expected);
        assert_eq!(files_in(project.sandbox.root()), [project.path("main.tf")]);
    }
}

#[test]
fn a_package_cannot_call_a_folder_outside_itself() {
    let mut project = Project::new();
    project.registry.module(
        "net",
        "1.0.0",
        &[("main.tf", "module \"out\" { source = \"../..\" }")],
    );
    call(&project, "HOST/acme/net/google", "");
    for _fresh_and_installed in 0..2 {
        project.fails("init", "Local module path escapes module package");
    }
}

#[test]
fn a_package_called_twice_is_downloaded_once_into_the_data_folder() {
    let mut project = Project::new();
    project.registry.module("net", "1.0.0", NETWORK);
    let calls = ["a", "b"]
        .map(|name| format!("module \"{name}\" {{ source = \"HOST/acme/net/google\" }}\n"));
    project.write("main.tf", &calls.concat());
    for command in ["init", "validate"] {
        passed(project.command(command).env("TF_DATA_DIR", "./data").run());
    }
    assert_eq!(project.registry.requests().len(), 4);
    assert!(
        project.read("data/modules/modules.json").contains("\"data/modules/b/net-1.0.0/leaf\"")
    );
}

#[test]
fn from_module_fills_an_empty_folder() {
    let mut project = Project::new();
    project.registry.module("net", "1.0.0", NETWORK);
    assert!(project.passes("init").contains("empty directory"));
    project.passes("init -from-module=HOST/acme/net/google");
    assert_eq!(project.read("main.tf"), NETWORK[0].1);
    project.passes("validate");
    project.fails("init -from-module=HOST/acme/net/google", "must be empty");
}

#[test]
fn the_modules_that_tests_run_are_installed_with_their_providers() {
    let mut project = Project::with_widget();
    project.registry.module("setup", "1.0.0", &[("main.tf", &project.read("providers.tf"))]);
    project.write("providers.tf", "");
    let run = "run \"first\" {\n module {\n source = \"HOST/acme/setup/google\"\n}\n}";
    project.write("tests/a.tftest.hcl", run);
    project.passes("init");
    assert_eq!(records(&project)[1]["Key"], "test.tests.a.first");
    assert!(project.locks().contains("acme/widget"));
}
