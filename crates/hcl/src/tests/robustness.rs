use crate::{
    Body, BodySchema, Diagnostics, FileId, MAX_DEPTH, STACK_SIZE, Span, enclosing_block,
    parse_expression, parse_file, parse_json_file, parse_template, parse_traversal,
};

type Parse = fn(&str, FileId) -> (Body, Diagnostics);

/// Every span in a body.
fn spans(body: &Body, found: &mut Vec<Span>) {
    let items = body.items();
    found.push(body.missing_item_span());
    for attribute in &items.attributes {
        found.extend([attribute.span, attribute.name_span]);
        attribute.expr.visit(&mut |expr| found.push(expr.span));
    }
    for block in &items.blocks {
        found.extend([block.span, block.header]);
        spans(&block.body, found);
    }
}

#[test]
fn depth_is_limited_for_every_kind_of_nesting() {
    // The text before, the part repeated on the way in, the core, the part on the way out, the rest.
    let shapes: &[(Parse, [&str; 5])] = &[
        (parse_file, ["x = ", "(", "1", ")", ""]),
        (parse_file, ["x = ", "[", "1", "]", ""]),
        (parse_file, ["x = ", "{a = ", "1", "}", ""]),
        (parse_file, ["x = ", "f(", "1", ")", ""]),
        (parse_file, ["x = ", "a[", "b", "]", ""]),
        (parse_file, ["x = ", "[for v in l : ", "1", "]", ""]),
        (parse_file, ["x = ", "\"a${", "1", "}\"", ""]),
        (parse_file, ["x = ", "\"%{ if ", "c", "}%{ endif }\"", ""]),
        (parse_file, ["x = \"", "%{ if c }", "a", "%{ endif }", "\""]),
        (parse_file, ["x = ", "!", "a", "", ""]),
        (parse_file, ["x = ", "a ? b : ", "c", "", ""]),
        (parse_file, ["x = ", "a * b + ", "1", "", ""]),
        (parse_file, ["x = ", "", "a", "[k]", ""]),
        (parse_file, ["x = ", "", "a", "[*]", ""]),
        (parse_file, ["", "a {\n", "", "}\n", ""]),
        (parse_json_file, ["{\"x\": ", "[", "1", "]", "}"]),
        (parse_json_file, ["", "{\"x\": ", "1", "}", ""]),
    ];
    let check = move || {
        for (parse, [before, open, core, close, after]) in shapes {
            // A string and the directive in it are a level each.
            let limit = if open.starts_with("\"%") { MAX_DEPTH / 2 } else { MAX_DEPTH };
            for (depth, errors) in [(limit - 5, &[][..]), (limit + 5, &["Nesting too deep"])] {
                let text =
                    [before, &*open.repeat(depth), core, &*close.repeat(depth), after].concat();
                let (body, diagnostics) = parse(&text, FileId::default());
                let summaries: Vec<_> =
                    diagnostics.iter().map(|found| &found.summary).take(1).collect();
                assert_eq!(summaries, errors, "{open}{core}{close} at {depth}");
                spans(&body, &mut Vec::new());
            }
        }
    };
    // Half, to leave room for the caller.
    std::thread::Builder::new().stack_size(STACK_SIZE / 2).spawn(check).unwrap().join().unwrap();
}

#[test]
fn chains_inside_chains_add_up_and_chains_side_by_side_do_not() {
    let chain = " + 1".repeat(MAX_DEPTH * 2 / 3);
    let check = move || {
        let fails = |text: String| parse_expression(&text, FileId::default()).1.has_errors();
        assert!(fails(format!("(1{chain}){chain}")));
        assert!(!fails(format!("[1{chain}, 1{chain}]")));
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(check).unwrap().join().unwrap();
}

const SAMPLES: [&str; 4] = [
    "a \"b\" c {\n  d { e = -1.5e3 * f::g(h[*].i[0], j.*.0...) } # é\n  k = [for l, m in {n = 1} : m if !l ? 1 : 2]\n}\n",
    "x = <<-E\n  %{ for a in b ~}\n  é${\"c\\u00e9${d}\"} $${\n  %{ if e }%{ else }%{ endif }%{ endfor }\n  E\n/* f */",
    r#"{"a": {"b": {"c": [{"d": "é\n${e[\"\ud83d\ude00\"]}"}, null, -1.5e3]}}, "//": true}"#,
    "a.b[\"é\"][0]",
];

#[test]
fn mutated_text_never_panics_and_spans_stay_inside_it() {
    let alphabet: Vec<char> = SAMPLES.concat().chars().chain("\r\0\u{feff}'\t".chars()).collect();
    let schema = BodySchema::new().required("x").block("a", &["type", "name"]);
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..4000 {
        let mut chars: Vec<char> = SAMPLES[round % SAMPLES.len()].chars().collect();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..=chars.len());
            let end =
                chars.len().min(start + if random.u8(..20) == 0 { 100 } else { random.usize(..3) });
            let inserted = (0..random.usize(..3)).map(|_| alphabet[random.usize(..alphabet.len())]);
            chars.splice(start..end, inserted);
        }
        let (text, file) = (String::from_iter(chars), FileId::default());
        let mut found = Vec::new();
        let mut diagnostics = parse_traversal(&text, file).1;
        for parse in [parse_file, parse_json_file] {
            let (body, errors) = parse(&text, file);
            diagnostics.append(errors);
            diagnostics.append(body.content(&schema).1);
            spans(&body, &mut found);
        }
        for parse in [parse_expression, parse_template] {
            let (expr, errors) = parse(&text, file);
            diagnostics.append(errors);
            expr.visit(&mut |inner| found.push(inner.span));
        }
        found.extend(
            diagnostics
                .iter()
                .flat_map(|error| [error.subject.unwrap()].into_iter().chain(error.context)),
        );
        for span in found {
            assert!(text.get(span.range()).is_some(), "{span:?} in {text:?}");
        }
        enclosing_block(&text, random.u32(..200));
    }
}
