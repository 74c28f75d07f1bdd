//! Lets a function that holds no active mutant run a plain copy of its body.

use core::sync::atomic::Ordering::Relaxed;

use crate::channel::SKIP_IDLE;
use crate::{QUIET_PROBES, process, trial};

const PLAIN: u8 = 1;
const WOVEN: u8 = 2;

/// By the entry of each function. It is chosen once, since each copy of a body has statics of its own.
static mut VERSIONS: [u8; QUIET_PROBES] = [0; QUIET_PROBES];

/// `entry` and `last` are the first and the last probe of the function and of those inside it.
#[inline(always)]
pub fn is_idle(entry: u32, last: u32) -> bool {
    // SAFETY: two threads that race write the same value.
    match if (entry as usize) < QUIET_PROBES { unsafe { VERSIONS[entry as usize] } } else { WOVEN } {
        PLAIN => true,
        WOVEN => false,
        _ => choose(entry, last),
    }
}

#[cold]
#[inline(never)]
fn choose(entry: u32, last: u32) -> bool {
    let is_idle = match process::channel().map(|channel| channel.header) {
        _ if trial::is_on() => false,
        Some(header) => {
            header.record.load(Relaxed) & SKIP_IDLE != 0 && !(entry..=last).contains(&header.site.load(Relaxed))
        }
        // A build script has no channel either, and nothing has shown that the copies would do for it.
        None => process::slot_in_the_environment().is_none(),
    };
    // SAFETY: as above.
    unsafe { VERSIONS[entry as usize] = if is_idle { PLAIN } else { WOVEN } };
    is_idle
}
