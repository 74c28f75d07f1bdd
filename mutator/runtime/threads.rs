//! Tells whether a loop could be waiting for another thread. Such a loop takes any number of steps and still ends.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::{futex, process};

/// Says whether this thread has been the only one at work each time that it has asked. The answer is kept, since a
/// thread that ends the wait may be gone just before the last question.
pub fn has_worked_alone() -> bool {
    static HAS_HAD_COMPANY: AtomicBool = AtomicBool::new(false);
    if !HAS_HAD_COMPANY.load(Relaxed) && !works_alone() {
        HAS_HAD_COMPANY.store(true, Relaxed);
    }
    !HAS_HAD_COMPANY.load(Relaxed)
}

/// Says whether this is the only thread, or the only one beside a main thread that waits for it, as libtest's does.
fn works_alone() -> bool {
    let mut buffer = [0; 512];
    let status = process::read_into(b"/proc/thread-self/stat\0", &mut buffer);
    // The name, in parentheses, may hold anything. After it come the fields from the third on.
    let after_name = status.rsplit(|&byte| byte == b')').next().unwrap_or_default();
    let field = |number: usize| after_name.split(|&byte| byte == b' ').nth(number - 2);
    // Only the main thread has an exit signal.
    let is_beside_main = field(20) == Some(b"2") && field(38) == Some(b"-1");
    field(20) == Some(b"1")
        || is_beside_main && futex::waits_for_another_thread(process::read_into(b"/proc/self/syscall\0", &mut buffer))
}
