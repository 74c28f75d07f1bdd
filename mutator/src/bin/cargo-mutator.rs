//! The same program under the name by which `cargo mutator` finds it.

fn main() -> std::process::ExitCode {
    mutator::main()
}
