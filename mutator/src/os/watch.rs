//! Traces a confined job on Linux, and ends it when it tries to reach outside. Code may swallow the error that
//! confinement gives it, and a test of such code would do harm where nothing confines it.

use std::collections::HashSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use rustix::process::{Resource, Rlimit, setrlimit};

use super::job::{REACHED_OUTSIDE, WATCH_PATHS};

/// What confinement answers.
const REFUSALS: [i32; 4] = [libc::EROFS, libc::ENETUNREACH, libc::EHOSTUNREACH, libc::ECONNREFUSED];
/// A made-up size then fails at once, and does not fill the memory first.
const MOST_DATA: u64 = 1 << 30;
const GET_SYSCALL_INFO: u32 = 0x420e;
const AT_A_SYSTEM_CALL: i32 = libc::SIGTRAP | 0x80;
const OPTIONS: i32 = libc::PTRACE_O_TRACESYSGOOD
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_EXITKILL;

/// Takes a mode, and the command. It ends as the command does, with 128 and its number for a signal.
pub fn main(args: &[String]) -> io::Result<ExitCode> {
    let [mode, program, args @ ..] = args else { return Err(io::ErrorKind::InvalidInput.into()) };
    let be_traced = || {
        setrlimit(Resource::Data, Rlimit { current: Some(MOST_DATA), maximum: Some(MOST_DATA) })?;
        trace(libc::PTRACE_TRACEME as _, 0, 0, 0)
    };
    // SAFETY: the closure makes only system calls, and allocates nothing.
    let first = unsafe { Command::new(program).args(args).pre_exec(be_traced).spawn() }?.id() as i32;
    let (mut known, mut minds_paths) = (HashSet::new(), false);
    loop {
        let mut status = 0;
        // SAFETY: `status` is a valid place.
        let thread = unsafe { libc::waitpid(-1, &mut status, libc::__WALL) };
        match (libc::WIFSTOPPED(status), libc::WSTOPSIG(status)) {
            _ if thread < 0 => return Err(io::Error::last_os_error()),
            (false, _) if thread == first => {
                let code =
                    if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { 128 + libc::WTERMSIG(status) };
                return Ok((code as u8).into());
            }
            (false, _) => drop(known.remove(&thread)),
            (true, signal) => {
                let is_new = known.insert(thread);
                if is_new && thread == first {
                    trace(libc::PTRACE_SETOPTIONS as _, thread, 0, OPTIONS as usize)?;
                }
                match system_call(thread).filter(|_| signal == AT_A_SYSTEM_CALL) {
                    // Before its first output the program is still being loaded, and looks for many files.
                    Some(Call::Starts(libc::SYS_write, 1)) => minds_paths = mode == WATCH_PATHS,
                    // No mount keeps a job from the socket of a service, and a ring's calls cannot be seen.
                    Some(Call::Starts(libc::SYS_socket, libc::AF_UNIX) | Call::Starts(libc::SYS_io_uring_setup, _)) => {
                        break;
                    }
                    Some(Call::Fails(error)) if REFUSALS.contains(&error) || minds_paths && error == libc::ENOENT => {
                        break;
                    }
                    _ => {}
                }
                let is_ours = is_new || signal == AT_A_SYSTEM_CALL || status >> 16 != 0;
                // It fails only if the thread has just been killed.
                let _ = trace(libc::PTRACE_SYSCALL as _, thread, 0, if is_ours { 0 } else { signal as usize });
            }
        }
    }
    Ok((REACHED_OUTSIDE as u8).into())
}

enum Call {
    /// With its number and its first argument.
    Starts(libc::c_long, i32),
    Fails(i32),
}

fn system_call(thread: i32) -> Option<Call> {
    // As `ptrace_syscall_info`: the kind of stop, two addresses, and then the call or its result.
    let mut info = [0u64; 11];
    trace(GET_SYSCALL_INFO, thread, size_of_val(&info), info.as_mut_ptr() as usize).ok()?;
    match info[0].to_ne_bytes()[0] {
        1 => Some(Call::Starts(info[3] as libc::c_long, info[4] as i32)),
        2 => Some(Call::Fails(i32::try_from((info[3] as i64).checked_neg()?).ok()?)),
        _ => None,
    }
}

fn trace(request: u32, thread: i32, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: the only request that writes is given a buffer of the size that it is told.
    if unsafe { libc::ptrace(request as _, thread, address, data) } < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
