//! Textures, probes, slices, findings and verification, with no user interface.

pub(crate) mod bench;
pub(crate) mod bench_kinds;
mod bricks;
mod compare;
mod cut;
pub(crate) mod findings;
mod ideal;
mod probe;
mod projection;
mod readback;
mod sampled;
mod slice;
#[cfg(test)]
mod tests;
mod texture;
mod unmodelled;
pub(crate) mod verify;
pub(crate) mod verify_kinds;
mod viewport;

pub(crate) use bricks::{BrickedTexture, Bricks, Heed};
pub use compare::{Combination, Comparison, WorstSample};
pub use cut::Cut;
pub(crate) use cut::Sheet;
pub use findings::{Finding, Remedy, Severity};
pub use probe::{HostTexel, Probe};
pub use projection::{Projection, RayMode, RayOptions};
pub use readback::{Readback, Totals, Verdict};
pub(crate) use sampled::{Sampled, Units};
pub use slice::{Layer, Slice};
pub(crate) use slice::{PIXELS_PER_TASK, finer_level, level_scale, request_at};
pub(crate) use texelscope_core::{cases, topics};
pub use texture::Texture;
pub(crate) use texture::fetched_to_physical;
pub use verify::{Verification, verify};
pub use verify_kinds::TopicVerification;
pub use viewport::{Plane, Viewport};
