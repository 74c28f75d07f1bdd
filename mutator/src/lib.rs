//! Mutation testing for Cargo workspaces: one build, proven no-ops, and a reason for every survivor.
#![allow(dead_code, unused_imports)]

mod controls;
mod edit;
mod error;
mod prove;
mod sandbox;
mod toml_file;

pub use controls::{ControlResult, check_controls};
pub use error::Error;
