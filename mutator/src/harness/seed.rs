//! The seed of tests that draw their cases at random, and the case that such a test failed on.

use crate::secrets::mask_line;

pub const SEED_VARIABLE: &str = "PROPTEST_RNG_SEED";
/// Also that of `runtime/random.rs`.
pub const SEED: &str = "1";

/// As quickcheck or proptest prints it.
pub fn random_input(output: &str) -> Option<String> {
    let (input, seed) = match output.rsplit_once("[quickcheck] TEST FAILED") {
        Some((_, rest)) => (rest.split_once("Arguments: ")?.1, cfg!(target_os = "linux").then(|| SEED.to_owned())),
        None => (
            output.rsplit_once("minimal failing input: ")?.1,
            Some(std::env::var(SEED_VARIABLE).unwrap_or(SEED.into())),
        ),
    };
    let seed = seed.map(|seed| format!(", from seed {seed}")).unwrap_or_default();
    Some(format!("; failing input{seed}: {:.400}", mask_line(input.lines().next()?)))
}
