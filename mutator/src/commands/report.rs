//! `mutator report`: draws the views of a stored report again, with no run.

use camino::Utf8PathBuf;

use super::print;
use crate::error::{Exit, Result};
use crate::report::{Report, terminal, views};
use crate::settings::{PlaceArguments, Settings};

#[derive(clap::Args)]
pub struct ReportArguments {
    /// A mutants.json, or its folder [default: that of the last run]
    report: Option<Utf8PathBuf>,
    #[command(flatten)]
    place: PlaceArguments,
}

pub fn redraw(arguments: ReportArguments) -> Result<Exit> {
    let output = Settings::output_of(&arguments.place)?;
    let report = Report::read(arguments.report.as_ref().unwrap_or(&output))?;
    views::write_all(&report, &output)?;
    print(&terminal::render(&report));
    Ok(Exit::Clean)
}
