use std::fs;
use std::path::Path;

use super::{Outcome, folder};
use crate::inputs::{Flag, Given};
use crate::{Config, Files, MAX_FILE_SIZE, MAX_MODULE_DEPTH, ModuleRequest, Options, Stage, load};

fn dirs(config: &Config) -> Vec<&str> {
    config.modules.iter().map(|module| module.dir.to_str().unwrap()).collect()
}

fn names(config: &Config) -> Vec<&str> {
    config.files.iter().map(|&file| config.sources.name(file)).collect()
}

#[test]
fn only_configuration_is_read_and_each_folder_once() {
    let junk = [".hidden.tf", "main.tf~", "#main.tf#", "sub/x.tf", "x.tofu", "dir.tf/x"]
        .map(|path| format!("\n--- {path}\n{{"));
    let text = "\u{feff}module \"a\" { source = \"./c\" }\nmodule \"b\" { source = \"./sub/../c/\" }\n\
                --- a_override.tf\n--- z.tf.json\n{}\n--- c/main.tf\n";
    let config =
        Outcome::at(folder(&format!("{text}{}", junk.concat())), Stage::Plan).config.unwrap();
    assert_eq!(names(&config), ["main.tf", "z.tf.json", "a_override.tf", "c/main.tf"]);
    assert_eq!(dirs(&config), [".", "c", "c"]);
}

#[test]
fn unreadable_files_are_explained() {
    for (bytes, place, explanation) in [
        (&b"# one\n# caf\xe9\n"[..], "main.tf:2", "not valid UTF-8"),
        (b"\xff\xfe#\0", "main.tf:1", "not valid UTF-8"),
        (b"../shared/common.tf", "main.tf:1", "git config core.symlinks true"),
    ] {
        let dir = folder("");
        fs::write(dir.path().join("main.tf"), bytes).unwrap();
        let outcome = Outcome::at(dir, Stage::Init);
        assert_eq!(outcome.places(true), [place]);
        assert!(outcome.diagnostics[0].detail.contains(explanation), "{}", outcome.diagnostics);
    }
    let dir = folder("");
    fs::File::create(dir.path().join("main.tf")).unwrap().set_len(MAX_FILE_SIZE + 1).unwrap();
    assert_eq!(Outcome::at(dir, Stage::Init).diagnostics[0].summary, "File too large");
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_where_the_link_leads() {
    let dir = folder(
        "module \"m\" { source = \"./link\" }\n--- real/deep/main.tf\nmodule \"s\" { source = \"../side\" }\n--- real/side/x",
    );
    std::os::unix::fs::symlink("real/deep", dir.path().join("link")).unwrap();
    assert_eq!(
        dirs(&Outcome::at(&dir, Stage::Init).config.unwrap()),
        [".", "real/deep", "real/side"]
    );
    std::os::unix::fs::symlink("gone", dir.path().join("broken.tf")).unwrap();
    assert_eq!(Outcome::at(&dir, Stage::Init).diagnostics[0].summary, "Failed to read file");
}

#[test]
fn a_snapshot_holds_the_tree_and_no_values() {
    let dir = folder(
        "variable \"v\" {}\nmodule \"m\" {\nsource = \"a/b/c\"\nversion = \"~> 1.0\"\n}\n--- terraform.tfvars\nv = \"secret\"\n\
         --- cache/m/main.tf\nmodule \"n\" { source = \"./empty\" }\n--- cache/m/empty/x",
    );
    assert_eq!(Outcome::at(&dir, Stage::Init).diagnostics[0].summary, "Module not installed");
    let mut files = Files::on_disk(dir.path());
    let given = Given::collect(&mut files, [], &[Flag::Var("v=secret".into())]).unwrap();
    let locator = &mut |request: &ModuleRequest| {
        Ok(request.local_dir().unwrap_or_else(|| {
            assert_eq!(request.version.unwrap().to_string(), "~> 1.0");
            Path::new("cache").join(&*request.path.names()[0])
        }))
    };
    let (config, _) =
        load(&mut files, Options { stage: Stage::Plan, given: &given, locator }).unwrap();
    let snapshot = config.snapshot();
    assert!(snapshot.values().all(|text| !text.contains("secret")));
    let again =
        Outcome::of(Files::from_snapshot(folder("{").path(), snapshot), Stage::Plan, &[], &[])
            .config
            .unwrap();
    assert_eq!(dirs(&again), [".", "cache/m", "cache/m/empty"]);
    assert_eq!(names(&again), names(&config));
}

#[test]
fn endless_and_absurd_trees_are_refused() {
    let chain = |levels: usize, calls: usize| {
        let level = |level: usize| {
            let call = |call| format!("module \"m{call}\" {{ source = \"../{}\" }}\n", level + 1);
            format!("--- {level}/main.tf\n{}", (0..calls).map(call).collect::<String>())
        };
        format!(
            "module \"m\" {{ source = \"./1\" }}\n{}--- {levels}/x",
            (1..levels).map(level).collect::<String>()
        )
    };
    assert!(Outcome::at(folder(&chain(MAX_MODULE_DEPTH, 1)), Stage::Init).config.is_some());
    for (text, complaint) in [
        (
            "module \"m\" { source = \"./c\" }\n--- c/main.tf\nmodule \"m\" { source = \"../\" }"
                .to_owned(),
            "leads back",
        ),
        (chain(MAX_MODULE_DEPTH + 1, 1), "100 levels"),
        (chain(12, 10), "50000 module calls"),
    ] {
        let found = Outcome::at(folder(&text), Stage::Init).diagnostics;
        assert!(found.len() == 1 && found[0].detail.contains(complaint), "{found}");
    }
}
