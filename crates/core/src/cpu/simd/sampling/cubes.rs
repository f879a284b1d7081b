//! Loads cubes of eight neighbouring texels, of one 32-bit channel.

use super::{LANES, Lanes, load_pairs};

pub(super) struct Cubes<'a> {
    texels: &'a [u32],
    row: usize,
    slice: usize,
    /// The last offset at which a cube can start.
    last_start: i32,
}

impl<'a> Cubes<'a> {
    /// `row` and `slice` are strides, and a lone slice has a stride of 0. `None` if there is no room for a cube, or if
    /// offsets would not fit the lanes.
    pub fn new(texels: &'a [u32], row: usize, slice: usize) -> Option<Self> {
        i32::try_from(texels.len()).ok()?;
        Some(Self { texels, row, slice, last_start: texels.len().checked_sub(slice + row + 2)? as i32 })
    }

    /// Moves any cube that is not wholly within the texels to the last place.
    #[inline(always)]
    pub fn limit(&self, starts: Lanes) -> [u32; LANES] {
        bytemuck::must_cast(starts.min_unsigned(self.last_start))
    }

    /// Asks for the texels that lie `lookahead` beyond the far corners of some of the cubes.
    #[inline(always)]
    pub fn prefetch(&self, starts: &[u32; LANES], lookahead: isize) {
        for lane in (0..LANES).step_by(4) {
            crate::cpu::prefetch(self.texels, starts[lane] as isize + (self.row + self.slice) as isize + lookahead);
        }
    }

    /// # Safety
    /// `starts` must come from this value's [`Self::limit`].
    #[inline(always)]
    pub unsafe fn load(&self, starts: &[u32; LANES]) -> [Lanes; 8] {
        let mut halves = [[Lanes::from(0); 2]; 4];
        for half in 0..2 {
            let mut offsets = [0; LANES / 2];
            for i in 0..LANES / 2 {
                offsets[i] = starts[zipped_lane(half, i)] as usize;
            }
            for row in 0..4 {
                let base = self.texels.as_ptr().wrapping_add((row & 1) * self.row + (row >> 1) * self.slice);
                // SAFETY: each start is at most `last_start`, so its cube is within the texels.
                halves[row][half] = unsafe { load_pairs(base, offsets) };
            }
        }
        each!(tap in 8 => halves[tap >> 1][0].unzip(halves[tap >> 1][1])[tap & 1])
    }
}

/// The lane in which `Lanes::unzip` puts the i-th pair of its first or second vector.
#[inline(always)]
pub(super) fn zipped_lane(half: usize, i: usize) -> usize {
    i / 2 * 4 + half * 2 + i % 2
}
