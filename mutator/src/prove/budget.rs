//! How much work a proof may take. Each limit is a count and never a time, so every machine gives the same answer.

#[derive(Clone, Copy)]
pub struct Budget {
    /// Expressions and patterns in one run of a function.
    pub steps: usize,
    /// The size of one question to the solver, and how long it may work on it.
    pub gates: usize,
    pub conflicts: u32,
}

impl Budget {
    /// For every mutant. What it misses is run against the tests, survives, and gets the other budget.
    pub const QUICK: Budget = Budget { steps: 1_500, gates: 5_000, conflicts: 300 };
    pub const THOROUGH: Budget = Budget { steps: 20_000, gates: 30_000, conflicts: 2_000 };
}
