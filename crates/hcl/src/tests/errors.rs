use super::{run, show};
use crate::{FileId, parse_file};

/// Each file with the lines and summaries that Terraform reports for it, sorted.
const MISTAKES: &[(&str, &[&str])] = &[
    ("x = \"a\nb\"\n", &["1: Invalid multi-line string", "1: Unterminated template string"]),
    ("x = \"abc", &["1: Unterminated template string"]),
    (
        "x = \"abc\ny = 1\nz = \"d\"\n",
        &[
            "1: Invalid multi-line string",
            "1: Unterminated template string",
            "2: Invalid multi-line string",
            "3: Invalid multi-line string",
        ],
    ),
    ("x = f(1)\n + 2\n", &["2: Argument or block definition required"]),
    ("x = a.\nb\n", &["1: Invalid attribute name", "2: Argument or block definition required"]),
    ("x = a.0.1\n", &["1: Invalid legacy index syntax"]),
    ("x = [for x inl : x]\n", &["1: Invalid 'for' expression"]),
    ("x = [for x in l : x iftrue]\n", &["1: Invalid 'for' expression"]),
    (
        "x = \"%{ if c }\"a\"%{ endif }\"\n",
        &["1: Missing newline after argument", "1: Unexpected end of template"],
    ),
    ("x = {for = 1}\n", &["1: Invalid 'for' expression"]),
    ("x = \"\\b\"", &["1: Invalid escape sequence"]),
    ("x = \"\\/\"", &["1: Invalid escape sequence"]),
    ("x = \"\\ud800\"", &["1: Invalid escape sequence"]),
    ("x = \"\\u12\"", &["1: Invalid escape sequence"]),
    ("x = 1.2.3\n", &["1: Invalid number literal"]),
    ("x = 1 +\ny = 2\n", &["1: Invalid expression"]),
    ("x =", &["1: Missing expression"]),
    ("x = 1,\n", &["1: Unexpected comma after argument"]),
    ("x = 1 2\n", &["1: Missing newline after argument"]),
    ("x = 1\nx = 2\n", &["2: Attribute redefined"]),
    ("\"x\" = 1\n", &["1: Invalid argument name"]),
    (
        "x\ny\n",
        &["1: Argument or block definition required", "2: Argument or block definition required"],
    ),
    ("a { b = 1, c = 2 }\n", &["1: Invalid single-argument block definition"]),
    ("a { b = 1\n}\n", &["1: Invalid single-argument block definition"]),
    ("a { b {} }\n", &["1: Argument definition required"]),
    (
        "a { b = }\n\nc = 1\n",
        &["1: Invalid expression", "2: Invalid single-argument block definition"],
    ),
    ("a {\n}\nb {\n  c = 1\n", &["3: Unclosed configuration block"]),
    ("a {\n}\n}\n", &["3: Argument or block definition required"]),
    ("a b = {\n}\n", &["1: Invalid block definition"]),
    ("a b\n{\n}\n", &["1: Invalid block definition"]),
    ("a {} b {}\n", &["1: Missing newline after block definition"]),
    ("a \"${b}\" {}\n", &["1: Invalid string literal"]),
    (
        "a \"b {\n}\n",
        &[
            "1: Invalid multi-line string",
            "1: Invalid string literal",
            "2: Invalid multi-line string",
        ],
    ),
    ("x = [1\n2]\n", &["2: Missing item separator"]),
    ("x = [\n1", &["1: Unterminated tuple constructor expression"]),
    ("x = {\na = 1 b = 2\n}\n", &["2: Missing attribute separator"]),
    ("x = {\na\n}\n", &["2: Missing attribute value"]),
    ("x = {\na {}\n}\n", &["2: Missing key/value separator"]),
    ("x = {\na = 1\n", &["3: Missing expression"]),
    ("x = f(1\n", &["1: Unterminated function call"]),
    ("x = f(1\ny = 2\n", &["2: Missing argument separator"]),
    ("x = f(a..., b)\n", &["1: Missing closing parenthesis"]),
    ("x = a::b\n", &["1: Missing open parenthesis"]),
    ("x = a::1()\n", &["1: Missing function name"]),
    ("x = (1\ny = 2\n", &["2: Unbalanced parentheses"]),
    ("x = a[1\ny = 2\nz = 3\n", &["4: Missing close bracket on index"]),
    ("x = a[*\n", &["2: Missing close bracket on splat index"]),
    ("x = a.*.b.*.c\n", &["1: Nested splat expression not allowed"]),
    (
        "x = c ? 1\n: 2\n",
        &["1: Missing false expression in conditional", "2: Argument or block definition required"],
    ),
    ("x = [for v in l : v => v]\n", &["1: Invalid 'for' expression"]),
    ("x = {for v in l : v}\n", &["1: Invalid 'for' expression"]),
    ("x = [for v in l : v...]\n", &["1: Invalid 'for' expression"]),
    (
        "x = \"${a\"\n",
        &["1: Invalid multi-line string", "1: Unclosed template interpolation sequence"],
    ),
    ("x = \"${a:b}\"\n", &["1: Extra characters after interpolation expression"]),
    ("x = \"${}\"\n", &["1: Invalid expression"]),
    ("x = \"%{ fi }\"\n", &["1: Invalid template control keyword"]),
    ("x = \"%{}\"\n", &["1: Invalid template directive"]),
    ("x = \"%{ for 1 }\"\n", &["1: Invalid 'for' directive"]),
    ("x = \"%{ endif }\"\n", &["1: Unexpected endif directive"]),
    ("x = <<E\n%{ if a }\n%{ endfor }\nE\n", &["3: Unexpected endfor directive"]),
    ("x = <<E\n%{ if a }\nE\n", &["3: Unexpected end of template"]),
    ("x = <<E\na\nE", &["3: Unterminated template string"]),
    (
        "x = <<E \na\nE\n",
        &[
            "1: Invalid expression",
            "2: Argument or block definition required",
            "3: Argument or block definition required",
        ],
    ),
    ("x = <<E\na\rb\nE\n", &["2: Invalid character", "2: Unterminated template string"]),
    (
        "x = 'a'\ny = 'b'\nz = 'c'\n",
        &["1: Invalid character", "1: Invalid expression", "2: Invalid character"],
    ),
    ("x = “a”\n", &["1: Invalid character", "1: Invalid expression"]),
    ("x =\u{a0}1\n", &["1: Invalid character", "1: Invalid expression"]),
    ("x = 1;\ny = 2;\n", &["1: Invalid character", "1: Missing newline after argument"]),
    ("x = a & b\n", &["1: Missing newline after argument", "1: Unsupported operator"]),
    ("x = ${a}\n", &["1: Invalid character", "1: Invalid expression"]),
    ("x = 1\n/* a\n", &["2: Argument or block definition required"]),
    (
        "x = )\ny = )\nz = a.\nw = f(1 2)\n",
        &["1: Invalid expression", "3: Invalid attribute name", "4: Missing argument separator"],
    ),
];

#[test]
fn mistakes_are_reported_where_terraform_reports_them() {
    for (text, expected) in MISTAKES {
        let mut found = run(text, parse_file).1;
        found.sort();
        found.dedup();
        assert_eq!(found, *expected, "{text}");
    }
}

#[test]
fn the_first_error_names_the_cause() {
    for (text, cause) in [
        ("x = “a”", "curly quote"),
        ("x = 'a'", "Single quotes"),
        ("x =\u{a0}1", "non-breaking space"),
        ("x = 1\u{200b}", "U+200B"),
        ("x = 1\n\u{feff}y = 2", "byte order mark"),
        ("x = 1\ry = 2", "carriage return"),
        ("x = <<E \na\nE\n", "not even a space"),
        ("x = <<E\na\nE", "line break after it"),
        ("x = 1\n/* a", "no */ closes"),
        ("x = 1\n+ 2", "parentheses"),
        ("\nx = 1\nx = 2", "line 2"),
        ("x = a[1\ny = 2\n\n\n", "line 2"),
        ("x = \"%{ endfro }\"", "Did you mean \"endfor\"?"),
    ] {
        let (_, diagnostics) = parse_file(text, FileId::default());
        assert!(diagnostics[0].detail.contains(cause), "{diagnostics}");
    }
}

#[test]
fn utf16_gets_one_error() {
    let text: String = "a {\n  b = 1\n}\n".chars().flat_map(|c| [c, '\0']).collect();
    let (_, diagnostics) = parse_file(&text, FileId::default());
    assert_eq!(diagnostics.len(), 1);
    assert!(diagnostics[0].detail.contains("UTF-16"));
}

#[test]
fn details_do_not_repeat_literals() {
    for text in ["x = 1 hunter2", "x = 1 \"hunter2\"", "x = [1 hunter2]", "x = \"hunter2"] {
        let (_, diagnostics) = parse_file(text, FileId::default());
        assert!(
            diagnostics.has_errors() && !diagnostics.to_string().contains("hunter2"),
            "{diagnostics}"
        );
    }
}

#[test]
fn the_rest_of_a_file_survives_a_mistake() {
    let (body, errors) = run("a {\n  x = [1 2]\n  y = 3\n}\nb \"c\" {\n  z = 4\n}\n", parse_file);
    assert_eq!(errors, ["2: Missing item separator"]);
    assert_eq!(show::content(&body.items()), "a{x=? y=3} b/c{z=4}");
}
