//! A thread that owns the back end and answers the window's questions. A question that is asked again before it has
//! been started is replaced, so the worker never falls behind the pointer.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, Weak, mpsc};
use std::time::{Duration, Instant};

pub(super) use super::workbench::{SceneKey, TextureScene, Workbench};
use crate::Backend;
use crate::error::Error;

type Job = Box<dyn FnOnce(&mut Workbench) + Send>;

#[derive(Default)]
struct Queue {
    /// Each with the identity of its asker.
    jobs: VecDeque<(usize, Job)>,
    is_working: bool,
    is_closed: bool,
    /// The time that all jobs so far have taken.
    busy: Duration,
    /// What answers at present, once that is known.
    backend: Option<Backend>,
    card_failure: Option<Error>,
    has_panicked: bool,
}

type Shared = Arc<(Mutex<Queue>, Condvar)>;

fn lock(shared: &Shared) -> MutexGuard<'_, Queue> {
    crate::lock::lock(&shared.0)
}

pub(super) struct Worker {
    shared: Shared,
    context: egui::Context,
    readers: OnceLock<Vec<Worker>>,
}

impl Worker {
    pub fn new(context: &egui::Context) -> Self {
        let (shared, context) = (Shared::default(), context.clone());
        let worker = Self { shared: shared.clone(), context: context.clone(), readers: OnceLock::new() };
        std::thread::spawn(move || {
            let mut workbench = Workbench::default();
            loop {
                let waited = shared.1.wait_while(lock(&shared), |queue| queue.jobs.is_empty() && !queue.is_closed);
                let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
                let Some((_, job)) = queue.jobs.pop_front().filter(|_| !queue.is_closed) else { return };
                queue.is_working = true;
                drop(queue);
                let start = Instant::now();
                let has_panicked = catch_unwind(AssertUnwindSafe(|| job(&mut workbench))).is_err();
                if has_panicked {
                    workbench = Workbench::default();
                }
                let mut queue = lock(&shared);
                (queue.is_working, queue.backend) = (false, workbench.answering());
                queue.card_failure = workbench.card_failure.take().or(queue.card_failure.take());
                queue.has_panicked |= has_panicked;
                queue.busy += start.elapsed().max(Duration::from_nanos(1));
                drop(queue);
                shared.1.notify_all();
                context.request_repaint();
            }
        });
        worker
    }

    /// Each of the three planes reads its bricks on a thread of its own, so that a slow one holds up nothing else.
    pub fn reader(&self, number: usize) -> &Self {
        &self.readers.get_or_init(|| (0..3).map(|_| Self::new(&self.context)).collect())[number]
    }

    fn with_readers(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.readers.get().into_iter().flatten())
    }

    pub fn backend(&self) -> Option<Backend> {
        lock(&self.shared).backend.clone()
    }

    /// Waits until there is nothing to do, and returns how long it has worked in all.
    pub fn wait(&self) -> Duration {
        self.with_readers().map(Self::wait_alone).sum()
    }

    /// The same without its readers.
    pub fn wait_alone(&self) -> Duration {
        let waited = self.shared.1.wait_while(lock(&self.shared), |queue| queue.is_working || !queue.jobs.is_empty());
        waited.unwrap_or_else(PoisonError::into_inner).busy
    }

    /// The card's error, once, if the CPU has had to take over.
    pub fn take_card_failure(&self) -> Option<Error> {
        lock(&self.shared).card_failure.take()
    }

    /// Whether a question has ended in a panic since this was last asked. The others are still answered.
    pub fn take_panic(&self) -> bool {
        self.with_readers().any(|worker| std::mem::take(&mut lock(&worker.shared).has_panicked))
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.with_readers().map(|worker| lock(&worker.shared)).all(|queue| queue.jobs.is_empty() && !queue.is_working)
    }

    fn submit(&self, asker: usize, job: Job) {
        let mut queue = lock(&self.shared);
        match queue.jobs.iter_mut().find(|(waiting, _)| *waiting == asker) {
            Some((_, outdated)) => *outdated = job,
            None => queue.jobs.push_back((asker, job)),
        }
        self.shared.1.notify_all();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        lock(&self.shared).is_closed = true;
        self.shared.1.notify_all();
    }
}

/// What a long job has of the one who asked for it.
pub(super) struct Errand<'a, V> {
    wanted: Weak<()>,
    send: &'a dyn Fn(V),
}

impl<V> Errand<'_, V> {
    /// Gives an answer for the time being.
    pub fn tell(&self, value: V) {
        (self.send)(value);
    }

    /// Whether another question has been asked since, or the asker has gone.
    pub fn is_outdated(&self) -> bool {
        self.wanted.strong_count() == 0
    }
}

/// A value that a worker computes again whenever its key changes.
pub(super) struct Question<K, V> {
    asked: Option<K>,
    /// Lives as long as that is what is asked.
    wanted: Arc<()>,
    answer: Option<(K, V)>,
    sender: Arc<mpsc::Sender<(K, V)>>,
    receiver: mpsc::Receiver<(K, V)>,
    /// How long a frame may wait for a fresh answer, which spares quick ones a flicker.
    patience: Duration,
}

impl<K, V> Default for Question<K, V> {
    fn default() -> Self {
        Self::with_patience(Duration::ZERO)
    }
}

impl<K, V> Question<K, V> {
    pub fn with_patience(patience: Duration) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { asked: None, wanted: Arc::default(), answer: None, sender: Arc::new(sender), receiver, patience }
    }

    pub fn latest(&self) -> Option<&(K, V)> {
        self.answer.as_ref()
    }

    /// The same, with any answer that has come in since.
    pub fn poll(&mut self) -> Option<&(K, V)> {
        self.answer = self.receiver.try_iter().last().or(self.answer.take());
        self.answer.as_ref()
    }
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + 'static> Question<K, V> {
    /// The newest answer with its own key, which may be an earlier one.
    pub fn ask(
        &mut self,
        worker: &Worker,
        key: &K,
        compute: impl FnOnce(&mut Workbench, &K) -> V + Send + 'static,
    ) -> Option<&(K, V)> {
        self.ask_at_length(worker, key, |workbench, key, _| Some(compute(workbench, key)))
    }

    /// The same for work that may answer more than once, or give up.
    pub fn ask_at_length(
        &mut self,
        worker: &Worker,
        key: &K,
        compute: impl FnOnce(&mut Workbench, &K, &Errand<V>) -> Option<V> + Send + 'static,
    ) -> Option<&(K, V)> {
        if self.asked.as_ref() != Some(key) {
            self.wanted = Arc::default();
            let (key, sender) = (self.asked.insert(key.clone()).clone(), self.sender.clone());
            let wanted = Arc::downgrade(&self.wanted);
            let job = move |workbench: &mut Workbench| {
                let send = |value| drop(sender.send((key.clone(), value)));
                compute(workbench, &key, &Errand { wanted, send: &send }).into_iter().for_each(send);
            };
            worker.submit(Arc::as_ptr(&self.sender) as usize, Box::new(job));
            self.answer = self.receiver.recv_timeout(self.patience).ok().or(self.answer.take());
        }
        self.poll()
    }

    /// Only an answer to this very key.
    pub fn ask_current(
        &mut self,
        worker: &Worker,
        key: &K,
        compute: impl FnOnce(&mut Workbench, &K) -> V + Send + 'static,
    ) -> Option<&V> {
        self.ask(worker, key, compute).filter(|(answered, _)| answered == key).map(|(_, value)| value)
    }
}
