//! The mutator through its real binary, on small projects of its own. One module holds one subject.

mod as_cargo;
mod audit;
mod backlog;
mod building;
mod commands;
mod configuration;
mod constants;
mod containment;
mod controls;
#[cfg(target_os = "linux")]
mod copy;
mod diffs;
mod edits_between_runs;
mod edits_during_a_run;
mod engines;
mod findings;
mod following;
mod git;
mod layouts;
mod neighbours;
mod nextest;
mod nightly;
mod outages;
mod output;
mod output_folder;
mod pace;
mod peer;
mod precedence;
mod proc_macros;
mod project;
mod randomness;
mod real_text;
mod runners;
#[cfg(target_os = "linux")]
mod sandbox;
mod scope;
mod secrets;
mod setup;
mod shipped;
mod short_loop;
mod suggest;
mod survivors;
mod switches;
mod syntax;
mod unseen;
mod verdicts;
