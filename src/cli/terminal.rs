//! Results go to standard output; notes, errors and progress go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use crate::Progress;
use crate::error::Error;
use crate::options::flags::spelled;
use crate::present::text::{is_unprintable, printable};
use crate::setting::reword;

/// A closed pipe ends up as an error that [`is_closed_pipe`] recognises, where `println!` would panic.
pub(super) fn print(text: impl Display) -> io::Result<()> {
    print_data(&worded(text))
}

/// For what a file holds, in which nothing is taken for a setting.
pub(super) fn print_data(text: &str) -> io::Result<()> {
    print_verbatim(&(printable(text) + "\n"))
}

/// With each setting as its flag.
pub(super) fn worded(message: impl Display) -> String {
    reword(&message.to_string(), spelled)
}

/// Only the fields that hold messages, since the others may hold a file's own text.
fn word_messages(value: &mut Value, is_message: bool) {
    const MESSAGES: [&str; 4] = ["notes", "message", "fix", "cuda_error"];
    match value {
        Value::String(text) if is_message => *text = worded(&text),
        Value::Array(items) => items.iter_mut().for_each(|item| word_messages(item, is_message)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| word_messages(field, MESSAGES.contains(&&**key)));
        }
        _ => {}
    }
}

/// For text in which nothing comes from a file.
pub(super) fn print_verbatim(text: &str) -> io::Result<()> {
    io::stdout()
        .lock()
        .write_all(text.as_bytes())
        .map_err(|error| io::Error::new(error.kind(), Error::from(error).in_file(Path::new("standard output"))))
}

fn json_text(mut value: Value) -> String {
    word_messages(&mut value, false);
    // JSON lets most of these stand bare in a string. None of them is part of its own syntax but the line feed.
    let mut text = String::new();
    for letter in format!("{value:#}").chars() {
        match letter != '\n' && is_unprintable(letter) {
            true => text += &format!("\\u{:04x}", u32::from(letter)),
            false => text.push(letter),
        }
    }
    text
}

pub(super) fn print_json(value: &Value) -> io::Result<()> {
    print_verbatim(&(json_text(value.clone()) + "\n"))
}

/// An object with some fields, and then a list that is printed as it is made, however long it is.
pub(super) fn print_json_with_list(fields: &Value, key: &str, items: impl Iterator<Item = Value>) -> io::Result<()> {
    let mut text = format!("{},\n  \"{key}\": [", json_text(fields.clone()).trim_end_matches(['\n', '}']));
    for (i, item) in items.enumerate() {
        text += &format!("{}\n    {}", if i > 0 { "," } else { "" }, json_text(item).replace('\n', "\n    "));
        if text.len() > 1 << 16 {
            print_verbatim(&std::mem::take(&mut text))?;
        }
    }
    print_verbatim(&(text + "\n  ]\n}\n"))
}

pub(super) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// The exit status of a check whose result has been `printed`. A reader that stops early must not make it a success.
pub(super) fn status(printed: io::Result<()>, has_passed: bool) -> anyhow::Result<ExitCode> {
    match printed.map_err(anyhow::Error::from) {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => Ok(ExitCode::from(u8::from(!has_passed))),
    }
}

pub(super) fn tell(label: &str, text: impl Display) {
    // Indented, a line from a file cannot pass for one of ours.
    writeln!(io::stderr().lock(), "{label}: {}", printable(&worded(text)).replace('\n', "\n    ")).ok();
}

pub(super) fn note_all<T: Display>(notes: impl IntoIterator<Item = T>) {
    notes.into_iter().for_each(|note| tell("note", note));
}

/// A panic in a format's library is reported as an error, so Rust's own report of it would only alarm.
pub(super) fn hush_decoder_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::panics::is_decoding() || std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            report(panic);
        }
    }));
}

/// Runs `work` under a progress bar. Ctrl+C cancels it, so that it can remove what it has begun to write.
pub(super) fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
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
        super::signals::expecting(|| work(progress))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closed_pipe_leaves_the_status_of_a_check_alone() {
        let closed = || Err(io::ErrorKind::BrokenPipe.into());
        assert_eq!(status(closed(), false).unwrap(), ExitCode::from(1));
        assert_eq!(status(closed(), true).unwrap(), ExitCode::SUCCESS);
        assert!(status(Err(io::ErrorKind::StorageFull.into()), true).is_err());
    }
}
