//! Names the block around a place, for the heading of an error's snippet.

use crate::json::{parse_value, property};
use crate::{Block, Expr, ExprKind, FileId, Span, parse_file, quote};

/// The top-level block around `offset`, such as `resource "a" "b"`. In JSON it is the path to the
/// innermost object or array, such as `resource.a.b`.
pub fn enclosing_block(text: &str, offset: u32) -> Option<String> {
    Outline::of(text).describe(offset)
}

pub(crate) enum Outline {
    /// Each top-level block's span and header.
    Native(Vec<(Span, String)>),
    Json(Expr),
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        // No native file can start with a bracket.
        if text.trim_start().starts_with(['{', '[']) {
            return Outline::Json(parse_value(text, FileId::default()).0);
        }
        let blocks = parse_file(text, FileId::default()).0.items().blocks;
        Outline::Native(blocks.iter().map(|block| (block.span, header(block))).collect())
    }

    pub fn describe(&self, offset: u32) -> Option<String> {
        match self {
            Outline::Native(blocks) => {
                around(blocks, offset, |block| block.0).map(|(_, block)| block.1.clone())
            }
            Outline::Json(root) => {
                let mut path = String::new();
                let mut value = root;
                while let Some((step, inner)) = json_step(value, offset)
                    && matches!(inner.kind, ExprKind::Object(_) | ExprKind::Tuple(_))
                {
                    path += &step;
                    value = inner;
                }
                (!path.is_empty()).then(|| path.strip_prefix('.').unwrap_or(&path).to_owned())
            }
        }
    }
}

fn header(block: &Block) -> String {
    block.labels.iter().fold(block.kind.to_string(), |text, label| text + " " + &quote(&label.text))
}

fn json_step(value: &Expr, offset: u32) -> Option<(String, &Expr)> {
    if let Some(items) = value.as_list() {
        return around(items, offset, |item| item.span)
            .map(|(index, item)| (format!("[{index}]"), item));
    }
    let (_, item) = around(value.as_map()?, offset, |item| item.value.span)?;
    Some((format!(".{}", property(item)?.name), &item.value))
}

/// The item that covers `offset`, of items in source order, and its index.
fn around<T>(items: &[T], offset: u32, span: impl Fn(&T) -> Span) -> Option<(usize, &T)> {
    let index = items.partition_point(|item| span(item).end <= offset);
    items.get(index).filter(|item| span(item).start <= offset).map(|item| (index, item))
}
