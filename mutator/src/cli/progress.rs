//! Shows the pipeline's events on standard error.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use camino::Utf8Path;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::error::{Result, Stage};
use crate::pipeline::{Event, Step};
use crate::report::OutputFolder;
use crate::report::text::{counted, plain};

/// Gives the function that takes the events.
pub fn progress() -> impl Fn(Event) + Sync {
    let (current, last_told) = (Mutex::new(ProgressBar::hidden()), AtomicU64::new(0));
    move |event| {
        let mut bar = current.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::StepStarted(step, size) => *bar = start(step, size),
            Event::Advanced => {
                bar.inc(1);
                let minutes = bar.elapsed().as_secs() / 60;
                // A log has no bar to look at.
                if !std::io::stderr().is_terminal() && minutes > last_told.swap(minutes, Ordering::Relaxed) {
                    let (done, size, left) =
                        (bar.position(), bar.length().unwrap_or_default(), HumanDuration(bar.eta()));
                    anstream::eprintln!("{}: {done} of {size}, about {left} left", bar.prefix());
                }
            }
            Event::Searched { inputs, killed, survivors } => {
                let (says, tens) = (
                    format!("{killed} of {survivors} told apart by {inputs} inputs"),
                    bar.elapsed().as_secs() / 10 + 1,
                );
                if !std::io::stderr().is_terminal() && tens > last_told.swap(tens, Ordering::Relaxed) {
                    anstream::eprintln!("{}: {says}", bar.prefix());
                }
                bar.set_message(says);
            }
            Event::StepEnded => bar.finish_and_clear(),
            Event::Survived(name) => anstream::eprintln!("survived: {}", plain(name)),
            Event::Waiting(folder) => waiting(folder),
            Event::NoBaselineAt(path) => {
                anstream::eprintln!("note: there is no baseline at {}, so nothing is compared", plain(path.as_str()))
            }
            Event::CheckingWithCargo(failure) => {
                let what = if failure.stage() == Some(Stage::Build) { "The build" } else { "A test" };
                anstream::eprintln!("{what} has failed with no mutant on. Checking whether it does under plain Cargo")
            }
            Event::CheckingPlantedMutants => anstream::eprintln!("Checking the audit's own controls"),
            Event::CheckingVerdicts(count) => {
                anstream::eprintln!("Checking {} by plain builds", counted(count, "verdict"))
            }
        }
    }
}

/// Says so if it has to wait.
pub fn lock_output(path: &Utf8Path) -> Result<OutputFolder> {
    OutputFolder::lock(path, &waiting)
}

fn waiting(folder: &Utf8Path) {
    anstream::eprintln!("Waiting for another run in {}", plain(folder.as_str()));
}

fn start(step: Step, size: usize) -> ProgressBar {
    let template = match size {
        0 => "{prefix:>9.bold} {spinner} {elapsed} {msg}",
        _ => "{prefix:>9.bold} [{bar:40}] {pos}/{len}, {elapsed}, about {eta} left",
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(size as u64).with_style(style.progress_chars("=> ")).with_prefix(step.name());
    if std::io::stderr().is_terminal() {
        bar.enable_steady_tick(Duration::from_millis(100));
    } else if size > 0 {
        anstream::eprintln!(
            "{}: {}",
            step.name(),
            counted(size, if step == Step::Baseline { "test" } else { "mutant" })
        );
    }
    bar
}
