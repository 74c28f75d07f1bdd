//! Snapshots of all that people read. A build is the dear part, so one run serves many of them.
//!
//! To take a deliberate change, run `INSTA_UPDATE=always cargo test --test cli output::` and read the diff.

mod advice;
mod audit;
mod controls;
mod errors;
mod help;
mod json;
mod nightly;
mod run;
mod transcript;
mod views;

/// Compares `text` with `snapshots/NAME.snap`.
#[track_caller]
fn snapshot(name: &str, text: impl std::fmt::Display) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}
