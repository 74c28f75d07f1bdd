//! What is noted while a function runs. It words reasons and examples, and no proof rests on it.

use std::ops::Range;

use crate::prove::mir::Scalar;
use crate::prove::terms::Term;

#[derive(Default)]
pub struct Trace {
    /// The expressions whose values are wanted.
    pub watched: Vec<Range<usize>>,
    pub sightings: Vec<Sighting>,
    /// For each way out of a test: its condition, the test's source, and the value that the test then has.
    pub tests: Vec<(Term, Range<usize>, bool)>,
    /// Which version is running, and what held when it last stopped.
    pub version: usize,
    pub facts: Vec<Term>,
    /// The solver may have given a constant of another crate a value that it does not have.
    pub met_an_unknown_constant: bool,
    /// A loop has made the values that were sighted unknown.
    pub is_stale: bool,
    pub steps: usize,
}

/// The value of a watched expression.
pub struct Sighting {
    pub range: Range<usize>,
    pub version: usize,
    pub facts: Vec<Term>,
    pub value: Term,
    pub scalar: Option<Scalar>,
}
