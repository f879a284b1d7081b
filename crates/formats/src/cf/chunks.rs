//! Cuts a stream of row-major values into chunks, which are encoded on all cores.

use rayon::prelude::*;

use crate::error::Result;

/// What is gathered before chunks are encoded, so that every core has some.
const BATCH_BYTES: usize = 32 << 20;
/// A layer is all the chunks that share their first values, and has to be held whole.
const LARGEST_LAYER: usize = 256 << 20;
const LARGEST_CHUNK: usize = 64 << 20;
const USUAL_CHUNK: usize = 4 << 20;

fn bytes(lengths: &[usize], width: usize) -> usize {
    lengths.iter().fold(width, |bytes, &length| bytes.saturating_mul(length))
}

/// The slowest dimension along which a chunk has more than one value.
fn outer(chunk: &[usize]) -> usize {
    chunk.iter().position(|&length| length > 1).unwrap_or(chunk.len().saturating_sub(1))
}

/// The wanted shape of a chunk, or else one of a few megabytes, made as much smaller as streaming needs.
pub(crate) fn fitted(wanted: Option<&[usize]>, shape: &[usize], width: usize) -> Vec<usize> {
    let wanted = wanted.filter(|wanted| wanted.len() == shape.len());
    let mut chunk: Vec<usize> =
        wanted.unwrap_or(shape).iter().zip(shape).map(|(&own, &all)| own.min(all).max(1)).collect();
    let most = if wanted.is_some() { LARGEST_CHUNK } else { USUAL_CHUNK };
    while let Some(d) = chunk.iter().position(|&length| length > 1) {
        if bytes(&chunk, width) <= most && bytes(&shape[d + 1..], width).saturating_mul(chunk[d]) <= LARGEST_LAYER {
            break;
        }
        chunk[d] = chunk[d].div_ceil(2);
    }
    chunk
}

/// `encode` gets each chunk's place in the grid and its values, padded with zeros. `store` gets the results in order.
pub(crate) struct Cutter<E, S> {
    shape: Vec<usize>,
    chunk: Vec<usize>,
    width: usize,
    encode: E,
    store: S,
    pending: Vec<u8>,
    layers_done: usize,
}

impl<T: Send, E: Fn(Vec<usize>, Vec<u8>) -> Result<T> + Sync, S: FnMut(T) -> Result<()>> Cutter<E, S> {
    pub fn new(shape: &[usize], chunk: &[usize], width: usize, encode: E, store: S) -> Self {
        let at_least_one = |lengths: &[usize]| if lengths.is_empty() { vec![1] } else { lengths.to_vec() };
        Self {
            shape: at_least_one(shape),
            chunk: at_least_one(chunk),
            width,
            encode,
            store,
            pending: Vec::new(),
            layers_done: 0,
        }
    }

    pub fn push(&mut self, values: &[u8]) -> Result<()> {
        self.pending.extend_from_slice(values);
        if self.pending.len() >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    /// Encodes every layer that is whole. Call it once more after the last values.
    pub fn flush(&mut self) -> Result<()> {
        let Self { shape, chunk, width, encode, pending, .. } = &*self;
        let d = outer(chunk);
        let grid: Vec<usize> = shape.iter().zip(chunk).map(|(all, own)| all.div_ceil(*own)).collect();
        let (per_layer, step) = (bytes(&grid[d + 1..], 1), bytes(&shape[d + 1..], *width));
        let (mut layers, mut used) = (Vec::new(), 0);
        while used < pending.len() {
            let number = self.layers_done + layers.len();
            let length = chunk[d].min(shape[d] - number % grid[d] * chunk[d]) * step;
            let Some(layer) = pending.get(used..used + length) else { break };
            layers.push((number, layer));
            used += length;
        }
        let encoded = (0..layers.len() * per_layer).into_par_iter().map(|index| {
            let (number, layer) = layers[index / per_layer];
            let (mut rest, mut place) = (number * per_layer + index % per_layer, vec![0; grid.len()]);
            for (own, count) in place.iter_mut().zip(&grid).rev() {
                (*own, rest) = (rest % count, rest / count);
            }
            let mut values = vec![0; bytes(chunk, *width)];
            for (row, out) in layer.chunks_exact(step).zip(values.chunks_exact_mut(bytes(&chunk[d + 1..], *width))) {
                copy_part(row, &shape[d + 1..], &place[d + 1..], &chunk[d + 1..], out);
            }
            encode(place, values)
        });
        let encoded = encoded.collect::<Result<Vec<T>>>()?;
        self.layers_done += layers.len();
        self.pending.drain(..used);
        encoded.into_iter().try_for_each(&mut self.store)
    }
}

fn copy_part(block: &[u8], shape: &[usize], place: &[usize], chunk: &[usize], out: &mut [u8]) {
    if shape == chunk {
        return out.copy_from_slice(block);
    }
    let (step, out_step) = (block.len() / shape[0], out.len() / chunk[0]);
    let kept = &block[place[0] * chunk[0] * step..block.len().min((place[0] + 1) * chunk[0] * step)];
    if shape[1..] == chunk[1..] {
        return out[..kept.len()].copy_from_slice(kept);
    }
    for (block, out) in kept.chunks_exact(step).zip(out.chunks_exact_mut(out_step)) {
        copy_part(block, &shape[1..], &place[1..], &chunk[1..], out);
    }
}
