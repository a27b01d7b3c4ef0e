//! The wall time and peak memory of a command.

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fmt, io};

use crate::Result;

#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    /// Of the largest process, which may be a plugin.
    pub mib: f64,
}

impl Sample {
    #[expect(unsafe_code, reason = "the standard library does not give a child's peak memory")]
    pub fn of(command: &mut Command) -> Result<Self> {
        let start = Instant::now();
        let id = command.stdout(Stdio::null()).spawn()?.id().try_into()?;
        let mut status = 0;
        // SAFETY: `rusage` is plain numbers, and both pointers outlive the call.
        let (waited, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::wait4(id, &mut status, 0, &mut usage), usage)
        };
        let seconds = start.elapsed().as_secs_f64();
        match (waited == id, status) {
            (false, _) => Err(io::Error::last_os_error().into()),
            (true, 0) => Ok(Self { seconds, mib: usage.ru_maxrss as f64 / 1024.0 }),
            (true, _) => Err(format!("{command:?} failed").into()),
        }
    }

    /// The median time and the most memory.
    pub fn over(runs: usize, run: impl FnMut() -> Result<Self>) -> Result<Self> {
        let mut all = std::iter::repeat_with(run).take(runs).collect::<Result<Vec<_>>>()?;
        all.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let mib = all.iter().map(|sample| sample.mib).fold(0.0, f64::max);
        Ok(Self { seconds: all[runs / 2].seconds, mib })
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = if self.seconds < 1.0 { 3 } else { 1 };
        write!(f, "{:.digits$} s, {:.0} MiB", self.seconds, self.mib)
    }
}
