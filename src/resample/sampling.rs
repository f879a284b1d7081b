//! What every method offers to the code that streams bricks through it.

use super::encode::Encoder;
use super::gather::{Origin, Span};
use crate::Result;
use crate::backend::Engine;
use crate::volume::Block;

pub(super) trait Sampling: Send + Sync {
    fn encoder(&self) -> &Encoder;

    /// The source texels that a block of the output needs.
    fn span(&self, block: &Block) -> Span;

    /// The memory that a brick takes for each texel.
    fn texel_bytes(&self) -> usize;

    /// Whether bricks become 3D textures, and must keep to their limits.
    fn needs_texture(&self) -> bool {
        false
    }

    /// The memory that each sample takes on its way to the output. It is 0 if samples go straight there.
    fn scratch_bytes(&self) -> usize;

    fn load(self: std::sync::Arc<Self>, engine: &Engine, origin: Origin, span: Span) -> Result<Box<dyn Brick>>;

    /// What the user should know, once the samples have been made.
    fn notes(&self) -> Vec<String>;
}

/// Source texels on an engine.
pub(super) trait Brick: Send {
    /// Fills `out` with a block of the output, whose span lies within the brick's.
    fn sample(&self, block: &Block, out: &mut [u8]) -> Result<()>;
}
