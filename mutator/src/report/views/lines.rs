//! Turns bytes of a source into lines and columns.

use serde::Serialize;

use crate::report::Span;

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

/// From 1. Columns count UTF-16 units, as SARIF and Stryker's viewer do.
#[derive(Clone, Copy, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// The end is exclusive.
#[derive(Clone, Copy, Serialize)]
pub struct Region {
    pub start: Position,
    pub end: Position,
}

impl Region {
    /// One character, for a span that does not fit its source.
    pub fn at(line: usize, column: usize) -> Self {
        let start = Position { line: line.max(1), column: column.max(1) };
        Self { start, end: Position { column: start.column.saturating_add(1), ..start } }
    }
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        Self { text, starts: std::iter::once(0).chain(later).collect() }
    }

    /// `None` if the span does not fit the text.
    pub fn region(&self, span: Span) -> Option<Region> {
        self.text.get(span.start..span.end)?;
        Some(Region { start: self.position(span.start), end: self.position(span.end) })
    }

    /// The lines that the span touches, as they are and with the replacement in its place.
    pub fn edited(&self, span: Span, replacement: &str) -> Option<[String; 2]> {
        let Region { start, end } = self.region(span)?;
        let first = self.starts[start.line - 1];
        let last = self.starts.get(end.line).copied().unwrap_or(self.text.len());
        let mutated = [&self.text[first..span.start], replacement, &self.text[span.end..last]].concat();
        Some([self.text[first..last].to_owned(), mutated])
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset);
        Position { line, column: self.text[self.starts[line - 1]..offset].encode_utf16().count() + 1 }
    }
}
