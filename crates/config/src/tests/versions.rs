use crate::version::{Constraints, Version};

fn allows(constraints: Result<Constraints, String>, version: &str) -> Option<bool> {
    Some(constraints.ok()?.allows(&version.parse().unwrap()))
}

#[test]
fn the_lenient_dialect() {
    let admitted = [
        "~> 1",
        "~> 0",
        "~> 1.15",
        "1.15.5.0",
        "v1.15.5",
        "=1.15.5+x",
        "> 1.15",
        ">=1,<2",
        " >  1 ",
        "01.15.5",
    ];
    let excluded = ["~> 1.14.0", "~> 1.15.5.0", "1.15", "!= 1.15.5", "~> 1.16", "< 1.15.5"];
    let malformed =
        [">= 1 < 2", "", ">= 1,", "=> 1", "== 1.15.5", "1.*", "1.", ">", "99999999999999999999"];
    for (texts, verdict) in
        [(&admitted[..], Some(true)), (&excluded, Some(false)), (&malformed, None)]
    {
        for text in texts {
            assert_eq!(allows(Constraints::parse(text), "1.15.5"), verdict, "{text}");
        }
    }
}

#[test]
fn the_provider_dialect() {
    let admitted = ["~> 3", "~> 3.2", "3.3", "> 3", "<= 3.3", "!= 3", ">= 3.0.0-beta", "03.3.0"];
    let excluded = ["~> 2", "~> 3.2.0", "3", "> 3.3", "<= 3", "!= 3.3", "3.3.0+x"];
    let malformed = [">=  3", "3.3.0beta", "v3.3.0", "3.3.0.0"];
    for (texts, verdict) in
        [(&admitted[..], Some(true)), (&excluded, Some(false)), (&malformed, None)]
    {
        for text in texts {
            assert_eq!(allows(Constraints::parse_for_provider(text), "3.3.0"), verdict, "{text}");
        }
    }
}

#[test]
fn a_prerelease_is_chosen_only_by_name() {
    for (text, verdict) in
        [("2.0.0-rc1", true), (">= 1", false), (">= 2.0.0-rc1", false), ("2.0.0", false)]
    {
        assert_eq!(allows(Constraints::parse(text), "2.0.0-rc1"), Some(verdict), "{text}");
        assert_eq!(
            allows(Constraints::parse_for_provider(text), "2.0.0-rc1"),
            Some(verdict),
            "{text}"
        );
    }
}

#[test]
fn versions_sort_by_precedence() {
    let texts = [
        "0.9.0",
        "1.0.0-2",
        "1.0.0-10",
        "1.0.0-a",
        "1.0.0-a.1",
        "1.0.0",
        "1.0.0+b",
        "1.0.0.1",
        "1.2.0",
        "1.10.0",
    ];
    let versions = texts.map(|text| text.parse::<Version>().unwrap());
    assert!(versions.is_sorted_by(|a, b| a < b));
    assert_eq!(versions.map(|version| version.to_string()), texts);
}

#[test]
fn constraints_print_as_in_a_lock_file() {
    let constraints =
        Constraints::parse_for_provider("< 8, ~> 3, >=3, != 3.1, = 3.3, ~> 3.0.0, >= 3.0").unwrap();
    assert_eq!(constraints.to_string(), ">= 3.0.0, ~> 3.0.0, ~> 3.0, != 3.1.0, 3.3.0, < 8.0.0");
}
