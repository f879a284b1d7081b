//! Textures, probes, slices, findings and verification, with no user interface.

pub(crate) mod bench;
pub(crate) mod cases;
pub(crate) mod findings;
mod probe;
mod slice;
#[cfg(test)]
mod tests;
mod texture;
pub(crate) mod verify;

pub use findings::{Finding, Remedy, Severity};
pub use probe::{HostTexel, Probe};
pub use slice::{Layer, Plane, Slice, Viewport};
pub use texture::Texture;
pub use verify::{Verification, verify};
