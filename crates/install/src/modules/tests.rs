use super::source::{Package, Source};

/// The git and file cases are as Terraform 1.15.5 records them in `modules.json`.
#[test]
fn sources_expand_as_in_terraform() {
    for (source, expected) in [
        ("Example.com:443/Ns/name/google//a/./b/", "example.com/Ns/name/google//a/b"),
        ("github.com/o/r", "git::https://github.com/o/r.git"),
        ("github.com/o/r.git//sub/?ref=f/x", "git::https://github.com/o/r.git//sub?ref=f/x"),
        ("github.com/o/r/sub?ref=v1", "git::https://github.com/o/r.git//sub?ref=v1"),
        ("git::github.com/o/r//./sub/../sub", "git::https://github.com/o/r.git//sub"),
        ("bitbucket.org/o/r//sub", "git::https://bitbucket.org/o/r.git//sub"),
        (
            "git@example.com:o/r.git//sub?ref=f/x&depth=1",
            "git::ssh://git@example.com/o/r.git//sub?depth=1&ref=f%2Fx",
        ),
        ("git::git@example.com:/o/r", "git::ssh://git@example.com/o/r"),
        ("git::https://example.com/r.git//.?ref=f/x", "git::https://example.com/r.git//.?ref=f/x"),
        ("git::ssh://git@example.com/r.git//", "git::ssh://git@example.com/r.git"),
        ("git::/srv/repo//sub", "git::file:///srv/repo//sub"),
        ("/srv/repo//su*", "file:///srv/repo//su*"),
    ] {
        assert_eq!(Source::parse(source).unwrap().to_string(), expected);
    }
}

#[test]
fn what_names_no_package_is_refused() {
    for (source, expected) in [
        ("git::https://example.com/r.git//a/../..", "leads outside"),
        ("example.com/ns/name/google//..", "leads outside"),
        ("git::me@example.com:o/r", "not a registry address"),
        ("git::--upload-pack=x", "not a registry address"),
    ] {
        assert!(Source::parse(source).err().unwrap().contains(expected), "{source}");
    }
}

#[test]
fn messages_leave_secrets_out() {
    let source =
        Source::parse("git::https://me:secret@example.com/r.git?sshkey=secret&ref=v1").unwrap();
    let Package::Remote(remote) = source.package else { panic!("not a URL") };
    assert_eq!(remote.shown(), "git::https://example.com/r.git?ref=v1");
}
