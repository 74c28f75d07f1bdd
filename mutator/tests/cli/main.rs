//! The mutator through its real binary, on small projects of its own. One module holds one subject.

mod audit;
mod building;
mod commands;
mod configuration;
mod containment;
mod controls;
mod diffs;
mod edits_between_runs;
mod edits_during_a_run;
mod engines;
mod layouts;
mod neighbours;
mod nightly;
mod output;
mod pace;
mod precedence;
mod project;
mod runners;
mod setup;
mod survivors;
mod syntax;
