//! The table on the card in which rewritten code counts its fetches. `ptx/record.ptx` writes it.

use texelscope_core::texture::TextureStorage;

use crate::image::number;
use crate::model::{Fetch, Form, Tally, Texture};
use crate::shape::NORMALIZED;

pub const NAME: &str = "__texelscope_table";
pub const MOST_INSTRUCTIONS: usize = 16384;
/// One for each instruction and handle that are used together, in the order of their first fetches.
pub const SLOTS: usize = 4096;
pub const SLOT_BYTES: usize = 256;
/// The first slots keep a large sample, and the others a small one.
const LARGE_SLOTS: usize = 64;
const LARGE_SAMPLE: usize = 1024;
const SMALL_SAMPLE: usize = 32;
/// A lock, a [`Fetch`] and padding.
const FETCH_BYTES: usize = 80;
pub const HANDLES: usize = 16384;

// It starts with the number of slots in use, and whether any fetch has found none.
const KEYS: usize = 256;
/// For each instruction, the fetches that found no slot.
pub const LOST: usize = KEYS + 8192 * 16;
/// All before the end of the last slot in use is cleared after it has been read.
pub const TALLIES: usize = LOST + MOST_INSTRUCTIONS * 8;
/// A byte for each instruction that is not to be recorded now.
pub const MUTED: usize = TALLIES + SLOTS * SLOT_BYTES;
/// [`bounds`], by the low bits of the handle.
pub const BOUNDS: usize = MUTED + MOST_INSTRUCTIONS;
pub const SAMPLES: usize = BOUNDS + HANDLES * 16;
pub const BYTES: usize = SAMPLES + sample_start(SLOTS);

/// The numbers that the PTX names in angle brackets.
pub const CONSTANTS: [(&str, usize); 12] = [
    ("KEYS", KEYS),
    ("LOST", LOST),
    ("TALLIES", TALLIES),
    ("MUTED", MUTED),
    ("BOUNDS", BOUNDS),
    ("SAMPLES", SAMPLES),
    ("SLOTS", SLOTS),
    ("LARGE_SLOTS", LARGE_SLOTS),
    ("LARGE_SAMPLE", LARGE_SAMPLE),
    ("SMALL_SAMPLE", SMALL_SAMPLE),
    ("FETCH_BYTES", FETCH_BYTES),
    ("HANDLE_MASK", HANDLES - 1),
];

const fn sample_start(slot: usize) -> usize {
    let large = if slot < LARGE_SLOTS { slot } else { LARGE_SLOTS };
    (large * LARGE_SAMPLE + (slot - large) * SMALL_SAMPLE) * FETCH_BYTES
}

/// Where the sample of a slot lies, from [`SAMPLES`]. `bytes` are the slot's own.
pub fn sample_range(slot: usize, bytes: &[u8]) -> std::ops::Range<usize> {
    let (start, end) = (sample_start(slot), sample_start(slot + 1));
    start..end.min(start + number(bytes, 8, 8).min(LARGE_SAMPLE as u64) as usize * FETCH_BYTES)
}

/// Floats become unsigned numbers in the same order, so that one atomic maximum serves them and integers.
fn ordered(value: f32) -> u32 {
    value.to_bits() ^ if value.is_sign_negative() { u32::MAX } else { 1 << 31 }
}

fn value_of(key: u32, is_integer: bool) -> f64 {
    match key ^ 1 << 31 {
        bits if is_integer => bits.cast_signed().into(),
        bits => f64::from(f32::from_bits(if bits >> 31 == 0 { bits } else { !key })) + 0.0,
    }
}

/// The least coordinate that is inside a texture, and the greatest on each axis.
pub fn bounds(texture: &Texture) -> [u32; 4] {
    let (kind, size) = (texture.shape.kind(), texture.shape.size().to_array());
    let is_normalized = texture.sampling.flags & NORMALIZED != 0 || texture.shape.levels > 1;
    let last = |axis: usize| match axis < kind.coordinates() {
        true => ordered(if is_normalized { 1.0 } else { (size[axis] as f32).next_down() }),
        false => u32::MAX,
    };
    match texture.memory.storage(&texture.shape) {
        TextureStorage::Linear => [1 << 31, (size[0] as u32 - 1) | 1 << 31, u32::MAX, u32::MAX],
        _ if kind.is_cube() => [0, u32::MAX, u32::MAX, u32::MAX],
        _ => [ordered(-0.0), last(0), last(1), last(2)],
    }
}

fn fetch(bytes: &[u8]) -> Fetch {
    bytemuck::pod_read_unaligned(&bytes[4..][..size_of::<Fetch>()])
}

/// The number that the rewriter gave to a slot's instruction.
pub fn instruction(slot: &[u8]) -> usize {
    (number(slot, 4, 4) as usize).wrapping_sub(1)
}

/// A slot and its sample, with the instruction and the sight still to be filled in.
pub fn tally(slot: &[u8], sample: &[u8], form: &Form) -> Tally {
    let kind = form.kind().unwrap_or_default();
    let range = |axis: usize| {
        let [most, least] = [128, 144].map(|at| number(slot, at + 4 * axis, 4) as u32);
        let is_taken = if axis == 3 { kind.is_layered() } else { axis < kind.coordinates() };
        (is_taken && !least <= most)
            .then(|| [!least, most].map(|key| value_of(key, form.has_integer_coordinates || axis == 3)))
    };
    Tally {
        handle: Some(number(slot, 0, 4)),
        count: number(slot, 8, 8),
        outside: Some(number(slot, 16, 8)),
        not_finite: number(slot, 24, 8),
        ranges: std::array::from_fn(range),
        sample: sample.chunks_exact(FETCH_BYTES).map(fetch).collect(),
        oddities: [32, 160].into_iter().filter(|&at| number(slot, at, 4) != 0).map(|at| fetch(&slot[at..])).collect(),
        ..Tally::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_the_order_and_the_value() {
        let values = [f32::MIN, -1.5, -0.0, 0.0, 1e-40, 2.0, f32::MAX];
        assert!(values.map(ordered).is_sorted());
        assert_eq!(values.map(|value| value_of(ordered(value), false)), values.map(f64::from));
        assert_eq!([0, 1 << 31, u32::MAX].map(|key| value_of(key, true)), [i32::MIN, 0, i32::MAX].map(f64::from));
    }
}
