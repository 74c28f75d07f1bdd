//! The views of a report that are written beside `mutants.json`.

use camino::Utf8Path;

use super::Report;
use crate::error::Result;

/// The name of each file that `write_all` writes.
pub const FILES: [&str; 0] = [];

pub fn write_all(_report: &Report, _folder: &Utf8Path) -> Result<()> {
    Ok(())
}
