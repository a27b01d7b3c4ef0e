use terrane_value::Value;

use super::{Outcome, folder};
use crate::inputs::{Flag, Origin, is_synthetic};
use crate::{Files, Stage};

/// Each argument is `TF_VAR_NAME=TEXT`, `@FILE` for `-var-file`, or else the text of a `-var`.
fn run(text: &str, arguments: &[&str]) -> Outcome {
    let (environment, flags): (Vec<&str>, Vec<&str>) =
        arguments.iter().partition(|text| text.starts_with("TF_VAR_"));
    let environment: Vec<_> =
        environment.iter().map(|text| text.split_once('=').unwrap()).collect();
    let flag = |text: &&str| {
        text.strip_prefix('@')
            .map_or(Flag::Var(text.to_string()), |path| Flag::VarFile(path.into()))
    };
    let dir = folder(text);
    Outcome::of(
        Files::on_disk(dir.path()),
        Stage::Plan,
        &environment,
        &flags.iter().map(flag).collect::<Vec<_>>(),
    )
}

fn value(source: &str) -> Value {
    terrane_eval::evaluate_constant(&terrane_hcl::parse_expression(source, Default::default()).0)
        .unwrap()
}

#[test]
fn later_sources_win() {
    let files = [
        ("terraform.tfvars", "v = \"tfvars\""),
        ("terraform.tfvars.json", r#"{"v": "json"}"#),
        ("a.auto.tfvars.json", r#"{"v": "a"}"#),
        ("b.auto.tfvars", "v = \"b\""),
    ];
    let text = |count: usize| {
        let files: String =
            files[..count].iter().map(|(path, text)| format!("\n--- {path}\n{text}")).collect();
        format!("variable \"v\" {{}}{files}\n--- x.tfvars\nv = \"x\"")
    };
    for (count, flags, wanted, origin) in [
        (0, &[][..], "env", Origin::Environment),
        (1, &[], "tfvars", Origin::AutoFile("terraform.tfvars".into())),
        (2, &[], "json", Origin::AutoFile("terraform.tfvars.json".into())),
        (3, &[], "a", Origin::AutoFile("a.auto.tfvars.json".into())),
        (4, &[], "b", Origin::AutoFile("b.auto.tfvars".into())),
        (4, &["v=1", "@x.tfvars"], "x", Origin::NamedFile("x.tfvars".into())),
        (4, &["@x.tfvars", "v=1", "v=a=b"], "a=b", Origin::Flag),
    ] {
        let config = run(&text(count), &[&["TF_VAR_v=env"], flags].concat()).config.unwrap();
        assert_eq!(
            (config.inputs["v"].value.as_str(), &config.inputs["v"].origin),
            (Some(wanted), &origin)
        );
    }
}

#[test]
fn the_declared_type_says_how_text_is_read() {
    for (declaration, wanted) in [
        ("", "\"[1]\""),
        ("type = number", "\"[1]\""),
        ("type = any", "[1]"),
        ("type = list", "[1]"),
        ("}\n--- override.tf\nvariable \"v\" { type = set(string)", "[1]"),
    ] {
        let config =
            run(&format!("variable \"v\" {{ {declaration} }}"), &["v=[1]"]).config.unwrap();
        assert!(config.inputs["v"].value == value(wanted), "{declaration}");
    }
}

#[test]
fn mistakes_are_placed_and_show_no_value() {
    let synthetic = "<value for var.l>:1";
    assert!(is_synthetic(synthetic) && !is_synthetic("terraform.tfvars"));
    for (file, arguments, errors, warnings) in [
        ("", &["secret"][..], "-", 0),
        ("", &["l =secret"], "-", 0),
        ("", &["stray=secret"], "-", 0),
        ("", &["@absent"], "-", 0),
        ("", &["l=[secret"], synthetic, 0),
        ("", &["TF_VAR_l="], synthetic, 0),
        ("", &["l=[", "l=[]", "TF_VAR_stray=secret"], "", 0),
        ("l = var.x", &[], "terraform.tfvars:1", 0),
        ("l = var.x", &["l=[]"], "", 0),
        ("l = []\nvariable \"l\" {}", &[], "terraform.tfvars:2", 0),
        ("l {}", &[], "terraform.tfvars:1", 0),
        ("a = secret", &[], "", 1),
        ("a = 1\nb = 1\nc = 1\nd = 1", &[], "", 3),
    ] {
        let outcome = run(
            &format!("variable \"l\" {{ type = any }}\n--- terraform.tfvars\n{file}"),
            arguments,
        );
        assert_eq!(outcome.places(true).join(" "), errors, "{file} {arguments:?}");
        assert_eq!(outcome.diagnostics.iter().filter(|found| !found.is_error()).count(), warnings);
        assert!(!outcome.diagnostics.to_string().contains("secret"), "{}", outcome.diagnostics);
    }
}

#[test]
fn a_const_variable_chooses_a_source() {
    let text = "variable \"v\" {\ntype = number\nconst = true\n}\nmodule \"m\" { source = \"./${var.v + 1}\" }\n--- 2/main.tf\n";
    assert_eq!(run(text, &["v=1"]).config.unwrap().root().calls["m"].source, "./2");
    assert_eq!(run(text, &["v=x"]).places(true), ["main.tf:1"]);
}

#[cfg(unix)]
#[test]
fn only_the_standard_file_may_be_a_dangling_link() {
    for (name, loads) in [("terraform.tfvars", true), ("a.auto.tfvars", false)] {
        let dir = folder("");
        std::os::unix::fs::symlink("gone", dir.path().join(name)).unwrap();
        assert_eq!(Outcome::at(dir, Stage::Init).config.is_some(), loads, "{name}");
    }
}
