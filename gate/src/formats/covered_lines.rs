//! Distinct instrumented lines. A line that is listed twice counts once, and is hit if either entry says so.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::Tally;

#[derive(Default)]
pub struct CoveredLines {
    files: HashMap<String, usize>,
    file: usize,
    blocks: Vec<Block>,
}

/// 64 neighbouring lines, one bit each. Only blocks that hold a line exist, so a huge line number costs nothing.
struct Block {
    place: (usize, u32),
    listed: u64,
    hit: u64,
}

impl CoveredLines {
    /// Names the file to which the next lines belong.
    pub fn enter(&mut self, file: &str) {
        let next = self.files.len();
        self.file = *self.files.entry(file.into()).or_insert(next);
    }

    #[inline]
    pub fn add(&mut self, line: u32, is_hit: bool) {
        let (place, listed) = ((self.file, line / u64::BITS), 1 << (line % u64::BITS));
        let hit = listed * u64::from(is_hit);
        match self.blocks.last_mut() {
            Some(last) if last.place == place => (last.listed, last.hit) = (last.listed | listed, last.hit | hit),
            _ => self.blocks.push(Block { place, listed, hit }),
        }
    }

    pub fn tally(mut self) -> Tally {
        self.blocks.sort_by_key(|block| block.place);
        let mut tally = Tally::default();
        for twins in self.blocks.chunk_by(|a, b| a.place == b.place) {
            let (listed, hit) = twins.iter().fold((0, 0), |(listed, hit), twin| (listed | twin.listed, hit | twin.hit));
            tally.absorb(Tally::new(listed.count_ones().into(), hit.count_ones().into(), 0));
        }
        tally
    }
}

pub fn line_number(text: &str) -> Result<u32> {
    text.parse().ok().with_context(|| format!("`{text:.40}` is not a line number"))
}

/// Counters overflow, turn negative or come out as `1.2e+07`, so any number is taken.
pub fn is_hit(hits: &str) -> Result<bool> {
    Ok(hits.parse::<f64>().ok().with_context(|| format!("`{hits:.40}` is not a number of hits"))? > 0.0)
}
