//! Textures, probes, slices, findings and verification, with no user interface.

pub(crate) mod bench;
pub(crate) mod cases;
mod compare;
pub(crate) mod findings;
mod probe;
mod readback;
mod slice;
#[cfg(test)]
mod tests;
mod texture;
mod unmodelled;
pub(crate) mod verify;

pub use compare::{Combination, Comparison, WorstSample};
pub use findings::{Finding, Remedy, Severity};
pub use probe::{HostTexel, Probe};
pub use readback::{Readback, Totals, Verdict};
pub use slice::{Layer, Plane, Slice, Viewport};
pub use texture::Texture;
pub use verify::{Verification, verify};
