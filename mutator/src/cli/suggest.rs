//! `mutator suggest`.

use super::arguments::{RunArguments, SuggestArguments};
use super::flags::prepare_for_jobs;
use super::output::{print, shown};
use super::progress::{lock_output, progress};
use crate::config::{BuildOptions, Flags, Scope};
use crate::error::{Exit, Result};
use crate::pipeline::{self, SuggestOptions};
use crate::report::views::suggested;
use crate::report::{PATCH_FILE, Report};

pub fn suggest(
    SuggestArguments { ids, budget, rounds, seed, jobs, no_sandbox, place }: SuggestArguments,
) -> Result<Exit> {
    let folder = lock_output(&place.output_folder()?)?;
    let mut report = Report::read(&folder.path)?;
    let run = RunArguments { place, jobs, no_sandbox, ..RunArguments::parsed(Vec::new())? }.following(&report)?;
    // This brings in the packages of the last run, and those of the survivors that it carries on.
    let flags = Flags { scope: Scope { iterates: true, ..Scope::default() }, ..run.flags()? };
    let mut settings = prepare_for_jobs(run.place.settings_with(flags)?)?;
    // Only the suggested tests are run, and they must not be filtered out.
    let (test_args, test_filter) = Default::default();
    settings.build = BuildOptions {
        builds_libraries: true,
        doctests: false,
        is_incremental: false,
        test_args,
        test_filter,
        ..settings.build
    };
    let options = SuggestOptions { ids, budget, rounds, seed };
    pipeline::suggest(&settings, &folder, &mut report, &options, &progress())?;
    print(&suggested::render(&report, shown(&folder.path.join(PATCH_FILE)).as_str()));
    Ok(if report.false_proofs.is_empty() { Exit::Clean } else { Exit::OwnFault })
}
