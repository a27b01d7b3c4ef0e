//! Unless a test says otherwise, its expectations were recorded from Terraform 1.15.5.

use super::format;

fn check(cases: &[(&str, &str)]) {
    for (written, canonical) in cases {
        assert_eq!(format(written), *canonical, "{written}");
        assert_eq!(format(canonical), *canonical, "a second pass over {written}");
    }
}

#[test]
fn spacing() {
    check(&[
        ("a=[1 ,2,{b=3},{ },[ ] , ]\n", "a = [1, 2, { b = 3 }, {}, [], ]\n"),
        ("a=f ( b , c ... )+p :: q :: f (1)\n", "a = f(b, c...) + p::q::f(1)\n"),
        ("a=b . c [ 0 ] . * . d [ * ]\n", "a = b.c[0].*.d[*]\n"),
        ("a=- 1-2*- b&&! c?- 1:( - 2 )\n", "a = -1 - 2 * -b && !c ? -1 : (-2)\n"),
        ("a=[for x in[1]:x if -x>0]\n", "a = [for x in [1] : x if - x > 0]\n"),
        ("a={for k,v in m:k=>-v...}\n", "a = { for k, v in m : k => - v... }\n"),
        ("b{c=1}\nd{ }\n", "b { c = 1 }\nd {}\n"),
        ("a=[0.1  .3,b.0. e5,b.0 .c,b.0 .1]\n", "a = [0.1 .3, b.0 .e5, b.0.c, b.0 .1]\n"),
        ("a=b/*c*/+1\n", "a = b /*c*/ + 1\n"),
    ]);
}

#[test]
fn templates() {
    check(&[
        (
            "a=\"x  ${ b }${ -1 } $${ c } %{ if d ~}e%{~ endif }\"\n",
            "a = \"x  ${b}${- 1} $${ c } %{if d~}e%{~endif}\"\n",
        ),
        ("a=\"x${{b=1}}\"\n", "a = \"x${ { b = 1 } }\"\n"),
        (
            "b {\na=<<-E\n\t  x  ${ c }\n      E\n    dd=1\n}\n",
            "b {\n  a  = <<-E\n\t  x  ${c}\n      E\n  dd = 1\n}\n",
        ),
        ("a=f(<<E\n${ b }\nE\n,1)\n", "a = f(<<E\n${b}\nE\n, 1)\n"),
    ]);
}

#[test]
fn indentation() {
    check(&[
        ("b {\n\tc {\na=1\n      }\n   \n}\n", "b {\n  c {\n    a = 1\n  }\n\n}\n"),
        ("a=f([{\nb=1\n},{\nc=2\n}\n])\n", "a = f([{\n  b = 1\n  }, {\n  c = 2\n  }\n])\n"),
        ("b {\n# c\n/* d\n e */\n}\n", "b {\n  # c\n  /* d\n e */\n}\n"),
        ("b {\r\na=1 # c\r\n\r\nbb=2\r\n}\r\n", "b {\r\n  a = 1 # c\r\n\r\n  bb = 2\r\n}\r\n"),
        ("\u{feff}  a=1 \t", "a = 1  "),
        ("", ""),
    ]);
}

#[test]
fn alignment() {
    check(&[
        ("a=1\nbbb=2\n\ncc=3\n# d\ne=4\n", "a   = 1\nbbb = 2\n\ncc = 3\n# d\ne = 4\n"),
        ("a=1\nbbb=[\n]\ncc={}\nd=4\n", "a = 1\nbbb = [\n]\ncc = {}\nd  = 4\n"),
        (
            "a=1 # x\nbb=\"long\"// y\nc=2\nd=3    # z\n",
            "a  = 1      # x\nbb = \"long\" // y\nc  = 2\nd  = 3 # z\n",
        ),
        (
            "a={\n\"e\u{301}日本\"=1\nb=2\ncc:3\n}\n",
            "a = {\n  \"e\u{301}日本\" = 1\n  b     = 2\n  cc : 3\n}\n",
        ),
    ]);
}

#[test]
fn labels() {
    check(&[
        ("b c\"d\"  e{}\n", "b \"c\" \"d\" \"e\" {}\n"),
        ("b /*1*/ c /*2*/ d /*3*/ {}\n", "b \"c\" \"d\" /*3*/ {}\n"),
        ("b \"e\\u0301\\u0041\\t\" \"\" {}\n", "b \"éA\\t\" \"\" {}\n"),
    ]);
}

#[test]
fn types() {
    check(&[
        ("variable a {\ntype=\"string\"\n}\n", "variable \"a\" {\n  type = string\n}\n"),
        (
            "variable b { type=\"list\" }\nvariable c { type=\"map\" }\n",
            "variable \"b\" { type = list(string) }\nvariable \"c\" { type = map(string) }\n",
        ),
        (
            "variable a { type=list }\nvariable b { type=map }\n",
            "variable \"a\" { type = list(any) }\nvariable \"b\" { type = map(any) }\n",
        ),
        ("variable c { type=set }\n", "variable \"c\" { type = set(any) }\n"),
        (
            "variable a {\ntype=\"${list}\"\nb { type=list }\n}\n",
            "variable \"a\" {\n  type = \"${list}\"\n  b { type = list }\n}\n",
        ),
        ("c {\nvariable { type=\"map\" }\n}\n", "c {\n  variable { type = \"map\" }\n}\n"),
    ]);
}

#[test]
fn interpolations() {
    check(&[
        ("a=\"${b}\"\nc=\"${~ f(\"${d}\") ~}\" # e\n", "a = b\nc = f(\"${d}\") # e\n"),
        (
            "a=\"${b}${c}\"\nd=[\"${e}\"]\nf=\" ${g}\"\n",
            "a = \"${b}${c}\"\nd = [\"${e}\"]\nf = \" ${g}\"\n",
        ),
        ("a=<<E\n${b}\nE\n", "a = <<E\n${b}\nE\n"),
        ("a=\"${\nb\n}\"\n", "a = b\n"),
        ("a=\"${b?\nc:\nd}\"\n", "a = (b ?\n  c :\nd)\n"),
        ("a=\"${(b+\nc)}\"\n", "a = (b +\nc)\n"),
        ("a=\"${b # c\n}\" # d\n", "a = b # c\n# d\n"),
        ("a=\"${<<E\nb\nE\n}\"\n", "a = <<E\nb\nE\n"),
        ("a=\"${f(<<E\n${b}\nE\n)}\"\n", "a = \"${f(<<E\n${b}\nE\n)}\"\n"),
    ]);
}

#[test]
fn each_pass_unwraps_one_layer() {
    assert_eq!(format("a = \"${\"${b}\"}\"\n"), "a = \"${b}\"\n");
}

/// Terraform drops the labels with a `$` and the keys, and unwraps the rest into syntax errors.
#[test]
fn code_that_terraform_would_damage_is_kept() {
    let texts = [
        "b \"a$b\" \"$${c}\" \"d\" {}\n",
        "a = b[true][null]\n",
        "a = \"${(b)\n+ (c)}\"\n",
        "a = \"${b + # c\nd}\"\n",
        "b { a = \"${c # d\n}\" }\n",
        "a = \"${<<E\nb\nE\n}\" # c\n",
        "a = \"${b ? c :\n  <<E\nd\nE\n}\"\n",
    ];
    check(&texts.map(|text| (text, text)));
}

#[test]
fn text_that_does_not_parse_is_kept() {
    check(&["a=(\n", "a=1\na=2\n", "b c{a=\"${d}\n"].map(|text| (text, text)));
}

/// Large enough that a quadratic pass would be noticed.
#[test]
fn long_runs_and_long_lines() {
    let lines = |line: fn(u32) -> String| (10_000..20_000).map(line).collect::<String>();
    let written = lines(|n| format!("a{n}=\"${{b}}\"#c\n"));
    assert!(format(&written) == lines(|n| format!("a{n} = b #c\n")));
    let written = format!("a={{{}}}\n", lines(|n| format!("k{n}=1,")));
    assert!(format(&written) == format!("a = {{ {}}}\n", lines(|n| format!("k{n} = 1, "))));
}
