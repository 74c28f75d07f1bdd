//! `mutator merge`: the report of a whole run, from those of its shards.

use super::arguments::MergeArguments;
use super::output::conclude;
use super::progress::{lock_output, progress};
use crate::config::FailOn;
use crate::error::{Error, Exit, Result};
use crate::report::{self, Report};

pub fn merge(arguments: &MergeArguments) -> Result<Exit> {
    let shards = arguments.shards.iter().map(|place| Ok((place.to_string(), Report::read(place)?)));
    let merged = report::merge(shards.collect::<Result<_>>()?);
    let mut report = merged.map_err(|why| Error::bad_input(format!("cannot merge: {why}")))?;
    if let Some(baseline) = arguments.baseline.file().map(|file| file.read(&progress())).transpose()?.flatten() {
        report.compare_with(&baseline);
    }
    if [report.fail_on, arguments.baseline.fail_on].contains(&FailOn::New) {
        report.fail_only_on_new();
    }
    let folder = lock_output(&arguments.place.output_folder()?)?;
    folder.begin(&report)?;
    conclude(&report, None, &folder)
}
