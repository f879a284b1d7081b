//! A thread that owns the back end and answers the window's questions. A question that is asked again before it has
//! been started is replaced, so the worker never falls behind the pointer.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use super::document::Document;
use super::identity::{LookupKey, OptionsKey};
use crate::error::{Error, Result};
use crate::present::picture::SecondSampler;
use crate::{Backend, BackendChoice, CopyLayout, Descriptor, DescriptorOptions, Lookup, Texture};

/// Everything that decides what a fetch returns.
#[derive(Clone)]
pub(super) struct TextureScene {
    pub document: Arc<Document>,
    pub options: DescriptorOptions,
    pub lookup: Lookup,
    pub backend: BackendChoice,
}

/// A scene's identity, which keeps no volume alive and in which a NaN border equals itself.
#[derive(Clone, PartialEq)]
pub(super) struct SceneKey(u64, OptionsKey, LookupKey, BackendChoice);

impl TextureScene {
    pub fn key(&self) -> SceneKey {
        SceneKey(self.document.id, self.options.into(), self.lookup.into(), self.backend.clone())
    }

    /// With every default filled in, even if CUDA refuses it.
    pub fn descriptor(&self) -> Descriptor {
        self.options.with_defaults(&self.document.data)
    }

    /// Fails if CUDA refuses the copy.
    pub fn layout(&self) -> Result<CopyLayout> {
        self.document.copy_under(&self.options).resolve(self.document.host.header())
    }

    /// Why CUDA makes no texture of it, if it does not.
    pub fn refusal(&self) -> Option<Error> {
        self.layout().and(self.options.resolve(&self.document.data)).err()
    }

    /// The same memory under the second sampler.
    pub fn under(&self, second: SecondSampler) -> Self {
        let mut texture = second.options(&self.options.texture, self.document.header());
        // Naming a format would unpack the blocks.
        texture.format = texture.format.filter(|_| self.descriptor().packing.is_none());
        Self { options: DescriptorOptions { texture, ..self.options }, ..self.clone() }
    }
}

/// What the worker keeps between questions.
#[derive(Default)]
pub(super) struct Workbench {
    backend: Option<(BackendChoice, Backend)>,
    /// The last upload, and its document.
    texture: Option<(u64, Texture)>,
    card_failure: Option<Error>,
}

impl Workbench {
    pub fn backend(&mut self, choice: &BackendChoice) -> Result<Backend> {
        if let Some((_, backend)) = self.backend.as_ref().filter(|(chosen, _)| chosen == choice) {
            return Ok(backend.clone());
        }
        *self = Self::default();
        Ok(self.backend.insert((choice.clone(), Backend::new(choice)?)).1.clone())
    }

    fn texture(&mut self, scene: &TextureScene) -> Result<Texture> {
        let backend = self.backend(&scene.backend)?;
        scene.layout()?;
        // Another document's texture goes first, for the card may not hold both.
        self.texture.take_if(|(document, _)| *document != scene.document.id);
        let texture = match &self.texture {
            Some((_, texture)) => texture.with_descriptor(&scene.options)?,
            None => Texture::create(&backend, &scene.document.data, &scene.options)?,
        };
        Ok(self.texture.insert((scene.document.id, texture)).1.clone())
    }

    /// If the card fails and nobody asked for it by name, the CPU carries on.
    pub fn with_texture<T>(&mut self, scene: &TextureScene, work: impl Fn(&Texture) -> Result<T>) -> Result<T> {
        match self.texture(scene).and_then(|texture| work(&texture)) {
            Err(error @ Error::Cuda { .. }) if scene.backend == BackendChoice::Auto => {
                let backend = Some((BackendChoice::Auto, Backend::cpu_because(&error)));
                *self = Self { backend, texture: None, card_failure: Some(error) };
                work(&self.texture(scene)?)
            }
            result => result,
        }
    }
}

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
}

impl Worker {
    pub fn new(context: &egui::Context) -> Self {
        let (shared, context) = (Shared::default(), context.clone());
        let worker = Self { shared: shared.clone() };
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
                (queue.is_working, queue.backend) =
                    (false, workbench.backend.as_ref().map(|(_, backend)| backend.clone()));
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

    pub fn backend(&self) -> Option<Backend> {
        lock(&self.shared).backend.clone()
    }

    /// Waits until there is nothing to do, and returns how long it has worked in all.
    pub fn wait(&self) -> Duration {
        let waited = self.shared.1.wait_while(lock(&self.shared), |queue| queue.is_working || !queue.jobs.is_empty());
        waited.unwrap_or_else(PoisonError::into_inner).busy
    }

    /// The card's error, once, if the CPU has had to take over.
    pub fn take_card_failure(&self) -> Option<Error> {
        lock(&self.shared).card_failure.take()
    }

    /// Whether a question has ended in a panic since this was last asked. The others are still answered.
    pub fn take_panic(&self) -> bool {
        std::mem::take(&mut lock(&self.shared).has_panicked)
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        let queue = lock(&self.shared);
        queue.jobs.is_empty() && !queue.is_working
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

/// A value that a worker computes again whenever its key changes.
pub(super) struct Question<K, V> {
    asked: Option<K>,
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
        Self { asked: None, answer: None, sender: Arc::new(sender), receiver, patience }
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
        if self.asked.as_ref() != Some(key) {
            let (key, sender) = (self.asked.insert(key.clone()).clone(), self.sender.clone());
            let job = move |workbench: &mut Workbench| {
                let value = compute(workbench, &key);
                sender.send((key, value)).ok();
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
