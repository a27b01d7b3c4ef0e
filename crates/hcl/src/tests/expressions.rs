use super::{run, show, valid};
use crate::{ExprKind, Sources, parse_expression, parse_file, parse_template, parse_traversal};

/// Each expression is an argument's value, where line breaks matter. CRLF must not change the tree.
fn check(cases: &[(&str, &str)]) {
    for (source, tree) in cases {
        for line_end in ["\n", "\r\n"] {
            let text = format!("x = {source}\n").replace('\n', line_end);
            let shown = show::content(&valid(&text, parse_file).items()).replace(r"\r\n", r"\n");
            assert_eq!(shown, format!("x={tree}"), "{text}");
        }
    }
}

#[test]
fn operators() {
    check(&[
        ("1 - 2 - 3", "(Subtract (Subtract 1 2) 3)"),
        ("1 -1", "(Subtract 1 1)"),
        ("!true == false", "(Equal (Not true) false)"),
        (
            "a || b && c != d <= e + f % -g.h",
            "(Or a (And b (NotEqual c (LessOrEqual d (Add e (Modulo f (Negate g.h)))))))",
        ),
        (
            "a / b * c >= d > e < f",
            "(Less (Greater (GreaterOrEqual (Multiply (Divide a b) c) d) e) f)",
        ),
        ("a ? b ? 1 : 2 : c ? 3 : null", "(? a (? b 1 2) (? c 3 null))"),
        ("(!\ntrue)", "((Not true))"),
        ("(-\n1)", "((Negate 1))"),
        ("1 /* a */ + /* b\n */ 2 # c", "(Add 1 2)"),
        (
            "[1e3, 1e400, 1.5E-2, 007, 123456789012345678901234567890]",
            "[1e3 1e400 1.5E-2 007 123456789012345678901234567890]",
        ),
    ]);
}

#[test]
fn steps_and_calls() {
    check(&[
        ("a.0.b[\"k\"][1]", "a[0].b[\"k\"][1]"),
        ("a.n-1", "a.n-1"),
        ("a.b[k].c[0]", "(index (attr (index a.b k) c) 0)"),
        ("a[\n0\n]", "a[0]"),
        ("(a).b", "(attr (a) b)"),
        ("o.*.c[0]", "(index (Attribute o*.c) 0)"),
        ("o.*.c.0", "(Attribute o*.c[0])"),
        ("o[*].c[0]", "(Full o*.c[0])"),
        ("o[*].a[*].b", "(Full o*.a(*.b))"),
        ("o[*].a.*.b[0]", "(Full o*.a(*.b)[0])"),
        ("provider::ns::fn()", "provider::ns::fn()"),
        ("f(\n1, // one\n2,\n)", "f(1 2)"),
        ("f(a, b...)[0]", "(index f(a b...) 0)"),
    ]);
}

#[test]
fn collections() {
    check(&[
        ("[\n1,\n\n2,\n]", "[1 2]"),
        (
            "{a: 1, (k) = 2, \"q\" = 3\n é = 4, a.b = 5, 6 = 7}",
            "{:a=1 (k)=2 \"q\"=3 :é=4 a.b=5 6=7}",
        ),
        ("{a = 1, a = 2}", "{:a=1 :a=2}"),
        ("{null = 1, true = 2}", "{:null=1 :true=2}"),
        ("{a = 1, for = 2}", "{:a=1 :for=2}"),
        ("{a = f(1) > 0 ? 1 : null\n (k) = 2}", "{:a=(? (Greater f(1) 0) 1 null) (k)=2}"),
        ("[for in in l : in]", "(for in l in)"),
        ("[for\n v in l : v]", "(for v l v)"),
        ("{\n for k, v in m : v => k... if k != 1}", "(for k,v m v=>k... if (NotEqual k 1))"),
        ("{for x in l : x => c\n ? 1\n : 2}", "(for x l x=>(? c 1 2))"),
        ("[for x in c\n ? a : b : x]", "(for x (? c a b) x)"),
    ]);
}

#[test]
fn quoted_strings() {
    check(&[
        (r#""""#, r#""""#),
        (r#""a\t\"\\\u00e9\U0001F600""#, r#""a\t\"\\é😀""#),
        (r#""$${a} %%{b} $$ 5% $$${c} $""#, r#""${a} %{b} $$ 5% $${c} $""#),
        (r#""${x}""#, "(wrap x)"),
        (r#"" ${~1~} ""#, "<1>"),
        (r#""a${"b${"}"}"}${{k = 1}.k}""#, r#"<"a" <"b" "}"> (attr {:k=1} k)>"#),
        (r#""%{ for x in [1,2] }${x}\n%{ endfor }""#, r#"<(for x [1 2] <x "\n">)>"#),
        (r#""a %{~if c~} b %{~else~} c %{~endif~} d""#, r#"<"a" (if c <"b"> <"c">) "d">"#),
        ("\"%{ if a\n && b }y%{ endif }\"", r#"<(if (And a b) <"y"> <>)>"#),
    ]);
}

#[test]
fn heredocs() {
    check(&[
        ("<<E\nE", r#""""#),
        ("<<E\n \\n \"q\" $${x}\n  E  ", r#"" \\n \"q\" ${x}\n""#),
        ("<<E\na\nE.txt\nE", r#""a\nE.txt\n""#),
        ("<<E\n${x}E\nE", r#"<x "E\n">"#),
        ("[<<A\nx\nA\n, <<B\ny\nB\n]", r#"["x\n" "y\n"]"#),
        ("<<-E\n  a\n   \n  b\n  E", r#""a\n   \nb\n""#),
        ("<<-E\n\t\ta\n\t  b\n\tE", r#""a\n b\n""#),
        ("<<-E\n${x}\n    b\n  E", r#"<x "\n    b\n">"#),
        (
            "<<-E\n  %{ for x in l }\n    v${x}\n  %{ endfor }\n  E",
            r#"<(for x l <"\n  v" x "\n">) "\n">"#,
        ),
        (
            "<<-E\n    %{ if true ~}\n    yes\n    %{ endif ~}\n    z\n    E",
            r#"<(if true <"    yes\n"> <>) "    z\n">"#,
        ),
        ("<<E\na\n\n  ${~x~}\n\nb\nE", r#"<"a\n\n" x "\nb\n">"#),
    ]);
}

#[test]
fn bare_templates() {
    for (text, tree) in [
        ("", r#""""#),
        ("\u{feff}a \"\\n\" $", r#""a \"\\n\" $""#),
        ("${x}", "(wrap x)"),
        ("$$\r\n${~x}", r#"<"$$" x>"#),
        ("5% \n${~x}$\r\n${~x}", r#"<"5% " x "$\r" x>"#),
        ("a\r${x}", r#""a\r${x}""#),
        ("%{ for k, v in m ~}\n${k}\n%{ endfor ~}\n", r#"<(for k,v m <k "\n">)>"#),
    ] {
        assert_eq!(show::expr(&valid(text, parse_template)), tree);
    }
}

#[test]
fn a_lone_expression_may_take_several_lines() {
    assert_eq!(show::expr(&valid("\n1\n+ 2\n", parse_expression)), "(Add 1 2)");
    assert_eq!(run("1 2", parse_expression).1, ["1: Extra characters after expression"]);
    assert_eq!(run("", parse_expression).1, ["1: Missing expression"]);
}

#[test]
fn lone_traversals() {
    let address = "module.a[\"k\\\"\"].b[0]";
    assert_eq!(valid(address, parse_traversal).to_string(), address);
    for (text, summary) in [
        ("", "Variable name required"),
        ("a.0", "Attribute name required"),
        ("a[k]", "Index value required"),
        ("a[0", "Unclosed index brackets"),
        ("a b", "Invalid character"),
        ("a[\"${k}\"]", "Invalid string literal"),
    ] {
        assert_eq!(run(text, parse_traversal).1, [format!("1: {summary}")], "{text}");
    }
}

#[test]
fn spans_cover_their_text() {
    let text = "-a.b[0] + ns::f(x[k].y, \"s${z[*].w}\") ? [1] : {}";
    let mut sources = Sources::default();
    let (expr, _) = parse_expression(text, sources.add("main.tf", text));
    let mut seen = Vec::new();
    expr.visit(&mut |each| {
        seen.push(each.span);
        match &each.kind {
            ExprKind::Traversal(traversal) => {
                seen.extend(traversal.steps.iter().map(|step| step.span))
            }
            ExprKind::Call(call) => {
                seen.extend([call.name_span, call.open_paren, call.close_paren])
            }
            ExprKind::Attr { step_span, .. } | ExprKind::Index { step_span, .. } => {
                seen.push(*step_span)
            }
            ExprKind::Splat(splat) => seen.push(splat.marker_span),
            _ => {}
        }
    });
    let seen: Vec<_> = seen[2..].iter().map(|&span| sources.slice(span)).collect();
    assert_eq!(sources.slice(expr.span), text);
    assert_eq!(
        seen.join(" | "),
        "-a.b[0] | a.b[0] | .b | [0] | ns::f(x[k].y, \"s${z[*].w}\") | ns::f | ( | ) | x[k].y | .y | x[k] | [k] | x | k \
         | \"s${z[*].w}\" | z[*].w | [*] | z | [1] | 1 | {}"
    );
}

#[test]
fn only_free_variables_are_visited() {
    for (text, free) in [
        ("[for k, v in v.all : [k, v.a, w] if v.ok]", "v.all w"),
        ("[[for v in l : v], v]", "l v"),
        ("\"%{ for x in xs }${x}%{ if c }${y}%{ endif }%{ endfor }${x}\"", "xs c y x"),
        ("{a = b, (c) = d[*].e[f]}", "b c d f"),
        ("a.b[0][i].c", "a.b[0] i"),
    ] {
        let mut seen = Vec::new();
        valid(text, parse_expression)
            .visit_traversals(&mut |traversal| seen.push(traversal.to_string()));
        assert_eq!(seen.join(" "), free, "{text}");
    }
}

#[test]
fn calls_are_visited_outermost_first() {
    let mut seen = Vec::new();
    valid("f(g(1), \"a${p::q::h()}\")", parse_expression)
        .visit_calls(&mut |call| seen.push(call.name.clone()));
    assert_eq!(seen.join(" "), "f g p::q::h");
}
