//! One long job on a thread of its own, such as loading or exporting.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread::JoinHandle;

use crate::Progress;
use crate::error::{Error, Result};

pub(super) struct Task<T> {
    pub progress: Progress,
    result: Receiver<Result<T>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Task<T> {
    pub fn spawn(context: &egui::Context, work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let (progress, context, (sender, result)) = (Progress::default(), context.clone(), mpsc::channel());
        let shared = progress.clone();
        let thread = std::thread::spawn(move || {
            sender.send(work(&shared)).ok();
            context.request_repaint();
        });
        Self { progress, result, thread: Some(thread) }
    }

    /// Takes the task out of its place once it has ended.
    pub fn poll(place: &mut Option<Self>) -> Option<Result<T>> {
        let result = match place.as_ref()?.result.try_recv() {
            Ok(result) => result,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err(Error::Internal { cause: "the work stopped unexpectedly".into() }),
        };
        *place = None;
        Some(result)
    }
}

impl<T> Task<T> {
    /// Cancels it and waits, so that it can remove what it has begun to write.
    pub fn stop(mut self) {
        self.progress.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
