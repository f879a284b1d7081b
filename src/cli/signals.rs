//! Ends the program on Ctrl+C or another signal, once nothing half written is left.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::Progress;
use crate::formats::Output;

static IS_EXPECTED: AtomicBool = AtomicBool::new(false);

/// While `work` runs, the first signal only cancels it, and leaves it to the command to say so.
pub(super) fn expecting<T>(work: impl FnOnce() -> T) -> T {
    IS_EXPECTED.store(true, SeqCst);
    let result = work();
    IS_EXPECTED.store(false, SeqCst);
    result
}

/// Whether the process should end now.
fn wind_up() -> bool {
    Progress::cancel_all();
    let must_end = !IS_EXPECTED.swap(false, SeqCst);
    if must_end {
        Output::wait_for_all();
    }
    must_end
}

/// Call it before there is any other thread, since a thread takes its blocked signals from the one that starts it.
#[cfg(unix)]
#[allow(unsafe_code, reason = "there is no safe way to ask whether a signal is ignored")]
pub(crate) fn watch() {
    use nix::sys::signal::Signal::*;
    use nix::sys::signal::{self, SaFlags, SigAction, SigHandler, SigSet};

    // Ignoring one is how `nohup` works, and how a shell shields what it runs in the background.
    let is_fatal = |signal| {
        let ignore = SigAction::new(SigHandler::SigIgn, SaFlags::empty(), SigSet::empty());
        // SAFETY: the only handler that is installed is the one that was there, and it is never called from here.
        let old =
            unsafe { signal::sigaction(signal, &ignore).and_then(|old| signal::sigaction(signal, &old).and(Ok(old))) };
        old.is_ok_and(|old| matches!(old.handler(), SigHandler::SigDfl))
    };
    // Batch systems end a job with the last four.
    let all = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU];
    let watched: SigSet = all.into_iter().filter(|&signal| is_fatal(signal)).collect();
    // Without SIGXFSZ, a write beyond `ulimit -f` fails like any other.
    (watched | SIGXFSZ).thread_block().ok();
    std::thread::spawn(move || {
        while let Ok(signal) = watched.wait() {
            if wind_up() {
                // Dying of the signal itself lets a shell's loop stop too.
                watched.thread_unblock().and_then(|()| signal::raise(signal)).ok();
                // The first process of a container is spared that.
                std::process::exit(128 + signal as i32);
            }
        }
    });
}

#[cfg(not(unix))]
pub(crate) fn watch() {
    let end = || {
        if wind_up() {
            std::process::exit(130);
        }
    };
    ctrlc::set_handler(end).ok();
}
