//! Links the program at a fixed address. The loader would otherwise spend a quarter of the gate's start-up on
//! relocating Unicode tables that only a pattern ever reads.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has = |key, word| std::env::var(key).is_ok_and(|list| list.split(',').any(|entry| entry == word));
    let is_glibc = has("CARGO_CFG_TARGET_OS", "linux") && has("CARGO_CFG_TARGET_ENV", "gnu");
    if is_glibc && !has("CARGO_CFG_TARGET_FEATURE", "crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
