//! Providers from mirrors and the plugin cache, and finding them again.

use std::fs;

use terrane_install::providers::Installed;
use terrane_install::{Settings, WorkingDir};

use super::registry::{OTHER_PLATFORM, package, sha256};
use super::server::Reply;
use super::{LOCK_FILE, Project, files_in, passed};

const PACKAGE: &str = "HOST/acme/widget/1.0.0/PLATFORM";
const FROM_FOLDER: &str = "provider_installation { filesystem_mirror { path = \"mirror\" } }";

fn installed(project: &Project) -> std::path::PathBuf {
    project.path(&format!(".terraform/providers/{PACKAGE}"))
}

#[test]
fn what_providers_mirror_saves_serves_as_either_kind_of_mirror() {
    let project = Project::with_widget();
    project
        .passes(&format!("providers mirror -platform=PLATFORM -platform={OTHER_PLATFORM} mirror"));
    let saved = files_in(&project.path("mirror"));
    assert_eq!(saved.len(), 4, "{saved:?}");
    project.registry.requests();
    project.configure(FROM_FOLDER);
    assert!(project.passes("init").contains("Incomplete lock file information"));
    assert!(project.registry.requests().is_empty());
    let locks = project.locks();

    for file in &saved {
        let path = format!("/{}", file.strip_prefix(project.sandbox.root()).unwrap().display());
        project.registry.serve(&path, Reply::ok(fs::read(file).unwrap()));
    }
    project
        .configure("provider_installation { network_mirror { url = \"https://HOST/mirror/\" } }");
    project.forget_installation();
    project.sandbox.remove(LOCK_FILE);
    assert!(project.passes("init").contains("(verified checksum)"));
    assert_eq!(project.locks(), locks);

    project.forget_installation();
    let archive =
        project.expand("/mirror/HOST/acme/widget/terraform-provider-widget_1.0.0_PLATFORM.zip");
    project.registry.serve(&archive, Reply::ok(package("widget", "1.0.0", "other")));
    project.fails("init", "checksum that was announced");
}

#[test]
fn an_unpacked_mirror_is_linked_to_and_never_replaced() {
    let project = Project::with_widget();
    project.write(&format!("mirror/{PACKAGE}/terraform-provider-widget"), "program");
    project.passes("init -plugin-dir=mirror");
    assert_eq!(
        fs::read_link(installed(&project)).unwrap(),
        project.path(&format!("mirror/{PACKAGE}"))
    );
    assert!(project.registry.requests().is_empty());

    project.forget_installation();
    project.sandbox.remove(LOCK_FILE);
    project.passes("init");
    project.sandbox.remove(LOCK_FILE);
    project.passes("init -plugin-dir=.terraform/providers");
    assert!(installed(&project).is_dir() && !installed(&project).is_symlink());
}

#[test]
fn the_plugin_cache_serves_what_the_lock_file_vouches_for() {
    let project = Project::with_widget();
    let downloads = || {
        passed(project.command("init").env("TF_PLUGIN_CACHE_DIR", project.path("cache")).run());
        assert_eq!(
            fs::read_link(installed(&project)).unwrap(),
            project.path(&format!("cache/{PACKAGE}"))
        );
        project.forget_installation();
        project.registry.requests().iter().filter(|request| request.path.ends_with(".zip")).count()
    };
    assert_eq!([downloads(), downloads()], [1, 0]);
    project.write(&format!("cache/{PACKAGE}/docs/LICENSE"), "damaged");
    assert_eq!([downloads(), downloads()], [1, 0]);
    project.sandbox.remove(LOCK_FILE);
    assert_eq!(downloads(), 1);
}

/// What other commands make of the folder: a program's checksum, or the complaint.
fn look_up(project: &Project, provider: &str, constraints: &str) -> String {
    let root = project.sandbox.root();
    let settings = Settings::load(
        [("TF_CLI_CONFIG_FILE".into(), "cli.tfrc".into())],
        project.aside.root(),
        root,
    );
    let working = WorkingDir { root: root.into(), data: ".terraform".into() };
    let constraints =
        terrane_config::version::Constraints::parse_for_provider(constraints).unwrap();
    let required = [(project.expand(provider).parse().unwrap(), constraints)].into();
    match Installed::open(&working, &settings.unwrap()).unwrap().executables(&required) {
        Ok(found) => found.into_values().next().unwrap().checksum,
        Err(errors) => errors.to_string(),
    }
}

#[test]
fn a_program_is_used_only_as_it_was_locked() {
    let project = Project::with_widget();
    let widget = |constraints| look_up(&project, "HOST/acme/widget", constraints);
    assert!(widget("1").contains("no version is selected"));
    project.passes("init");
    assert_eq!(widget("1"), sha256(project.expand("PLATFORM").as_bytes()));
    assert!(widget("2").contains("terrane init -upgrade"));
    fs::write(installed(&project).join("extra"), "").unwrap();
    assert!(widget("1").contains("matches no checksum"));
    project.forget_installation();
    assert!(widget("1").contains("there is no package"));

    project.write("build/terraform-provider-widget", "local build");
    project
        .configure("provider_installation { dev_overrides { \"HOST/acme/widget\" = \"build\" } }");
    assert_eq!(widget("2"), sha256(b"local build"));
    let locks = project.locks();
    assert!(project.passes("init").contains("development overrides are in effect"));
    assert_eq!(project.locks(), locks);
}

#[test]
fn a_folder_that_opentofu_initialised_keeps_its_version() {
    let project = Project::new();
    let ours = terrane_address::ProviderSource::implied("null").to_string();
    let theirs = ours.replace("terraform.io", "opentofu.org");
    for (provider, version) in [(&theirs, "1.0.0"), (&ours, "1.0.0"), (&ours, "2.0.0")] {
        project.write(
            &format!("mirror/{provider}/{version}/PLATFORM/terraform-provider-null"),
            version,
        );
    }
    project.configure(FROM_FOLDER);
    project.write(
        "main.tf",
        &format!(
            "terraform {{\n required_providers {{\n null = {{ source = \"{theirs}\" }}\n}}\n}}"
        ),
    );
    project.passes("init");
    assert_eq!(look_up(&project, &ours, ">= 1"), sha256(b"1.0.0"));
    project.write("main.tf", "resource \"null_resource\" \"a\" {}");
    project.passes("init");
    assert!(project.locks().contains(&format!("{ours}\" {{\n  version = \"1.0.0\"")));
}
