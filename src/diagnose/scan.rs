//! One program's fetches for every sample of an output, with SIMD and on every core.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::Observation;
use super::grid::OutputGrid;
use super::printed::{Printed, Rounding};
use super::reading::Reading;
use super::sample::{Sample, corners, moved};
use super::trial::Trial;
use crate::cpu::{self, Model};
use crate::error::Result;
use crate::grid::Lattice;
use crate::texture::{Request, TextureKind};
use crate::volume::{Axis, Block, PerAxis, Size, TexelIndex, Volume};

/// What a kernel wrote.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    /// Its values lie in the order of the grid's size, which need not be its own.
    pub volume: &'a Volume,
    pub grid: &'a OutputGrid,
    pub rounding: Rounding,
}

impl Written<'_> {
    /// Physical values, from a sample on along its row.
    fn read(&self, TexelIndex { x, y, z }: TexelIndex, out: &mut [f64]) {
        let (header, size) = (self.volume.header(), self.grid.size);
        let start = ((z * size.y + y) * size.x + x) * header.texel_bytes();
        header.dtype.decode(&self.volume.bytes()[start..][..out.len() * header.dtype.bytes()], out);
        if !header.stores_physical() {
            out.iter_mut().for_each(|value| *value = header.physical(*value));
        }
    }

    pub fn observation(&self, index: TexelIndex) -> Observation {
        let mut values = vec![0.0; self.volume.header().channels];
        self.read(index, &mut values);
        let got = values.into_iter().map(|value| Printed::stored(value, self.rounding)).collect();
        Observation::at_index(index, self.grid.request(index), self.grid.slack, got)
    }

    /// By the scalar model. `excuses` passes whatever a copy took from past the host array.
    pub fn is_given_at(&self, index: TexelIndex, trial: &Trial, reading: Reading, excuses: bool) -> bool {
        let (request, got) = (self.grid.request(index), self.observation(index).got);
        (excuses && trial.overruns_at(request))
            || Sample::new(&trial.descriptor, request, got, self.grid.slack, f64::INFINITY).is_given_by(trial, reading)
    }
}

#[derive(Default)]
pub(super) struct Outcome {
    /// Some of the samples that it does not give.
    pub misses: Vec<TexelIndex>,
    /// How many it gives only within the slack.
    pub rounded: usize,
}

pub(super) struct Scan<'a> {
    trial: &'a Trial<'a>,
    grid: &'a OutputGrid,
    texels: Vec<Volume>,
    /// Of each fetch.
    channels: usize,
}

fn index_in(block: &Block, sample: usize) -> TexelIndex {
    let within = block.size().texel_at(sample);
    TexelIndex::from_fn(|axis| block[axis].start + within[axis])
}

impl<'a> Scan<'a> {
    pub fn new(trial: &'a Trial<'a>, grid: &'a OutputGrid) -> Result<Self> {
        let channels = trial.descriptor.result_channels(grid.request(TexelIndex::default()).lookup);
        Ok(Self { trial, grid, texels: trial.upload()?, channels })
    }

    /// Small enough to stay in cache, whichever way the program goes through the texture.
    fn blocks(&self) -> Vec<Block> {
        let is_in_order = self.grid.is_separable() && self.trial.program.coordinates.order.x == Axis::X;
        let side = match self.trial.descriptor.kind {
            TextureKind::ThreeD if is_in_order => Size::new(256, 16, 8),
            TextureKind::ThreeD => Size::new(32, 32, 32),
            _ => Size::new(256, 128, 1),
        };
        let counts = Size::from_fn(|axis| self.grid.size[axis].div_ceil(side[axis]));
        let block = |at: TexelIndex| {
            Block::from_fn(|axis| at[axis] * side[axis]..((at[axis] + 1) * side[axis]).min(self.grid.size[axis]))
        };
        (0..counts.count()).map(|i| block(counts.texel_at(i))).collect()
    }

    fn fetch_lattice(&self, like: &Request, lattice: &Lattice) -> Vec<u32> {
        let mut bits = vec![0; lattice.size().count() * self.channels];
        if !self.trial.program.is_null && !bits.is_empty() {
            cpu::fetch_like(&Model::new(&self.trial.descriptor, &self.texels[..]), like, lattice, &mut bits);
        }
        bits
    }

    /// For fetches as the user states them.
    fn fetch_each(&self, stated: impl Iterator<Item = Request>) -> Vec<u32> {
        let requests: Vec<_> = stated.map(|request| self.trial.request(request)).collect();
        let runs = requests.chunk_by(|a, b| (a.layer, a.lookup) == (b.layer, b.lookup));
        let fetch = |run: &[Request]| {
            self.fetch_lattice(&run[0], &Lattice::Points(&run.iter().map(|it| it.at).collect::<Vec<_>>()))
        };
        runs.map(fetch).collect::<Vec<_>>().concat()
    }

    /// In the output's order.
    fn fetch_block(&self, block: &Block) -> Vec<u32> {
        let (size, order, first) = (block.size(), self.trial.program.coordinates.order, index_in(block, 0));
        if !self.grid.is_separable() {
            return self.fetch_each((0..size.count()).map(|i| self.grid.request(index_in(block, i))));
        }
        let real = |index| self.trial.request(self.grid.request(index));
        let arguments = PerAxis::from_fn(|argument| {
            let along = |i| TexelIndex::from_fn(|axis| if axis == order[argument] { i } else { first[axis] });
            block[order[argument]].clone().map(|i| real(along(i)).at[argument]).collect()
        });
        let bits = self.fetch_lattice(&real(first), &Lattice::Separable(arguments));
        if order.to_array() == Axis::ALL {
            return bits;
        }
        let mut strides = Size::default();
        (strides[order.x], strides[order.y], strides[order.z]) = (1, size[order.x], size[order.x] * size[order.y]);
        let mut ordered = Vec::with_capacity(bits.len());
        for row in (0..size.z).flat_map(|z| (0..size.y).map(move |y| z * strides.z + y * strides.y)) {
            for x in 0..size.x {
                let start = (row + x * strides.x) * self.channels;
                (start..start + self.channels).for_each(|i| ordered.push(bits[i]));
            }
        }
        ordered
    }

    /// Up to `most` samples whose first channel passes a test.
    pub fn find(&self, most: usize, passes: impl Fn(u32) -> bool + Sync) -> Vec<TexelIndex> {
        let in_block = |block: &Block| {
            let bits = self.fetch_block(block);
            let found = bits.iter().step_by(self.channels).enumerate().filter(|(_, bits)| passes(**bits));
            found.map(|(i, _)| index_in(block, i)).take(most).collect::<Vec<_>>()
        };
        let mut all: Vec<_> = self.blocks().par_iter().flat_map_iter(in_block).collect();
        all.sort_by_key(|index| [index.z, index.y, index.x]);
        all.truncate(most);
        all
    }

    /// Stops at the first block that has a miss.
    pub fn compare(&self, written: Written, reading: Reading, excuses: bool) -> Outcome {
        let rounded = AtomicUsize::new(0);
        let misses = self.blocks().par_iter().find_map_first(|block| {
            let outcome = self.compare_block(block, written, reading, excuses);
            rounded.fetch_add(outcome.rounded, Ordering::Relaxed);
            Some(outcome.misses).filter(|misses| !misses.is_empty())
        });
        Outcome { misses: misses.unwrap_or_default(), rounded: rounded.into_inner() }
    }

    fn compare_block(&self, block: &Block, written: Written, reading: Reading, excuses: bool) -> Outcome {
        const MOST_MISSES: usize = 8;
        let (size, channels, setup) = (block.size(), written.volume.header().channels, self.trial.setup);
        let mut values = vec![0.0; size.count() * channels];
        for (row, out) in values.chunks_exact_mut(size.x * channels).enumerate() {
            written.read(index_in(block, row * size.x), out);
        }
        let gives = |sample: usize, bits: &[u32]| {
            // A texel with fewer channels than the output reads as 0 in the others.
            let number = |channel| reading.number(&setup, bits.get(channel).copied().unwrap_or(0));
            (0..channels).all(|channel| written.rounding.admits(values[sample * channels + channel], number(channel)))
        };
        let bits = self.fetch_block(block);
        let unmet = bits.chunks_exact(self.channels).enumerate().filter(|(i, bits)| !gives(*i, bits));
        let mut pending: Vec<usize> = unmet.map(|(i, _)| i).collect();
        if excuses {
            pending.retain(|&i| !self.trial.overruns_at(self.grid.request(index_in(block, i))));
        }
        let rounded = pending.len();
        let mut requests: Vec<Request> = pending.iter().map(|&i| self.grid.request(index_in(block, i))).collect();
        for signs in corners(self.grid.slack) {
            let bits = self.fetch_each(requests.iter().map(|&request| moved(request, self.grid.slack, signs)));
            let tried = pending.into_iter().zip(requests).zip(bits.chunks_exact(self.channels));
            (pending, requests) = tried.filter(|((i, _), bits)| !gives(*i, bits)).map(|(unmet, _)| unmet).unzip();
        }
        // The scalar model has the last word, as it has in the search.
        let unmet = pending.into_iter().map(|i| index_in(block, i));
        let misses = unmet.filter(|&index| !written.is_given_at(index, self.trial, reading, excuses));
        Outcome { misses: misses.take(MOST_MISSES).collect(), rounded }
    }
}
