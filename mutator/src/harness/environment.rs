//! The variables that make a Rust test give the same result each time.

use super::test::Executables;
use crate::os::Job;

const SEEDS: [&str; 2] = ["PROPTEST_RNG_SEED", "QUICKCHECK_RNG_SEED"];

/// Fixes the seeds that can be fixed, and lets a snapshot test fail without writing.
pub fn repeatable(mut job: Job, executables: &Executables) -> Job {
    for seed in SEEDS.into_iter().filter(|seed| std::env::var_os(seed).is_none()) {
        job.env.entry(seed.to_owned()).or_insert_with(|| "1".to_owned());
    }
    job.env("PROPTEST_MAX_SHRINK_ITERS", 0)
        .env("INSTA_UPDATE", "no")
        .env("INSTA_WORKSPACE_ROOT", executables.directory.root())
        .env("RUST_TEST_NOCAPTURE", 0)
}
