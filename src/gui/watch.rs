//! Notices that the open file has changed. It takes the system's word for it, so an idle window polls nothing.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use notify::{EventKind, RecursiveMode, Watcher};

use crate::lock::lock;

/// A writer is given this long a pause to be taken for finished, but is not waited for without end.
const PAUSE: Duration = Duration::from_millis(120);
const LONGEST_WAIT: Duration = Duration::from_secs(3);

pub(super) struct Watch {
    /// The first and the latest change since the last reload.
    changes: Arc<Mutex<Option<[Instant; 2]>>>,
    _watcher: notify::RecommendedWatcher,
}

/// Whether a file is the volume, lies in its folder of slices, or is its header or its detached data.
fn belongs(changed: &Path, volume: &Path) -> bool {
    const PARTS: [&str; 9] = ["raw", "zraw", "img", "hdr", "nhdr", "mhd", "gz", "dat", "bin"];
    let is_part =
        changed.extension().is_some_and(|extension| PARTS.iter().any(|part| extension.eq_ignore_ascii_case(part)));
    changed.starts_with(volume) || (is_part && changed.file_prefix() == volume.file_prefix())
}

impl Watch {
    pub fn new(context: &egui::Context, path: &Path) -> notify::Result<Self> {
        let (changes, volume): (Arc<Mutex<Option<[Instant; 2]>>>, PathBuf) = (Arc::default(), path.canonicalize()?);
        let (noted, context, watched) = (changes.clone(), context.clone(), volume.clone());
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Our own reading makes events too.
            let is_change = |event: &notify::Event| !matches!(event.kind, EventKind::Access(_));
            if event.is_ok_and(|event| is_change(&event) && event.paths.iter().any(|path| belongs(path, &watched))) {
                let (mut noted, now) = (lock(&noted), Instant::now());
                *noted = Some([noted.map_or(now, |[first, _]| first), now]);
                context.request_repaint_after(PAUSE);
            }
        })?;
        // Many programs replace a file rather than write into it, which only its folder sees.
        watcher.watch(volume.parent().unwrap_or(&volume), RecursiveMode::NonRecursive)?;
        if volume.is_dir() {
            watcher.watch(&volume, RecursiveMode::Recursive)?;
        }
        Ok(Self { changes, _watcher: watcher })
    }

    /// True once for each run of changes.
    pub fn take_change(&self, context: &egui::Context) -> bool {
        let mut changes = lock(&self.changes);
        let is_due =
            changes.take_if(|[first, latest]| latest.elapsed() >= PAUSE || first.elapsed() >= LONGEST_WAIT).is_some();
        if changes.is_some() {
            context.request_repaint_after(PAUSE / 2);
        }
        is_due
    }
}
