//! What the Python package calls, in plain Rust. It is no part of the library's API, and changes with that package.

#![allow(missing_docs, reason = "nothing here is documented for others")]

mod arrays;
mod described;
mod options;
mod reading;
mod regridding;
mod resampling;
mod textures;

use std::sync::Mutex;

pub use arrays::{CardArray, Dimensions, HostArray};
pub use described::Described;
pub use options::Options;
pub use reading::Reader;
pub use regridding::{Like, Regridding};
pub use resampling::{Part, Resampling};
pub use textures::{Fetches, Uploaded};

use crate::lock::lock;
use crate::{Backend, BackendChoice, Result};

/// Back ends last as long as the process, since a card takes long to start. A forked child starts its own.
static STARTED: Mutex<Vec<(u32, BackendChoice, Backend)>> = Mutex::new(Vec::new());

fn started(choice: &BackendChoice) -> Option<Backend> {
    let all = lock(&STARTED);
    all.iter().find(|(process, own, _)| *process == std::process::id() && own == choice).map(|own| own.2.clone())
}

fn backend(choice: &BackendChoice) -> Result<Backend> {
    started(choice).map_or_else(
        || Backend::new(choice).inspect(|new| lock(&STARTED).push((std::process::id(), choice.clone(), new.clone()))),
        Ok,
    )
}
