//! Shows which step is running, on standard error, and times each.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::report::Step;
use crate::report::terminal::counted;

pub struct Progress {
    steps: Vec<Step>,
    /// What happens between two steps counts towards the later one.
    last_end: Instant,
}

pub struct Count(ProgressBar);

impl Count {
    pub fn tick(&self) {
        self.0.inc(1);
    }

    pub fn set(&self, count: usize) {
        self.0.set_length(count as u64);
    }
}

impl Progress {
    pub fn new() -> Self {
        Self { steps: Vec::new(), last_end: Instant::now() }
    }

    /// `size` is how many things the step works through, or 0 if that is not known.
    pub fn step<T>(&mut self, name: &'static str, size: usize, work: impl FnOnce(&Count) -> T) -> T {
        let template = match size {
            0 => "{prefix:>9.bold} {spinner} {elapsed}",
            _ => "{prefix:>9.bold} [{bar:40}] {pos}/{len}, {elapsed}",
        };
        let style = ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("=> ");
        let count = Count(ProgressBar::new(size as u64).with_style(style).with_prefix(name));
        if std::io::stderr().is_terminal() {
            count.0.enable_steady_tick(Duration::from_millis(100));
        } else if size > 0 {
            anstream::eprintln!("{name}: {}", counted(size, if name == "baseline" { "judge" } else { "mutant" }));
        }
        let result = work(&count);
        count.0.finish_and_clear();
        let seconds =
            (std::mem::replace(&mut self.last_end, Instant::now()).elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
        match self.steps.iter_mut().find(|step| step.name == name) {
            Some(step) => step.seconds += seconds,
            None => self.steps.push(Step {
                name: name.to_owned(),
                seconds,
                count: count.0.length().unwrap_or_default() as usize,
            }),
        }
        result
    }

    pub fn finish(self) -> Vec<Step> {
        self.steps
    }
}
