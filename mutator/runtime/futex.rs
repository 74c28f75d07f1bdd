//! Reads what Linux says in a thread's `syscall` file. The mutator and the runtime both include this file.

const FUTEX: &[u8] = if cfg!(target_arch = "x86_64") {
    b"202"
} else if cfg!(any(target_arch = "aarch64", target_arch = "riscv64")) {
    b"98"
} else {
    b"unknown"
};
/// WAIT and WAIT_BITSET when private, and glibc's wait for a thread to end.
const WAITS: [&[u8]; 4] = [b"0x80", b"0x89", b"0x189", b"0x109"];

/// It waits on a private futex with no timeout, so only another thread of its process or a signal can wake it.
pub fn waits_for_another_thread(call: &[u8]) -> bool {
    let word = |at: usize| call.split(|&byte| byte == b' ').nth(at).unwrap_or_default();
    let (number, operation, timeout) = (word(0), word(2), word(4));
    number == FUTEX && WAITS.contains(&operation) && timeout == b"0x0"
}
