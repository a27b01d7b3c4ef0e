//! The record lock that Terraform takes on a state file.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// A classic lock is lost when the process closes any descriptor of the file, as it does when a
/// configuration reads its own state. Linux has a kind that is not, and that excludes classic ones.
#[cfg(target_os = "linux")]
const SET_LOCK: libc::c_int = libc::F_OFD_SETLK;
#[cfg(not(target_os = "linux"))]
const SET_LOCK: libc::c_int = libc::F_SETLK;

/// Locks the whole file, or returns false if someone else has.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match set(file, libc::F_WRLCK as _) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
            Ok(false)
        }
        outcome => outcome.map(|()| true),
    }
}

pub fn unlock(file: &File) -> io::Result<()> {
    set(file, libc::F_UNLCK as _)
}

// The standard library offers only `flock`, which Terraform's lock does not see.
#[allow(unsafe_code)]
fn set(file: &File, kind: libc::c_short) -> io::Result<()> {
    // SAFETY: the struct holds only integers. Zeros mean the range from the start to any end.
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    range.l_type = kind;
    // SAFETY: the descriptor is open, and the command reads a `flock` that outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), SET_LOCK, &raw const range) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
