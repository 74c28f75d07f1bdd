//! The mutator through its real binary, on small projects of its own. One module holds one subject.

mod building;
mod commands;
mod configuration;
mod containment;
mod controls;
mod judges;
mod layouts;
mod neighbours;
mod project;
mod survivors;
mod syntax;
