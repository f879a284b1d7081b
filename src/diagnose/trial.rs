//! One guess at what a program does, and its fetches, worked out from the few host bytes that they touch.

use super::CoordinateMap;
use crate::cpu::{Model, Steps, Texels, blend};
use crate::texture::{CopyFault, CopyLayout, CopyOptions, Descriptor, Setup, TextureOptions, convert_texels};
use crate::volume::{Axis, Coordinate, Header, PerAxis, Size, TexelIndex, Volume};

/// Everything between the host's volume and a fetch's bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Program {
    pub permute: PerAxis<Axis>,
    pub copy: CopyOptions,
    pub texture: TextureOptions,
    pub coordinates: CoordinateMap,
}

/// A program that CUDA accepts, ready to fetch.
pub(super) struct Trial<'a> {
    host: &'a Volume,
    pub program: Program,
    pub layout: CopyLayout,
    pub setup: Setup,
    /// The array's values, with no more channels than a texture takes.
    array: Header,
}

impl<'a> Trial<'a> {
    pub fn new(host: &'a Volume, mut program: Program) -> Option<Self> {
        let header = host.header();
        let size = Size::from_fn(|axis| header.size[program.permute[axis]]);
        let layout =
            program.copy.with_defaults(&Header { channels: header.channels, ..Header::new(size, header.dtype) });
        match layout.fault() {
            Some(CopyFault::Overrun) => program.copy.allow_overrun = true,
            Some(_) => return None,
            None => {}
        }
        let array = Header { channels: layout.channels.min(4), ..layout.bare_header(header) };
        let setup = program.texture.with_defaults(&array);
        setup.check().ok().map(|()| Self { host, program, layout, setup, array })
    }

    /// Whether both do the same, however their options are spelled.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let essence = |trial: &Self| (trial.layout, trial.setup, trial.program.permute, trial.program.coordinates);
        essence(self) == essence(other)
    }

    /// The result's bits for the coordinate that the user states. Channels that the texture lacks are 0.
    pub fn fetch(&self, stated: Coordinate) -> [u32; 4] {
        self.steps(stated).result
    }

    /// Whether the fetch uses a texel that the copy took from past the end of the host array.
    pub fn overruns_at(&self, stated: Coordinate) -> bool {
        let steps = self.steps(stated);
        let mut texels = steps.live_taps().filter_map(|tap| tap.index);
        texels.any(|index| {
            self.layout.byte_offset(index).saturating_add(self.layout.texel_bytes()) > self.layout.host_bytes()
        })
    }

    fn steps(&self, stated: Coordinate) -> Steps {
        let model = Model::new(&Descriptor::of_volume(self.layout.size, self.setup), self);
        model.steps(&self.program.coordinates.apply(stated).into())
    }

    /// Reads the host's bytes as they would lie after the permutation. Past its end, `out` is left as it is.
    fn read_host(&self, mut offset: usize, mut out: &mut [u8]) {
        let (header, permute) = (self.host.header(), self.program.permute);
        let texel_bytes = header.texel_bytes();
        while !out.is_empty() && offset < self.host.bytes().len() {
            let (mut rest, mut index) = (offset / texel_bytes, TexelIndex::default());
            for axis in permute.to_array() {
                (index[axis], rest) = (rest % header.size[axis], rest / header.size[axis]);
            }
            let Some(texel) = self.host.texel(index) else { return };
            let part = &texel[offset % texel_bytes..];
            let (filled, remaining) = out.split_at_mut(part.len().min(out.len()));
            filled.copy_from_slice(&part[..filled.len()]);
            (offset, out) = (offset + filled.len(), remaining);
        }
    }
}

impl Texels for Trial<'_> {
    fn raw(&self, _level: usize, index: TexelIndex) -> [u32; 4] {
        let (mut stored, mut texel) = ([0; 32], [0; 16]);
        let stored = &mut stored[..self.array.texel_bytes()];
        if !self.layout.is_empty {
            self.read_host(self.layout.byte_offset(index), stored);
        }
        let texel = &mut texel[..self.setup.format.bytes() * self.setup.channels];
        convert_texels(&self.array, &self.setup, 0, stored, texel);
        blend::raw_channels(texel, self.setup.format)
    }
}
