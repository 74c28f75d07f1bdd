//! A mutant is its one-edit diff. This is that edit.

use std::ops::Range;

/// Bytes of one file's text, and what stands in their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub replacement: String,
}

impl Edit {
    /// What is built for a mutant. No later line moves, so a test that pins a line number cannot kill it by that alone.
    pub fn apply_keeping_lines(&self, text: &str) -> String {
        let lost =
            text[self.range.clone()].matches('\n').count().saturating_sub(self.replacement.matches('\n').count());
        Self { range: self.range.clone(), replacement: self.replacement.clone() + &"\n".repeat(lost) }.apply(text)
    }

    /// The whole of `text` with this edit made.
    pub fn apply(&self, text: &str) -> String {
        [&text[..self.range.start], &self.replacement, &text[self.range.end..]].concat()
    }
}
