//! `mutator merge`: the report of a whole run, from those of its shards.

use camino::Utf8PathBuf;

use super::{conclude, history};
use crate::error::{Error, Exit, Result};
use crate::report::{self, Folder, Report};
use crate::settings::{BaselineArguments, PlaceArguments, Settings};

#[derive(clap::Args)]
pub struct MergeArguments {
    /// The mutants.json of each shard, or its folder
    #[arg(required = true)]
    shards: Vec<Utf8PathBuf>,
    #[command(flatten)]
    place: PlaceArguments,
    #[command(flatten)]
    baseline: BaselineArguments,
}

pub fn merge(arguments: &MergeArguments) -> Result<Exit> {
    let shards = arguments.shards.iter().map(|place| Ok((place.to_string(), Report::read(place)?)));
    let merged = report::merge(shards.collect::<Result<_>>()?);
    let mut report = merged.map_err(|why| Error::bad_input(format!("cannot merge: {why}")))?;
    if let Some(baseline) = history::baseline(&arguments.baseline)? {
        report.compare_with(&baseline);
    }
    let folder = Folder::lock(&Settings::output_of(&arguments.place)?)?;
    folder.begin(&report)?;
    conclude(&report, None, &folder)
}
