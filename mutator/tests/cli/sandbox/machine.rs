//! Starts the mutator as on another machine: as root or a plain user, and with features of the kernel taken away.

use std::ffi::CStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::process::{getegid, geteuid};

use crate::project::Project;

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub is_root: bool,
    /// These system calls fail, as they do under Docker's profile or on an older kernel.
    pub lacks: &'static [libc::c_long],
}

pub const ROOT: Machine = Machine { is_root: true, lacks: &[] };
pub const USER: Machine = Machine { is_root: false, lacks: &[] };
pub const ROOT_IN_A_CONTAINER: Machine = Machine { is_root: true, lacks: &[libc::SYS_unshare, libc::SYS_pidfd_getfd] };
/// GitHub's runners allow a user namespace, and no mount in it.
pub const USER_ON_A_RUNNER: Machine = Machine { is_root: false, lacks: &[libc::SYS_mount] };
pub const WITHOUT_LANDLOCK: Machine =
    Machine { is_root: false, lacks: &[libc::SYS_unshare, libc::SYS_landlock_create_ruleset] };
pub const WITHOUT_SECCOMP: Machine = Machine { is_root: false, lacks: &[libc::SYS_seccomp] };

impl Machine {
    pub fn discards_writes(self) -> bool {
        self.lacks.is_empty()
    }

    pub fn running(self, project: Project) -> Project {
        project.started_by(move |command| self.start(command))
    }

    fn start(self, command: &mut Command) {
        let id = if self.is_root { 0 } else { 1000 };
        let maps = [geteuid().as_raw(), getegid().as_raw()].map(|real| format!("{id} {real} 1"));
        let must_change_user = self.is_root != geteuid().is_root();
        let instruction = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
        let mut filter = vec![instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
        for &call in self.lacks {
            filter.push(instruction(libc::BPF_JMP | libc::BPF_JEQ, call as u32, 1));
            filter.push(instruction(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0));
        }
        filter.push(instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
        let become_that_machine = move || {
            if must_change_user {
                // SAFETY: the file table is not among the things unshared.
                unsafe { rustix::thread::unshare_unsafe(rustix::thread::UnshareFlags::NEWUSER) }?;
                write(c"/proc/self/setgroups", "deny")?;
                write(c"/proc/self/uid_map", &maps[0])?;
                write(c"/proc/self/gid_map", &maps[1])?;
            }
            rustix::thread::set_no_new_privs(true)?;
            let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
            // SAFETY: the program outlives the call.
            match unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) } {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        };
        // SAFETY: the closure makes only system calls, and allocates nothing.
        unsafe { command.pre_exec(become_that_machine) };
    }
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    Ok(rustix::io::write(rustix::fs::open(path, OFlags::WRONLY, Mode::empty())?, text.as_bytes()).map(drop)?)
}
