//! Runs work without the GIL, on threads of our own, and lets Ctrl+C stop it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use texelscope::Progress;

use crate::errors::{InternalError, caught};

/// A pool, and the process that it has threads in. Rayon's global one would hang in a forked child.
type Kept = Option<(u32, Arc<ThreadPool>)>;

static ALL_CORES: Mutex<Kept> = Mutex::new(None);

thread_local! {
    static ONE_CORE: RefCell<Kept> = const { RefCell::new(None) };
}

#[derive(Clone, Copy)]
pub enum Cores {
    All,
    /// For a task of a scheduler that has given the other cores other tasks.
    One,
}

fn kept_or_new(kept: &mut Kept, threads: usize) -> PyResult<Arc<ThreadPool>> {
    // Dropping a parent's pool would wait for locks that its threads may have held.
    std::mem::forget(kept.take_if(|(process, _)| *process != std::process::id()));
    if let Some((_, pool)) = kept {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| InternalError::new_err(format!("no thread could be started: {error}")))?;
    Ok(kept.insert((std::process::id(), Arc::new(pool))).1.clone())
}

/// This also keeps a card's context off the caller's thread, where it would change CuPy's and PyTorch's device.
pub fn run<T: Send>(
    py: Python,
    cores: Cores,
    work: impl FnOnce(&Progress) -> texelscope::Result<T> + Send,
) -> PyResult<T> {
    let pool = match cores {
        Cores::All => kept_or_new(&mut ALL_CORES.lock().unwrap_or_else(PoisonError::into_inner), 0),
        Cores::One => ONE_CORE.with_borrow_mut(|kept| kept_or_new(kept, 1)),
    }?;
    let progress = &Progress::default();
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (finish, finished) = mpsc::channel();
            scope.spawn(move |_| drop(finish.send(caught(|| work(progress)))));
            loop {
                if let Ok(result) = finished.recv_timeout(Duration::from_millis(50)) {
                    return result;
                }
                // The scope waits for the work to end, so nothing is written once the caller has its exception.
                Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(())).inspect_err(|_| progress.cancel())?;
            }
        })
    })
}
