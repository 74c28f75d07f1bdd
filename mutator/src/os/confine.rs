//! Confines a worker on Linux: no network but a loopback of its own, and nothing writable but a few folders.

use std::ffi::CString;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::mount::{MountFlags, mount, mount_bind, mount_remount};
use rustix::net::{AddressFamily, SocketType, socket};
use rustix::thread::{
    CapabilitiesSecureBits, UnshareFlags, set_capabilities_secure_bits, set_no_new_privs, unshare_unsafe,
};

/// Writing to these changes nothing.
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const READ_ONLY: u64 = 1;
const NO_DEVICES: u64 = 4;

/// The caller has been through `isolate`. `scratch` becomes an empty folder in memory, and `shared` stays writable.
pub fn confine(command: &mut Command, scratch: &str, shared: &str) -> io::Result<()> {
    // SAFETY: the file table is not among the things unshared.
    unsafe { unshare_unsafe(UnshareFlags::NEWNET | UnshareFlags::NEWIPC) }?;
    start_the_loopback()?;
    mount("tmpfs", scratch, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, c"size=512m")?;
    DEVICES.iter().chain([&shared]).try_for_each(|path| mount_bind(*path, *path))?;
    change_mounts("/", READ_ONLY | NO_DEVICES, 0)?;
    [scratch, shared].iter().try_for_each(|folder| change_mounts(folder, 0, READ_ONLY))?;
    DEVICES.iter().try_for_each(|device| change_mounts(device, 0, NO_DEVICES))?;
    let give_up_rights = || {
        let flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
        mount_remount(c"/proc", flags, c"")?;
        // With these not even root could undo a mount after the program has started.
        set_capabilities_secure_bits(CapabilitiesSecureBits::NO_ROOT | CapabilitiesSecureBits::NO_ROOT_LOCKED)?;
        Ok(set_no_new_privs(true)?)
    };
    // SAFETY: the closure makes only system calls, and allocates nothing.
    unsafe { command.env("TMPDIR", scratch).pre_exec(give_up_rights) };
    Ok(())
}

/// For the mount at `path` and all below it. It needs Linux 5.12.
fn change_mounts(path: &str, set: u64, clear: u64) -> io::Result<()> {
    let (path, change) = (CString::new(path)?, [set, clear, 0, 0]);
    // SAFETY: the path ends with a zero, and `change` has the layout of `mount_attr`.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            libc::AT_RECURSIVE,
            &change,
            size_of_val(&change),
        )
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn start_the_loopback() -> io::Result<()> {
    let socket = socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: zeros are a valid `ifreq`, and the call only reads it.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
