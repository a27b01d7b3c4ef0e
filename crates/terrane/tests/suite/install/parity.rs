//! Terraform and Terrane install from the same places, and each uses what the other installed.

use std::fs;
use std::path::PathBuf;

use super::modules::{MANIFEST, NETWORK};
use super::registry::{OTHER_PLATFORM, zip};
use super::server::Reply;
use super::{LOCK_FILE, Project, files_in, passed};
use crate::sandbox::{Command, Sandbox};

/// Every file in the folder, with a link's target or the text of the two records.
fn snapshot(project: &Project) -> Vec<(PathBuf, String)> {
    let content = |path: &PathBuf| match fs::read_link(path) {
        Ok(target) => target.display().to_string(),
        Err(_)
            if path.ends_with(LOCK_FILE) || path.extension().is_some_and(|end| end == "json") =>
        {
            fs::read_to_string(path).unwrap()
        }
        Err(_) => path.metadata().unwrap().len().to_string(),
    };
    files_in(project.sandbox.root())
        .into_iter()
        .map(|path| (path.clone(), content(&path)))
        .collect()
}

/// Each tool runs `lines` from the same start, and must leave the same files. The other tool must
/// then pass `then` with no download.
fn compare(project: &Project, lines: &[&str], then: &[&str], prepare: impl Fn(Command) -> Command) {
    let (terraform, start) = (Sandbox::with_binary("terraform"), files_in(project.sandbox.root()));
    let run = |tool, line: &&str| drop(passed(prepare(project.command_of(tool, line)).run()));
    let [theirs, ours] =
        [[&terraform, &project.sandbox], [&project.sandbox, &terraform]].map(|[first, second]| {
            lines.iter().for_each(|line| run(first, line));
            let made = snapshot(project);
            project.registry.requests();
            then.iter().for_each(|line| run(second, line));
            assert!(
                !project
                    .registry
                    .requests()
                    .iter()
                    .any(|request| request.path.starts_with("/files/"))
            );
            assert_eq!(snapshot(project), made);
            for entry in
                fs::read_dir(project.sandbox.root()).unwrap().map(|entry| entry.unwrap().path())
            {
                if !start.iter().any(|file| file.starts_with(&entry)) {
                    fs::remove_dir_all(&entry).or_else(|_| fs::remove_file(&entry)).unwrap();
                }
            }
            made
        });
    assert_eq!(ours, theirs);
}

#[test]
fn a_real_provider_and_modules_from_a_registry() {
    // The reference tools' mirror, which the caller's CLI configuration names, has the program.
    let source = Sandbox::new();
    source.write("main.tf", "resource \"null_resource\" \"a\" {}");
    assert!(
        std::env::var_os("TF_CLI_CONFIG_FILE").is_some(),
        "TF_CLI_CONFIG_FILE must name a mirror"
    );
    passed(source.run("init"));
    let program = files_in(&files_in(&source.root().join(".terraform/providers"))[0]).remove(0);

    let mut project = Project::new();
    project.registry.provider_from(
        "null",
        "3.3.0",
        zip(&[("terraform-provider-null_v3.3.0", fs::read(program).unwrap())]),
    );
    project.require("null", "!= 3.2, ~> 3, > 1.0.1");
    project.registry.module("net", "1.0.0", NETWORK);
    project.registry.serve("/a.zip", Reply::ok(zip(NETWORK)));
    project
        .registry
        .serve("/page", Reply::ok("").header("X-Terraform-Get", &project.registry.url("/a.zip")));
    project.write("local/main.tf", "");
    project.sandbox.link("linked", "local");
    project.write(
        "main.tf",
        r#"module "listed" { source = "HOST/acme/net/google" }
        module "part" { source = "HOST/acme/net/google//sub" }
        module "archive" { source = "https://HOST/a.zip//sub?a=1&b=2" }
        module "page" { source = "https://HOST/page" }
        module "local" { source = "./linked/" }
        resource "null_resource" "a" {}"#,
    );
    compare(&project, &["init"], &["providers", "init"], |command| command);
}

#[test]
fn locks_mirrors_and_the_plugin_cache() {
    let project = Project::with_widget();
    let platforms = format!("-platform=PLATFORM -platform={OTHER_PLATFORM}");
    compare(&project, &[&format!("providers lock {platforms}")], &[], |command| command);
    let mirror = format!("providers mirror {platforms} mirror");
    compare(
        &project,
        &[&mirror, "init -plugin-dir=mirror"],
        &["init -plugin-dir=mirror"],
        |command| command,
    );
    compare(&project, &["init"], &["init"], |command| {
        fs::create_dir_all(project.path("cache")).unwrap();
        command.env("TF_PLUGIN_CACHE_DIR", project.path("cache"))
    });
}

#[test]
fn modules_from_git() {
    let repository = Sandbox::with_binary("git");
    let git = |line| {
        passed(repository.run(&format!("-c user.name=Test -c user.email=test@example.com {line}")))
    };
    for (name, text) in NETWORK {
        repository.write(name, text);
    }
    for line in ["init", "add .", "commit -m first", "tag v1", "branch old/one"] {
        git(line);
    }
    let commit = git("rev-parse HEAD");
    repository.write("leaf/main.tf", "# The second commit.");
    git("commit -am second");

    let (project, url) = (Project::new(), format!("file://{}", repository.root().display()));
    let rewrites = format!(
        "[url \"{url}\"]\ninsteadOf = https://github.com/o/r.git\ninsteadOf = ssh://git@example.com/o/r\n"
    );
    project.aside.write("gitconfig", rewrites);
    let prepare = |command: Command| {
        command
            .env("GIT_CONFIG_GLOBAL", project.aside.root().join("gitconfig"))
            .env("GIT_ALLOW_PROTOCOL", "file")
    };
    let sources = [
        format!("git::{url}"),
        format!("git::{url}//sub?ref={}", commit.trim()),
        "github.com/o/r/leaf?ref=v1".to_owned(),
        "git@example.com:o/r//sub?ref=old/one&depth=1".to_owned(),
        repository.root().display().to_string(),
    ];
    let calls = sources
        .iter()
        .enumerate()
        .map(|(n, source)| format!("module \"m{n}\" {{ source = \"{source}\" }}\n"));
    project.write("main.tf", &calls.collect::<String>());
    compare(&project, &["init"], &["validate", "init"], prepare);

    project.write("main.tf", &format!("module \"m\" {{ source = \"git::{url}?ref=absent\" }}"));
    project.fails("init", "git failed");
    assert!(!project.path(MANIFEST).exists() && !project.path(".terraform/modules/m").exists());
}
