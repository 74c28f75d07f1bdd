//! Mutation testing for Cargo workspaces: one build, proven no-ops, and a reason for every survivor.
//!
//! The product is the `mutator` program. As a library it offers [`check_controls`], so that a project's own tests can
//! run its paired controls.

// The steps of a run, which `run` puts in order.
mod baseline;
mod build;
mod discover;
mod explain;
mod judge;
mod mutate;
mod prove;
mod report;
mod run;
mod weave;

// What they share.
mod audit;
mod commands;
mod controls;
mod edit;
mod error;
mod git;
mod provenance;
mod sandbox;
mod scope;
mod settings;
mod suite;
mod toml_file;

#[doc(hidden)]
pub use commands::main;
pub use controls::{ControlResult, check_controls};
pub use error::Error;
