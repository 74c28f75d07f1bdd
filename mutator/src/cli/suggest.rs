//! `mutator suggest`.

use super::arguments::SuggestArguments;
use super::flags::prepare_for_jobs;
use super::output::{print, shown};
use super::progress::{lock_output, progress};
use crate::error::{Exit, Result};
use crate::pipeline::{self, SuggestOptions};
use crate::report::views::suggested;
use crate::report::{PATCH_FILE, Report};

pub fn suggest(arguments: &SuggestArguments) -> Result<Exit> {
    let folder = lock_output(&arguments.place.output_folder()?)?;
    let mut report = Report::read(&folder.path)?;
    let mut settings = prepare_for_jobs(arguments.place.settings_with(arguments.flags(&report))?)?;
    settings.build.builds_libraries = true;
    let SuggestArguments { ids, budget, rounds, seed, .. } = arguments;
    let options = SuggestOptions { ids: ids.clone(), budget: *budget, rounds: *rounds, seed: *seed };
    pipeline::suggest(&settings, &folder, &mut report, &options, &progress())?;
    print(&suggested::render(&report, shown(&folder.path.join(PATCH_FILE)).as_str()));
    Ok(if report.false_proofs.is_empty() { Exit::Clean } else { Exit::OwnFault })
}
