//! Files as editors, Windows and git leave them, and files past the limits.

use crate::rehearsal::expect;
use crate::sandbox::Sandbox;

const MAIN: &str = "variable \"v\" {\n default = \"café\"\n}\noutput \"o\" {\n value = var.v\n}\n";

/// Each kind's name, a text, the command that reads it, and what that then prints.
const KINDS: [(&str, &str, &str, &str); 6] = [
    ("main.tf", MAIN, "plan", "o = \"café\""),
    ("a.tf.json", "{\n\"output\": {\"j\": {\"value\": \"thé\"}}\n}\n", "plan", "j = \"thé\""),
    ("terraform.tfvars", "v = \"thé\"\n", "plan", "o = \"thé\""),
    ("terraform.tfvars.json", "{\n\"v\": \"thé\"\n}\n", "plan", "o = \"thé\""),
    ("a.tftest.hcl", "run \"a\" {\n command = plan # é\n}\n", "test", "1 passed"),
    (
        "terraform.tfstate",
        "{\n\"version\": 4,\n\"outputs\": {\"o\": {\"value\": \"é\", \"type\": \"string\"}}\n}\n",
        "output",
        "o = \"é\"",
    ),
];

#[test]
fn each_form_gives_the_same_result_or_names_its_cause() {
    for (name, text, command, result) in KINDS {
        let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
        let is_state = name.ends_with(".tfstate");
        let forms: [(Vec<u8>, _); 7] = [
            (text.replace('\n', "\r\n").into(), None),
            (
                format!("\u{feff}{text}").into(),
                name.ends_with(".json").then_some("byte order mark"),
            ),
            (utf16.collect(), Some("PowerShell writes UTF-16")),
            (text.chars().map(|c| c as u8).collect(), Some("UTF-8")),
            (text.replacen('"', "“", 1).replacen('"', "”", 1).into(), Some("curly quote")),
            (text.replacen(' ', "\u{a0}", 1).into(), Some("non-breaking space")),
            (
                b"../shared/file".into(),
                Some(if is_state { "Damaged" } else { "core.symlinks true" }),
            ),
        ];
        let sandbox = Sandbox::new();
        sandbox.write("main.tf", MAIN);
        for (bytes, cause) in forms {
            sandbox.write(name, bytes);
            let output = sandbox.run(&format!("{command} -no-color"));
            expect(&output, cause.is_some().into(), &[cause.unwrap_or(result)]);
        }
    }
}

#[test]
fn a_file_past_its_limit_is_refused() {
    for (name, command, size, limit) in [
        ("big.tf", "plan -no-color", 65 << 20, "64 MiB"),
        ("terraform.tfvars", "plan -no-color", 65 << 20, "64 MiB"),
        ("terrane.expect", "check -no-color", 65 << 20, "64 MiB"),
        ("terraform.tfstate", "plan -no-color", 5 << 30, "4 GiB"),
        ("terraform.tfstate", "output -no-color", 5 << 30, "4 GiB"),
        ("big", "apply -no-color big", 5 << 30, "4 GiB"),
        ("big", "state push -no-color big", 5 << 30, "4 GiB"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("main.tf", MAIN);
        // It is sparse, and so takes no room.
        std::fs::File::create(sandbox.root().join(name)).unwrap().set_len(size).unwrap();
        expect(&sandbox.run(command), 1, &[name, "over the limit", limit]);
    }
}

#[test]
fn a_file_of_garbage_gets_only_its_first_errors() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "@\n".repeat(5000));
    assert_eq!(sandbox.run("plan -no-color").stderr.matches("Error: ").count(), 100);
}

#[test]
fn no_argument_is_stored_that_could_not_be_read_again() {
    let sandbox = Sandbox::new();
    for (levels, code, words) in [(60, 0, "1 added"), (61, 1, "over 60 levels"), (60, 0, "0 added")]
    {
        let input = format!("{}1{}", "[".repeat(levels), "]".repeat(levels));
        sandbox
            .write("main.tf", format!("resource \"terraform_data\" \"x\" {{ input = {input} }}"));
        expect(&sandbox.run("apply -auto-approve -no-color"), code, &[words]);
    }
}

#[test]
fn no_line_end_hides_an_expectation() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", MAIN);
    for end in ["\n", "\r\n", "\r"] {
        sandbox.write("terrane.expect", format!("\u{feff}# Comment{end}maybe{end}"));
        expect(&sandbox.run("check -no-color"), 1, &["terrane.expect line 2"]);
    }
}
