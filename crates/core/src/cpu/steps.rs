//! Everything that the model works out on the way to one result.

use super::address::{Addressing, Landing};
use super::cube::FacePoint;
use super::level::LevelChoice;
use crate::volume::{PerAxis, TexelIndex};

/// One of the texels around a coordinate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TapStep {
    /// In its level, where z counts layers and faces too. `None` is the border, or past a seamless cube's corner.
    pub index: Option<TexelIndex>,
    /// In 256ths. Those of both levels sum to 256, but each of a gather's four taps has all 256.
    pub weight: i32,
    /// A live tap's NaN spreads, even if its weight has rounded to 0.
    pub is_live: bool,
    /// The unpacked texel or the border, by channel. A tap that is not live is not read, and has zeros.
    pub raw: [u32; 4],
}

/// What is read from one level.
#[derive(Clone, Copy, Debug)]
pub struct LevelSteps {
    pub level: usize,
    /// In 256ths.
    pub share: i32,
    /// An axis that the kind lacks is one texel long.
    pub addressing: PerAxis<Addressing>,
    pub landings: PerAxis<Landing>,
    /// Bit 0 of a tap's number is set for the upper x, bit 1 for y and bit 2 for z.
    pub taps: [TapStep; 8],
}

#[derive(Clone, Copy, Debug)]
pub struct Steps {
    pub face: Option<FacePoint>,
    /// The one that is read, or 0 for a kind that has none.
    pub layer: usize,
    pub choice: LevelChoice,
    pub finer: LevelSteps,
    /// Only if it has a share.
    pub coarser: Option<LevelSteps>,
    /// Whether the result went through the filter's arithmetic, which even changes some lone texels.
    pub is_blended: bool,
    /// The bits of all four components.
    pub result: [u32; 4],
}

impl Steps {
    pub fn levels(&self) -> impl Iterator<Item = &LevelSteps> {
        [&self.finer].into_iter().chain(&self.coarser)
    }

    pub fn live_taps(&self) -> impl Iterator<Item = &TapStep> {
        self.levels().flat_map(|level| &level.taps).filter(|tap| tap.is_live)
    }
}
