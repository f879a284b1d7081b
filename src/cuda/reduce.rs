//! Sums up an array on the card, so that only a few numbers come back.

use super::device::Module;
use super::queue::{Argument, Launch};
use super::resource::Resource;
use super::texture::TextureObject;
use crate::Result;
use crate::texture::Setup;
use crate::volume::Size;

/// Enough to fill any card. Each thread strides over the rest.
const MOST_BLOCKS: usize = 2048;

/// `struct Tally` of kernels/reduce.cu. The host fills it in the same way.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Tally {
    pub count: u64,
    pub finite: u64,
    /// Of the values' bits, in any order.
    pub value_hash: u64,
    /// Of the values' bits and their places.
    pub place_hash: u64,
    /// These three are of the finite values.
    pub sum: f64,
    pub least: f64,
    pub greatest: f64,
}

impl Tally {
    pub const EMPTY: Self = Self {
        count: 0,
        finite: 0,
        value_hash: 0,
        place_hash: 0,
        sum: 0.0,
        least: f64::INFINITY,
        greatest: f64::NEG_INFINITY,
    };

    #[inline]
    pub fn add_value(&mut self, value: f64) {
        self.count += 1;
        if value.is_finite() {
            *self = self.merge(Self { finite: 1, sum: value, least: value, greatest: value, ..Self::EMPTY });
        }
    }

    /// `place` counts the tallied values in memory order.
    #[inline]
    pub fn add_bits(&mut self, bits: u32, place: usize) {
        let hash = scramble(u64::from(bits) + 1);
        self.value_hash = self.value_hash.wrapping_add(hash);
        self.place_hash = self.place_hash.wrapping_add(scramble(hash.wrapping_add(place as u64)));
    }

    #[inline]
    pub fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            finite: self.finite + other.finite,
            value_hash: self.value_hash.wrapping_add(other.value_hash),
            place_hash: self.place_hash.wrapping_add(other.place_hash),
            sum: self.sum + other.sum,
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }
}

#[inline]
fn scramble(word: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let word = (word ^ word >> 32).wrapping_mul(GOLDEN_RATIO);
    let word = (word ^ word >> 29).wrapping_mul(GOLDEN_RATIO);
    word ^ word >> 32
}

impl Resource {
    /// Tallies the first `channels` channels. `setup` has the point filter, texel coordinates and element reads.
    pub fn reduce(&self, setup: &Setup, size: Size, channels: usize) -> Result<Tally> {
        let texture = TextureObject::of_volume(self, setup)?;
        let mut tallies = vec![Tally::EMPTY; size.count().div_ceil(256).min(MOST_BLOCKS)];
        let launch = Launch::tiled(Module::Reduce, "reduce".into(), Size::new(tallies.len(), 1, 1), [1; 3])
            .with(texture.argument())
            .with(Argument::size(size))
            .with(Argument::of(&[channels as u32]))
            .with(Argument::of(&[setup.result_code()]));
        // SAFETY: these are the kernel's parameters, it reads only through the texture, and each block writes one tally.
        unsafe { self.queue.run(&launch, bytemuck::cast_slice_mut(&mut tallies)) }?;
        Ok(tallies.into_iter().fold(Tally::EMPTY, Tally::merge))
    }
}
