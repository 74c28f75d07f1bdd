//! Streaming readers for the three kinds of syntax that reports use, and the limits that they share.

pub mod json;
pub mod lines;
pub mod xml;

use std::io::{BufReader, Read};

use anyhow::{Error, Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// A report being read.
pub struct Input<'a> {
    pub text: BufReader<Box<dyn Read + 'a>>,
    /// The place of the wanted value, for the one format that needs to be told.
    pub selector: &'a str,
    pub max_token: usize,
}

/// Any bytes as valid UTF-8: a byte order mark is honoured, and what is invalid is replaced.
pub fn decode(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(bytes)
}

pub fn check_token(length: usize, max_token: usize) -> Result<()> {
    if length < max_token { Ok(()) } else { Err(too_long(max_token)) }
}

fn too_long(max_token: usize) -> Error {
    anyhow!("one token reaches the limit of {max_token} bytes; trim captured output, or raise --max-token")
}

pub fn check_depth(depth: usize) -> Result<()> {
    let limit = 100;
    if depth > limit {
        bail!("it is nested deeper than the limit of {limit}, which no runner does");
    }
    Ok(())
}
