//! The sandbox, on each kind of machine. Every harmful call lies in a package that is never mutated, and acts only on
//! files, servers and processes that the test has made.

mod builds;
mod files;
mod harm;
pub mod machine;
mod network;
mod runners;
