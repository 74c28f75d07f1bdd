//! Reports that are read line by line.

use std::io::{BufRead, Read};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use fancy_regex::Regex;
use memchr::{memchr_iter, memchr2};

use super::{Input, check_token, too_long};

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)").expect("the pattern is valid"));

/// Visits each line, without its ending or its colours. An error gains the number of the line.
pub fn each(input: &mut Input, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut number = 0_u64;
    while let Some(block) = next_block(input)? {
        let mut start = 0;
        for end in memchr_iter(b'\n', block.as_bytes()) {
            number += 1;
            let line = &block[start..end];
            check_token(line.len(), input.max_token)
                .and_then(|()| visit(line))
                .with_context(|| format!("line {number}"))?;
            start = end + 1;
        }
    }
    Ok(())
}

/// A buffer's worth of whole lines, each ending in `\n`. Working by the block keeps the cost of a short line low.
fn next_block(input: &mut Input) -> Result<Option<String>> {
    let mut block = input.text.fill_buf()?.to_vec();
    if block.is_empty() {
        return Ok(None);
    }
    input.text.consume(block.len());
    let mut rest = input.text.by_ref().take(input.max_token as u64);
    rest.read_until(b'\n', &mut block)?;
    if rest.limit() == 0 {
        return Err(too_long(input.max_token));
    }
    let mut block = String::from_utf8(block)?;
    if memchr2(b'\r', b'\x1b', block.as_bytes()).is_some() {
        block = unify_line_ends(&COLOUR.replace_all(&block, ""));
    }
    if !block.ends_with('\n') {
        block.push('\n');
    }
    Ok(Some(block))
}

pub fn unify_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
