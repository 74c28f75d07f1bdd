//! A library that is preloaded ahead of the C library, so that a test gets the same random bytes in every run.
//! quickcheck and proptest take their seeds from those bytes.
#![no_std]

use core::ffi::{CStr, c_char, c_int, c_long};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU64, AtomicUsize};

const GETRANDOM: c_long = if cfg!(target_arch = "x86_64") { 318 } else { 278 };
const RTLD_NEXT: isize = -1;

static STATE: AtomicU64 = AtomicU64::new(1);
/// The value of `STATE` when the first test started, or 0 before that.
static STATE_FOR_A_TEST: AtomicU64 = AtomicU64::new(0);
/// The handle of the main thread, if libtest runs the tests one after another, or else 0.
static STARTER_OF_TESTS: AtomicUsize = AtomicUsize::new(0);
static REAL_PTHREAD_CREATE: AtomicUsize = AtomicUsize::new(0);
static REAL_SYSCALL: AtomicUsize = AtomicUsize::new(0);

#[link(name = "c")]
extern "C" {
    fn dlsym(library: isize, name: *const u8) -> usize;
    fn unsetenv(name: *const u8) -> c_int;
    fn pthread_self() -> usize;
    fn abort() -> !;
}

/// glibc calls this function before `main`, with the program's arguments.
#[used]
#[link_section = ".init_array"]
static AT_THE_START: unsafe extern "C" fn(c_int, *const *const c_char) = {
    unsafe extern "C" fn start(count: c_int, arguments: *const *const c_char) {
        // Without the variable, the programs that a test starts do not all draw the same bytes.
        unsetenv(b"LD_PRELOAD\0".as_ptr());
        if (0..count as usize).any(|at| CStr::from_ptr(*arguments.add(at)).to_bytes() == b"--test-threads=1") {
            STARTER_OF_TESTS.store(pthread_self(), Relaxed);
        }
    }
    start
};

/// Starts the bytes afresh for each test, which libtest runs in a new thread. A test then draws the same cases whether
/// it runs alone or after other tests.
///
/// # Safety
/// The requirements are those of the C library's `pthread_create`.
#[no_mangle]
pub unsafe extern "C" fn pthread_create(thread: usize, attributes: usize, start: usize, argument: usize) -> c_int {
    if pthread_self() == STARTER_OF_TESTS.load(Relaxed) {
        match STATE_FOR_A_TEST.load(Relaxed) {
            0 => STATE_FOR_A_TEST.store(STATE.load(Relaxed), Relaxed),
            state => STATE.store(state, Relaxed),
        }
    }
    let real: unsafe extern "C" fn(usize, usize, usize, usize) -> c_int =
        core::mem::transmute(of_the_c_library(b"pthread_create\0", &REAL_PTHREAD_CREATE));
    real(thread, attributes, start, argument)
}

/// Fills the buffer from a SplitMix64 generator with a fixed seed.
///
/// # Safety
/// The requirements are those of the C library's `getrandom`.
#[no_mangle]
pub unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, _flags: c_int) -> isize {
    for at in 0..length {
        let mut mixed = STATE.fetch_add(0x9e37_79b9_7f4a_7c15, Relaxed);
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        buffer.add(at).write((mixed >> 56) as u8);
    }
    length as isize
}

/// Intercepts `getrandom` when it is called through `syscall`, as version 0.2 of the getrandom crate does.
///
/// # Safety
/// The requirements are those of the C library's `syscall`.
#[no_mangle]
pub unsafe extern "C" fn syscall(number: c_long, a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> isize {
    if number == GETRANDOM {
        return getrandom(a as *mut u8, b, 0);
    }
    let real: unsafe extern "C" fn(c_long, ...) -> isize =
        core::mem::transmute(of_the_c_library(b"syscall\0", &REAL_SYSCALL));
    real(number, a, b, c, d, e, f)
}

/// Returns the address of the function that this library hides, and keeps it in `known`. `name` must end with a zero.
unsafe fn of_the_c_library(name: &[u8], known: &AtomicUsize) -> usize {
    if known.load(Relaxed) == 0 {
        known.store(dlsym(RTLD_NEXT, name.as_ptr()), Relaxed);
    }
    known.load(Relaxed)
}

#[panic_handler]
fn on_a_panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `abort` has no preconditions.
    unsafe { abort() }
}
