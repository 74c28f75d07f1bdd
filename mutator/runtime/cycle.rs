//! Tells a loop that is stuck from one that is slow, so that the first need not use up the floor of CPU time.
//!
//! A loop that makes progress shows it on its stack: a counter, a pointer, a length. One is stuck if its registers and
//! its whole stack keep coming back to the same bytes, and there is no thread that it could be waiting for.

use core::ffi::c_int;
use core::mem::size_of;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};

use crate::{futex, process};

/// For how much CPU time the cycle must hold.
const MICROS_IN_THE_CYCLE: usize = 50_000;
/// Looking takes time from a mutant that is only slow, so it ends with this interval or this depth.
const LONGEST_INTERVAL: usize = 4096;
const DEEPEST_STACK: usize = 128 << 10;

/// The state to which the loop may come back, found as in Brent's algorithm.
struct Mark {
    thread: AtomicUsize,
    bottom: AtomicUsize,
    top: AtomicUsize,
    hash: AtomicUsize,
    /// Visits since it was last seen, and how many may pass before it is moved.
    age: AtomicUsize,
    patience: AtomicUsize,
    interval: AtomicUsize,
    /// The CPU time since which that interval has not changed.
    steady_since: AtomicUsize,
}

static IS_VISITED: AtomicBool = AtomicBool::new(false);
// SAFETY: zero is a valid atomic.
static MARK: Mark = unsafe { core::mem::zeroed() };

/// Room for a `jmp_buf` or a `pthread_attr_t`.
type Opaque = [usize; 64];

extern "C" {
    fn _setjmp(registers: *mut Opaque) -> c_int;
    fn pthread_attr_destroy(attributes: *mut Opaque) -> c_int;
    fn pthread_attr_getstack(attributes: *const Opaque, lowest: *mut usize, size: *mut usize) -> c_int;
    fn pthread_getattr_np(thread: usize, attributes: *mut Opaque) -> c_int;
    fn pthread_self() -> usize;
}

#[inline(never)]
pub fn is_stuck() -> bool {
    if MARK.patience.load(Relaxed) > LONGEST_INTERVAL || IS_VISITED.swap(true, Acquire) {
        return false;
    }
    let mut registers: Opaque = [0; 64];
    // SAFETY: nothing jumps back, so this only copies the registers, in which optimised code keeps its counters.
    unsafe { _setjmp(&mut registers) };
    let is_stuck = visit(registers.as_ptr() as usize);
    IS_VISITED.store(false, Release);
    is_stuck
}

#[inline(never)]
fn visit(bottom: usize) -> bool {
    // SAFETY: `pthread_self` has no preconditions.
    let (thread, age) = (unsafe { pthread_self() }, MARK.age.fetch_add(1, Relaxed) + 1);
    if (thread, bottom) == (MARK.thread.load(Relaxed), MARK.bottom.load(Relaxed))
        && hash(bottom, MARK.top.load(Relaxed)) == MARK.hash.load(Relaxed)
    {
        let now = process::cpu_micros() as usize;
        MARK.age.store(0, Relaxed);
        if MARK.interval.load(Relaxed) != age {
            // Asked at the start, since a thread that ends the wait may be gone just before the last look.
            MARK.interval.store(if works_alone() { age } else { 0 }, Relaxed);
            MARK.steady_since.store(now, Relaxed);
        }
        return now.saturating_sub(MARK.steady_since.load(Relaxed)) >= MICROS_IN_THE_CYCLE;
    }
    if age > MARK.patience.load(Relaxed) {
        let top = top_of_stack(thread, bottom);
        MARK.thread.store(top.map_or(0, |_| thread), Relaxed);
        MARK.bottom.store(bottom, Relaxed);
        MARK.top.store(top.unwrap_or(bottom), Relaxed);
        MARK.hash.store(hash(bottom, top.unwrap_or(bottom)), Relaxed);
        MARK.patience.store(age * 2, Relaxed);
        MARK.age.store(0, Relaxed);
        MARK.interval.store(0, Relaxed);
    }
    false
}

/// It is the only thread, or the only one beside a main thread that waits for it, as libtest's does.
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

/// `None` on a stack that is too deep, or that is not the thread's own.
fn top_of_stack(thread: usize, bottom: usize) -> Option<usize> {
    let (mut attributes, mut lowest, mut size) = ([0; 64], 0, 0);
    // SAFETY: the attributes are read and destroyed only once they have been filled in.
    unsafe {
        (pthread_getattr_np(thread, &mut attributes) == 0).then_some(())?;
        pthread_attr_getstack(&attributes, &mut lowest, &mut size);
        pthread_attr_destroy(&mut attributes);
    }
    let top = lowest + size;
    ((lowest..top).contains(&bottom) && top - bottom <= DEEPEST_STACK).then_some(top)
}

fn hash(bottom: usize, top: usize) -> usize {
    // SAFETY: this part of the thread's own stack is in use, so it is mapped.
    let word = |at: usize| unsafe { (at as *const usize).read_volatile() };
    let words = (bottom..top).step_by(size_of::<usize>()).map(word);
    words.fold(0, |hash, word| (hash.rotate_left(5) ^ word).wrapping_mul(0x517c_c1b7_2722_0a95_u64 as usize))
}
