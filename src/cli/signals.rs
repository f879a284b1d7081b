//! Ends the program on Ctrl+C or another signal, once nothing half written is left.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use crate::Progress;
use crate::formats::Output;

static IS_EXPECTED: AtomicBool = AtomicBool::new(false);
/// The program that `run` watches, or 0. It is -1 while the capture of one that has ended is completed.
static WATCHED: AtomicI32 = AtomicI32::new(0);

/// While `work` waits for this program, signals are its business and not ours.
pub(super) fn passing_on<T>(program: u32, work: impl FnOnce() -> T) -> T {
    WATCHED.store(program.cast_signed(), SeqCst);
    let result = work();
    WATCHED.store(0, SeqCst);
    result
}

/// Once that program has ended, its number may be given to another.
pub(super) fn pass_on_to_nobody() {
    WATCHED.store(-1, SeqCst);
}

/// Whether there is a program to take the signal.
#[cfg(unix)]
#[allow(unsafe_code, reason = "nix has these two only under features that nothing else needs")]
fn pass_on(signal: nix::sys::signal::Signal) -> bool {
    use std::os::fd::AsRawFd;

    use nix::libc::{getpgrp, tcgetpgrp};
    use nix::sys::signal::Signal::{SIGINT, SIGQUIT};

    let program = WATCHED.load(SeqCst);
    // SAFETY: neither takes a pointer.
    let is_in_front = |terminal: std::fs::File| unsafe { tcgetpgrp(terminal.as_raw_fd()) == getpgrp() };
    // A key on the terminal has reached the program already.
    let is_typed = matches!(signal, SIGINT | SIGQUIT) && std::fs::File::open("/dev/tty").is_ok_and(is_in_front);
    if program > 0 && !is_typed {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(program), signal).ok();
    }
    program != 0
}

/// Ends as a program did that died of this signal, but without a core file to take the place of its own.
#[cfg(unix)]
#[allow(unsafe_code, reason = "the signal may be one that nix has no name for")]
pub(super) fn die_of(signal: i32) -> ! {
    use nix::libc;

    // SAFETY: the limit outlives the call, and the default action runs no code of ours.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, libc::SIG_DFL);
        nix::sys::signal::SigSet::all().thread_unblock().ok();
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}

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
            if !pass_on(signal) && wind_up() {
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
