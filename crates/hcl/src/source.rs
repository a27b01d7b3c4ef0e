//! Source files and places in them.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::graphemes;
use crate::outline::Outline;

/// A file of a [`Sources`]. The default names no file: it is for text that is never shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in one file, end excluded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, start: u32, end: u32) -> Span {
        Span { file, start, end }
    }

    /// The smallest span that covers both, or `self` when `other` is in another file.
    #[must_use]
    pub fn to(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span::new(self.file, self.start.min(other.start), self.end.max(other.end))
    }

    /// The empty span at this one's start.
    pub(crate) fn at_start(self) -> Span {
        Span { end: self.start, ..self }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Lines and columns count from 1, and a column is a grapheme cluster. `byte` counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
    pub byte: u32,
}

/// The texts that spans point into. Clones share the texts. A file that is not here reads as
/// nameless and empty.
#[derive(Clone, Default)]
pub struct Sources {
    files: Vec<Arc<File>>,
}

struct File {
    name: String,
    text: String,
    lines: LineIndex,
    outline: OnceLock<Outline>,
}

/// Where the lines of one text start, worked out on first use.
#[derive(Default)]
pub(crate) struct LineIndex(OnceLock<Vec<u32>>);

impl LineIndex {
    /// The 1-based line that holds `offset`, and the offset at which that line starts.
    pub(crate) fn line_at(&self, text: &str, offset: u32) -> (u32, u32) {
        let starts = self.0.get_or_init(|| {
            let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line as u32, starts[line - 1])
    }
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        self.files.push(Arc::new(File {
            name: name.into(),
            text: text.into(),
            lines: LineIndex::default(),
            outline: OnceLock::new(),
        }));
        FileId(self.files.len() as u32)
    }

    fn file(&self, id: FileId) -> Option<&File> {
        self.files.get((id.0 as usize).checked_sub(1)?).map(|file| &**file)
    }

    pub fn name(&self, id: FileId) -> &str {
        self.file(id).map_or("", |file| &file.name)
    }

    pub fn text(&self, id: FileId) -> &str {
        self.file(id).map_or("", |file| &file.text)
    }

    /// Each file's id, name and text, in the order added.
    pub fn iter(&self) -> impl Iterator<Item = (FileId, &str, &str)> {
        (1..).zip(&self.files).map(|(id, file)| (FileId(id), &*file.name, &*file.text))
    }

    pub fn slice(&self, span: Span) -> &str {
        let text = self.text(span.file);
        let start = text.floor_char_boundary(span.start as usize);
        &text[start..text.ceil_char_boundary(span.end as usize).max(start)]
    }

    pub fn position(&self, file: FileId, offset: u32) -> Position {
        let (line, start) =
            self.file(file).map_or((1, 0), |file| file.lines.line_at(&file.text, offset));
        let mut before = self.slice(Span::new(file, start, offset));
        if line == 1 {
            before = before.strip_prefix('\u{feff}').unwrap_or(before);
        }
        let width = if before.is_ascii() { before.len() } else { graphemes(before).count() };
        Position { line, column: width as u32 + 1, byte: offset }
    }

    /// As [`enclosing_block`](crate::enclosing_block), but each file is parsed only once.
    pub fn enclosing_block(&self, file: FileId, offset: u32) -> Option<String> {
        let file = self.file(file)?;
        file.outline.get_or_init(|| Outline::of(&file.text)).describe(offset)
    }

    /// `main.tf:3,1-12`, or `main.tf:3,1-5,2` for a span of several lines.
    pub fn describe(&self, span: Span) -> String {
        let name = self.name(span.file);
        let (from, to) = (self.position(span.file, span.start), self.position(span.file, span.end));
        if from.line == to.line {
            format!("{name}:{},{}-{}", from.line, from.column, to.column)
        } else {
            format!("{name}:{},{}-{},{}", from.line, from.column, to.line, to.column)
        }
    }
}

/// Names only: the texts may hold secrets.
impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files.iter().map(|file| &file.name)).finish()
    }
}
