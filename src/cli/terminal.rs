//! Results go to standard output; notes, errors and progress go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::Progress;
use crate::present::numbers::printable;

/// A closed pipe ends up as an error that [`is_closed_pipe`] recognises, where `println!` would panic.
pub(super) fn print(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", printable(&text.to_string()))
}

pub(super) fn print_json(value: &serde_json::Value) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{value:#}")
}

pub(super) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

pub(super) fn tell(label: &str, text: impl Display) {
    writeln!(io::stderr().lock(), "{label}: {}", printable(&text.to_string())).ok();
}

pub(super) fn note_all<T: Display>(notes: impl IntoIterator<Item = T>) {
    notes.into_iter().for_each(|note| tell("note", note));
}

/// Runs `work` under a progress bar. Ctrl+C cancels it, so that it can remove what it has begun to write.
pub(super) fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    let to_cancel = progress.clone();
    // Without a handler, Ctrl+C still stops the program, and only a hidden temporary folder is left.
    ctrlc::set_handler(move || to_cancel.cancel()).ok();
    std::thread::scope(|scope| {
        let (running, ended) = mpsc::channel::<()>();
        let progress = &progress;
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} left")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(1000).with_style(style);
            while ended.recv_timeout(Duration::from_millis(250)) == Err(mpsc::RecvTimeoutError::Timeout) {
                bar.set_position((progress.fraction() * 1000.0) as u64);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work(progress)
    })
}
