//! What several targets ask of a parser's result.

use terrane_hcl::{Body, Diagnostics, FileId, Sources};
use terrane_state::{Revision, State};

/// Parses the text, and quotes the source at every span that comes of it, as an error message would.
pub fn parse(text: &str, parser: fn(&str, FileId) -> (Body, Diagnostics)) -> (Body, bool) {
    let mut sources = Sources::default();
    let file = sources.add("fuzz", text);
    let (body, diagnostics) = parser(text, file);
    let mut spans: Vec<_> = diagnostics.iter().filter_map(|each| each.subject).collect();
    let mut bodies = vec![body.clone()];
    while let Some(body) = bodies.pop() {
        let content = body.items();
        for attribute in content.attributes {
            attribute.expr.visit(&mut |expr| spans.push(expr.span));
        }
        for block in content.blocks {
            spans.push(block.header);
            bodies.push(block.body);
        }
    }
    for span in spans {
        assert!(text.get(span.range()).is_some(), "{span:?} is not a part of the text");
        sources.position(file, span.start);
    }
    sources.enclosing_block(file, text.len() as u32 / 2);
    (body, !diagnostics.has_errors())
}

/// A state that was accepted can be stored, and is then read back as it was.
pub fn store(state: &State, revision: &Revision) {
    let stored = state.encode(revision);
    let (state, revision) = State::decode(&stored).expect("a stored state is readable");
    assert_eq!(String::from_utf8(state.encode(&revision)), String::from_utf8(stored));
}
