//! Reports that are read line by line.

use std::io::{BufRead, Read};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use fancy_regex::Regex;
use memchr::memchr3;

use super::{Input, check_token, too_long};

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)").expect("the pattern is valid"));

/// Visits each line, without its ending or its colours. An error gains the number of the line.
pub fn each(input: &mut Input, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    each_with_shortcut(input, &mut visit, |_, _| None, |visit, line| visit(line))
}

/// Like `each`, but `shortcut` may deal with a line first. It gets all the text at hand, and returns what follows
/// the line. For very short lines that is much faster than finding the end first.
pub fn each_with_shortcut<S>(
    input: &mut Input,
    state: &mut S,
    shortcut: impl for<'a> Fn(&mut S, &'a [u8]) -> Option<&'a [u8]>,
    visit: impl Fn(&mut S, &str) -> Result<()>,
) -> Result<()> {
    let mut number = 0_u64;
    while let Some(block) = next_block(input)? {
        let mut rest = block.as_bytes();
        while !rest.is_empty() {
            number += 1;
            if let Some(after) = shortcut(state, rest) {
                rest = after;
                continue;
            }
            let text = &block[block.len() - rest.len()..];
            let (line, after) = text.split_once('\n').unwrap_or((text, ""));
            check_token(line.len(), input.max_token)
                .and_then(|()| visit(state, line))
                .with_context(|| format!("line {number}"))?;
            rest = after.as_bytes();
        }
    }
    Ok(())
}

/// A buffer's worth of whole lines. Working by the block keeps the cost of a short line low.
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
    // The last is the first byte of a no-break space, which a log gains when it is pasted from a web page.
    if memchr3(b'\r', b'\x1b', b'\xc2', block.as_bytes()).is_some() {
        block = unify_line_ends(&COLOUR.replace_all(&block, "")).replace('\u{a0}', " ");
    }
    Ok(Some(block))
}

pub fn unify_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
