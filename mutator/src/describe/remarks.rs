//! Words about the run as a whole: its tests, what it left out, and why it stopped.

use itertools::Itertools;

use super::run::{Run, Stop, TestSummary};
use super::unseen::UnbuiltTests;
use crate::baseline::Quirk;
use crate::config::{LeftOutGroup, Settings};
use crate::exec::Needs;
use crate::harness::Kind;
use crate::mutate::Catalog;
use crate::os::Network;
use crate::report::text::counted;
use crate::report::{Remark, Suite};
use crate::results::Resumed;
use crate::secrets::mask;
use crate::select::{Selection, idle_patterns};
use crate::source::OtherFiles;

/// Those that are known before anything is built.
pub fn selection_notes(
    settings: &Settings,
    catalog: &Catalog,
    others: &OtherFiles,
    selection: &Selection,
) -> Vec<String> {
    let ignored = settings.note_on_ignored_keys.clone();
    let idle = idle_patterns(&settings.select, catalog, others).into_iter();
    let changed = Some(selection.unknown_ids(catalog)).filter(|&count| count > 0).map(|count| {
        format!("the code of {} of the last run has changed; only a whole run judges it now", counted(count, "mutant"))
    });
    ignored.into_iter().chain(idle.map(|pattern| format!("{} matches nothing", pattern.label))).chain(changed).collect()
}

pub fn notes(run: &Run) -> Vec<String> {
    let no_sandbox = "the sandbox was off, so mutants could change files and use the network";
    let mut notes = selection_notes(run.settings, run.catalog, run.other_files, run.selection);
    notes.extend(run.settings.sandbox.is_off.then(|| no_sandbox.to_owned()));
    notes.extend(run.observed.resumed.map(|resumed| {
        match resumed {
            Resumed::Results(count) => format!("resumed with {} of the stopped run", counted(count, "verdict")),
            Resumed::CutOff(count) => {
                format!(
                    "the journal of the stopped run is cut off; resumed with {} from before the cut",
                    counted(count, "verdict")
                )
            }
            Resumed::NoJournal => {
                "there was no stopped run to resume, so this one started from the beginning".to_owned()
            }
            Resumed::OtherKey => {
                "the source, the build or the settings have changed since the stopped run, so this one started over"
                    .to_owned()
            }
        }
    }));
    notes
}

pub fn suite(Run { settings, observed, .. }: &Run, unbuilt: &[UnbuiltTests]) -> Suite {
    let tests = observed.left_out.iter().map(|test| Remark::new(&test.name, test.reason));
    let mut suite = Suite {
        left_out: settings
            .tests
            .left_out
            .iter()
            .map(left_out)
            .chain(unbuilt.iter().map(UnbuiltTests::remark))
            .chain(tests)
            .collect(),
        ..Suite::default()
    };
    for TestSummary { test, quirk, needs, .. } in &observed.tests {
        suite.remarks.extend(quirk.map(|found| Remark::new(&test.name, quirk_of_a_test(found))));
        suite.remarks.extend(needs_of_a_test(needs).map(|says| Remark::new(&test.name, mask(&says))));
        match test.kind() {
            Kind::Control { .. } => suite.controls += 1,
            Kind::Doctest => suite.doctests += 1,
            // The counts are of what ran.
            Kind::CompileOnly(_) => {}
            Kind::Libtest(_, names) if *quirk == Some(Quirk::SharesItsSetup) => suite.tests += names.len(),
            Kind::Libtest(..) | Kind::Program(_) | Kind::Nextest(_) | Kind::WholeSuite => suite.tests += 1,
        }
    }
    suite
}

pub fn stopped(stop: Stop) -> String {
    match stop {
        Stop::StillRunning => "it is still running, or was killed".to_owned(),
        Stop::BudgetSpent(budget) => format!("its budget of {} ran out", humantime::format_duration(budget)),
        Stop::FirstSurvivor => "it stopped at the first survivor".to_owned(),
        Stop::Failed(error) => error.to_string(),
    }
}

/// `None` if no mutant gets a score and that is a fault.
pub fn why_nothing_is_judged(selection: &Selection) -> Option<String> {
    let reasons = [
        selection.narrowing.stored_ids.as_ref().map(|_| "no survivor of the last run is left"),
        selection.narrowing.touched.as_ref().map(|_| "the change touches nothing mutable"),
        selection.shard.as_ref().map(|_| "this shard has no mutant that can be judged"),
    ];
    reasons.into_iter().flatten().next().map(str::to_owned)
}

fn left_out(group: &LeftOutGroup) -> Remark {
    let name = match group {
        LeftOutGroup::AllTests => return Remark::new("all tests", "only controls were asked for"),
        LeftOutGroup::Package(name) => format!("the tests of {name}"),
        LeftOutGroup::AllBinaries => "all test binaries".to_owned(),
        LeftOutGroup::BinariesOtherThan(flags) => format!("test binaries other than `{}`", flags.join(" ")),
        LeftOutGroup::Doctests => "doctests".to_owned(),
    };
    Remark::new(name, "they were not asked for")
}

fn needs_of_a_test(Needs { access, refusals, discarded_write }: &Needs) -> impl Iterator<Item = String> {
    let network = match &access.network {
        Network::Only(services) if services.is_empty() => None,
        Network::Only(services) => Some(format!("needs {}, which its mutants reach too", services.iter().format(", "))),
        Network::Any => Some("needs the network, all of which its mutants reach too".to_owned()),
    };
    let writes =
        discarded_write.as_ref().map(|path| format!("writes outside its job, as to {path}, which is thrown away"));
    let refused = refusals.first().map(|refusal| format!("passes although the sandbox refuses {refusal}"));
    network.into_iter().chain(writes).chain(refused)
}

fn quirk_of_a_test(quirk: Quirk) -> &'static str {
    match quirk {
        Quirk::Flaky => "is flaky: it fails at times with no mutant on, so it kills nothing",
        Quirk::WritesIntoTheCopy => "runs alone, since it writes into the working copy",
        Quirk::FailsBesideItself => "runs alone, since it fails beside a copy of itself",
        Quirk::MustRunAlone => "runs alone, since nextest limits what may run beside it",
        Quirk::JoinsItsNeighbours => "runs in one process, since some of its tests fail alone",
        Quirk::SharesItsSetup => "runs in one process, since its tests share a costly set-up",
        Quirk::FailsInWovenCode => "fails beside the switches and passes without, so each survivor needs a plain build",
        Quirk::CallsCargo => "has Cargo build something, so each survivor needs a plain build",
        Quirk::TakesOtherPaths => "takes another path each time, so a verdict that rests on it may vary",
        Quirk::LeavesAProcess => "leaves a process behind, which is ended",
        Quirk::LeftAProcessWithAMutant => "left a process behind with a mutant on, which was ended",
        Quirk::DidNotRepeat => "once failed and then passed, so it ran alone from then on",
        Quirk::IsAWholeSuite => {
            "is one test, so each mutant waits for the whole suite, and no killer or nearest test is named"
        }
    }
}
