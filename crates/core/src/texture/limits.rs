//! How large a 3D texture can be.

use crate::error::{Error, Result};
use crate::setting::RESAMPLE;
use crate::volume::{Axis, Size};

/// A device's largest 3D textures. A volume must fit one of the two boxes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// `maxTexture3D`.
    pub usual: Size,
    /// `maxTexture3DAlt`, which trades width and height for depth.
    pub alternate: Size,
}

impl Limits {
    /// Those of the cards that the CPU model was measured on.
    pub const HOPPER: Self = Self { usual: Size::new(16384, 16384, 16384), alternate: Size::new(8192, 8192, 32768) };

    #[doc(hidden)]
    pub fn new(usual: Size, alternate: Size) -> Self {
        Self { usual, alternate }
    }

    /// Whether a texture of this size can be made.
    pub fn allow(&self, size: Size) -> bool {
        [self.usual, self.alternate].iter().any(|limit| Axis::ALL.iter().all(|&axis| size[axis] <= limit[axis]))
    }

    #[doc(hidden)]
    pub fn check(&self, size: Size) -> Result<()> {
        if self.allow(size) {
            return Ok(());
        }
        Err(Error::Refused {
            name: "cudaErrorInvalidValue",
            cause: format!("a 3D texture must fit {} or {}, and this is {size}", self.usual, self.alternate),
            fix: format!("Make the long axis shorter with {RESAMPLE}, which takes any size"),
        })
    }
}
