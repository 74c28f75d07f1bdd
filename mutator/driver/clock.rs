//! Moves the calendar between runs, so that a result which depends on the date is seen not to repeat.

use std::ffi::{c_int, c_long};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

const CLOCK_REALTIME: c_int = 0;
const RTLD_NEXT: isize = -1;
/// A year, and some of each smaller unit.
const LEAP_SECONDS: isize = 34_567_891;

static AHEAD: AtomicIsize = AtomicIsize::new(0);
static REAL: AtomicUsize = AtomicUsize::new(0);

extern "C" {
    fn dlsym(library: isize, name: *const u8) -> usize;
}

pub fn set_leaps(leaps: isize) {
    AHEAD.store(leaps * LEAP_SECONDS, Relaxed);
}

/// # Safety
/// As for the C library's function, which the linker replaces with this.
#[no_mangle]
pub unsafe extern "C" fn clock_gettime(clock: c_int, seconds: *mut c_long) -> c_int {
    if REAL.load(Relaxed) == 0 {
        REAL.store(dlsym(RTLD_NEXT, b"clock_gettime\0".as_ptr()), Relaxed);
    }
    let real: unsafe extern "C" fn(c_int, *mut c_long) -> c_int = std::mem::transmute(REAL.load(Relaxed));
    let result = real(clock, seconds);
    if result == 0 && clock == CLOCK_REALTIME {
        *seconds += AHEAD.load(Relaxed) as c_long;
    }
    result
}
