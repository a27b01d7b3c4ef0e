use std::path::Path;

use tempfile::TempDir;

use crate::{Settings, disk};

/// The folder is both the home and the root module.
fn load(files: &[(&str, &str)], variables: &[(&str, &str)]) -> (TempDir, Result<Settings, String>) {
    let home = TempDir::new().unwrap();
    for (name, text) in files {
        disk::write(&home.path().join(name), text).unwrap();
    }
    let fixed = ["HOME", "XDG_DATA_DIRS"].map(|name| (name, home.path().to_str().unwrap()));
    let variables =
        variables.iter().chain(&fixed).map(|(name, value)| (name.to_string(), value.to_string()));
    let settings = Settings::load(variables, home.path(), home.path());
    (home, settings.map_err(|error| error.detail.clone()))
}

fn origins(settings: &Settings, home: &Path, provider: &str) -> String {
    let all: Vec<_> =
        settings.origins(&provider.parse().unwrap()).iter().map(ToString::to_string).collect();
    all.join(", ").replace(home.to_str().unwrap(), "~")
}

#[test]
fn methods_apply_by_pattern_in_either_syntax() {
    let native = r#"
        /* One line, as HCL 1 allows. */ disable_checkpoint = true
        provider_installation {
          dev_overrides { "a/dev" = "build" } // A quoted name.
          filesystem_mirror { path = "mirror", include = ["Example.com:443/*/*", "a/b",] }
          network_mirror { url = "https://example.net/m/" exclude = ["*/*/*"] }
          direct { exclude = ["example.com/a/*"] }
        }"#;
    let json = r#"{"provider_installation": [{
        "dev_overrides": {"a/dev": "build"},
        "filesystem_mirror": [{"path": "mirror", "include": ["example.com/*/*", "a/b"]}],
        "direct": {"exclude": ["example.com/a/*"]}}]}"#;
    for text in [native, json] {
        let (home, settings) = load(&[(".terraformrc", text)], &[]);
        let settings = settings.unwrap();
        assert_eq!(settings.overrides[&"a/dev".parse().unwrap()], home.path().join("build"));
        for (provider, expected) in [
            ("example.com/a/b", "~/mirror"),
            ("example.com/z/b", "~/mirror, its registry"),
            ("a/b", "~/mirror, its registry"),
            ("example.org/a/b", "its registry"),
        ] {
            assert_eq!(origins(&settings, home.path(), provider), expected);
        }
    }
}

#[test]
fn a_provider_in_an_implied_mirror_is_not_sought_in_its_registry() {
    let (home, settings) =
        load(&[("terraform.d/plugins/example.com/a/b/1.0.0/linux_amd64/file", "")], &[]);
    let settings = settings.unwrap();
    assert_eq!(origins(&settings, home.path(), "example.com/a/b"), "~/terraform.d/plugins");
    assert_eq!(origins(&settings, home.path(), "example.com/a/c"), "its registry");
}

#[test]
fn a_token_belongs_to_one_host() {
    let main = r#"credentials "A.example" { token = "main" }
        credentials "my-host.example" { token = "loses" }
        host "a.example" { services = { "modules.v1" = "https://api.example/v1/" } }
        plugin_cache_dir = "${HOME}/$NAME/cache""#;
    let login = r#"{"credentials": {"b.example:8443": {"token": "login"}}}"#;
    let files = [(".terraformrc", main), (".terraform.d/credentials.tfrc.json", login)];
    let (home, settings) =
        load(&files, &[("TF_TOKEN_my__host_example", "variable"), ("NAME", "n")]);
    let settings = settings.unwrap();
    assert_eq!(settings.plugin_cache, Some(home.path().join("n/cache")));
    for (url, expected) in [
        ("https://a.example/x", Some("main")),
        ("https://api.example/x", Some("main")),
        ("https://b.example:8443/", Some("login")),
        ("https://my-host.example/", Some("variable")),
        ("https://b.example/", None),
        ("https://sub.a.example/", None),
        ("http://a.example/", None),
    ] {
        assert_eq!(settings.token_for(&url.parse().unwrap()), expected, "{url}");
    }
    let named = load(&files, &[("TF_CLI_CONFIG_FILE", "absent")]).1.unwrap();
    assert_eq!(
        (named.token_for(&"https://a.example".parse().unwrap()), named.warnings.len()),
        (None, 1)
    );
}

#[test]
fn mistakes_are_named_and_tokens_are_not() {
    let method = |text: &str| format!("provider_installation {{ {text} }}");
    for (text, expected) in [
        ("\ncredentials \"a\" { token = \"secret }".to_owned(), "a value on line 2"),
        ("a { b = 1".to_owned(), "closing brace"),
        ("a = ".to_owned() + &"[".repeat(100_000), "less nesting"),
        ("a ".repeat(100_000), "less nesting"),
        (method("").repeat(2), "Only one"),
        (method("ftp {}"), "not a provider installation method"),
        (method("filesystem_mirror {}"), "needs the argument path"),
        (method("network_mirror { url = \"http://a.example/\" }"), "https:"),
        (method("direct { include = [\"*/a/*\"] }"), "not of the form"),
    ] {
        let error = load(&[(".terraformrc", &text)], &[]).1.err().unwrap();
        assert!(error.contains(expected) && !error.contains("secret"), "{error}");
    }
}
