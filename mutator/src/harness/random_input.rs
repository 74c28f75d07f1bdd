//! The case on which a test failed that draws its cases at random.

use crate::secrets::mask_line;

/// Finds it as quickcheck or proptest prints it.
pub fn random_input(output: &str) -> Option<String> {
    let input = match output.rsplit_once("[quickcheck] TEST FAILED") {
        Some((_, rest)) => rest.split_once("Arguments: ")?.1,
        None => output.rsplit_once("minimal failing input: ")?.1,
    };
    Some(format!("; failing input: {:.400}", mask_line(input.lines().next()?)))
}
