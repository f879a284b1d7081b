//! Opens what a command needs: its volume, and the back end.

use std::path::Path;

use super::arguments::{BackendArgument, Input};
use super::subject::Subject;
use super::terminal;
use crate::inspect::findings;
use crate::{Backend, Dataset};

pub(super) fn open(file: &Path, input: &Input) -> crate::error::Result<Dataset> {
    open_subject(&Subject::File(file.to_owned()), input)
}

/// Also tells what is wrong with the copy.
pub(super) fn open_subject(subject: &Subject, input: &Input) -> crate::error::Result<Dataset> {
    let options = subject.open_options(input);
    let dataset = subject.open(&options)?;
    terminal::note_all(findings::of_copy(&options.copy, dataset.host_header()).iter().map(|finding| &finding.message));
    Ok(dataset)
}

/// Starts the back end while `read` runs, since a card takes a quarter of a second to start, and says which it is.
pub(super) fn with_backend<T>(
    argument: &BackendArgument,
    read: impl FnOnce() -> crate::error::Result<T>,
) -> crate::error::Result<(Backend, T)> {
    std::thread::scope(|scope| {
        let starting = scope.spawn(|| Backend::new(&argument.choice));
        let read = read();
        let backend = starting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        terminal::tell("backend", &backend);
        Ok((backend, read?))
    })
}
