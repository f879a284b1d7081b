//! A recorded run of a CUDA program: its fetch sites, their mistakes, and whether the model agrees with the card.
//!
//! The window and the Python package build on this. It is not part of the library's API.

#![allow(missing_docs)]

mod judge;
mod recorder;
mod replay;
mod site;
mod textures;

use std::path::Path;

pub use judge::Verdict;
pub(crate) use judge::counted;
pub use recorder::{Recorder, RunOptions};
pub use replay::{Difference, Mending, Replay, Replayed};
pub use site::{Sampled, Site};
pub use texelscope_capture::file::is_capture;
pub use texelscope_capture::{Ending, Fetch, Form, Launch, Memory, Place, Recording, Sight, Tally};

use crate::error::Result;
use crate::inspect::Severity;

/// The source of [`Capture::example`], which its places call `regrid.cu`.
pub const EXAMPLE_SOURCE: &str = include_str!("../../assets/example/regrid.cu");
const EXAMPLE: &[u8] = include_bytes!("../../assets/example/regrid.capture");

pub struct Capture {
    /// The facts: launches, textures, copies and contents.
    pub recording: Recording,
    /// In the order of their first launches.
    pub sites: Vec<Site>,
    /// The most serious first. What was not recorded is among the notes.
    pub findings: Vec<Verdict>,
    /// Of every site.
    pub replay: Replay,
    loaded: textures::Cache,
}

impl Capture {
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Recording::open(path.as_ref()).map(Self::new)
    }

    /// A real run on an H100.
    pub fn example() -> Result<Self> {
        Recording::from_bytes(EXAMPLE).map(Self::new)
    }

    /// Replays and judges it. It has passed the checks of [`Recording::add`].
    pub fn new(recording: Recording) -> Self {
        let sites = site::sites(&recording);
        let mut capture =
            Self { recording, sites, findings: Vec::new(), replay: Replay::default(), loaded: Default::default() };
        capture.replay_all();
        capture.findings = judge::verdicts(&capture);
        for (number, verdict) in capture.findings.iter().enumerate() {
            verdict.sites.iter().for_each(|&site| capture.sites[site].findings.push(number));
        }
        capture
    }

    pub fn mistakes(&self) -> usize {
        self.findings.iter().filter(|verdict| verdict.finding.severity == Severity::Mistake).count()
    }

    /// The cards that the program could use.
    pub fn devices(&self) -> Vec<&str> {
        self.recording.devices.iter().filter(|name| !name.is_empty()).map(String::as_str).collect()
    }

    /// Whether any process started CUDA and was watched.
    pub fn was_watched(&self) -> bool {
        let has_failed = self.recording.gaps.iter().any(|gap| gap.id.starts_with("cupti-"));
        !self.recording.devices.is_empty() && !has_failed
    }
}
