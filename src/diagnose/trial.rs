//! One guess at what a program does, and its fetches, worked out from the few host bytes that they touch.

use super::reading::Reading;
use super::stated::{Program, Stated};
use crate::cpu::{Addressing, Model, Steps, Texels, blend};
use crate::error::Result;
use crate::texture::{
    CopyFault, CopyLayout, Descriptor, Lookup, Request, Setup, TextureData, TextureStorage, convert_texels,
};
use crate::volume::{Axis, Header, Size, TexelIndex, Volume};

/// A program that CUDA accepts, ready to fetch.
pub(super) struct Trial<'a> {
    stated: &'a Stated<'a>,
    pub program: Program,
    pub layout: CopyLayout,
    pub descriptor: Descriptor,
    pub setup: Setup,
    /// The array's values, with no more channels than a texture takes.
    array: Header,
}

impl<'a> Trial<'a> {
    pub fn new(stated: &'a Stated, mut program: Program) -> Option<Self> {
        let header = stated.host.header();
        let size = Size::from_fn(|axis| header.size[program.permute[axis]]);
        let permuted = Header { channels: header.channels, ..Header::new(size, header.dtype) };
        if let Some(pitch) = program.copy.pitch.filter(|_| stated.descriptor.storage == TextureStorage::Pitched) {
            // There the texture itself has the pitch, and unlike a copy it takes a short one.
            program.options.pitch = Some(pitch);
            program.copy.pitch = Some(pitch).filter(|&pitch| pitch > program.copy.with_defaults(&permuted).row_bytes());
        }
        let layout = program.copy.with_defaults(&permuted);
        match layout.fault() {
            Some(CopyFault::Overrun) => program.copy.allow_overrun = true,
            Some(_) => return None,
            None => {}
        }
        let array = Header { channels: layout.channels.min(4), ..layout.bare_header(header) };
        let descriptor =
            program.options.resolve_levels(&array, stated.descriptor.levels, stated.descriptor.packing).ok()?;
        let fits_upload = stated.uploaded.is_none() || descriptor.shares_memory_with(&stated.descriptor);
        fits_upload.then_some(Self { stated, program, layout, descriptor, setup: descriptor.setup, array })
    }

    /// Whether both do the same, however their options are spelled.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let essence = |Self { layout, descriptor, program, .. }: &Self| {
            (
                *layout,
                *descriptor,
                program.permute,
                program.coordinates,
                program.layer,
                program.component,
                program.is_null,
            )
        };
        essence(self) == essence(other)
    }

    /// The fetch that is really made for the one that the user states.
    pub fn request(&self, mut stated: Request) -> Request {
        stated.layer = self.program.layer.or(stated.layer);
        if let Lookup::Gather(component) = &mut stated.lookup {
            *component = self.program.component.unwrap_or(*component);
        }
        self.program.coordinates.apply_to(stated)
    }

    /// The result's bits. Channels that the texture lacks are 0.
    pub fn fetch(&self, stated: Request) -> [u32; 4] {
        if self.program.is_null { [0; 4] } else { self.steps(stated).result }
    }

    /// Whether two fetches that differ a little in their coordinates come to the same.
    pub fn land_alike(&self, stated: [Request; 2]) -> bool {
        if self.descriptor.levels > 1 || self.descriptor.kind.is_cube() {
            return self.fetch(stated[0]) == self.fetch(stated[1]);
        }
        let [first, second] = stated.map(|request| self.request(request));
        let addressing = Addressing::of_level(&self.descriptor, 0, first.lookup);
        let place = |request: &Request, axis: Axis| addressing[axis].land(request.at[axis]).unclamped;
        self.stated.axes().iter().all(|&axis| place(&first, axis) == place(&second, axis))
    }

    /// What the first channels print as.
    pub fn numbers(&self, reading: Reading, stated: Request, channels: usize) -> Vec<f64> {
        self.fetch(stated)[..channels].iter().map(|&bits| reading.number(&self.setup, bits)).collect()
    }

    /// Every level, for fetches in bulk.
    pub fn upload(&self) -> Result<Vec<Volume>> {
        if let Some(levels) = &self.stated.uploaded {
            let emptied = |level: &Volume| Volume::from_bytes(level.header().clone(), &vec![0; level.bytes().len()]);
            return if self.layout.is_empty { levels.iter().map(emptied).collect() } else { Ok(levels.clone()) };
        }
        let (host, order) = (&self.stated.host.levels()[0], self.program.permute);
        let host = if order.to_array() == Axis::ALL { host.clone() } else { host.permuted(order)? };
        Ok(TextureData::from(self.program.copy.apply(&host)?).upload(&self.descriptor)?.texels)
    }

    /// Whether the fetch uses a texel that the copy took from past the end of the host array.
    pub fn overruns_at(&self, stated: Request) -> bool {
        if self.stated.uploaded.is_some() || self.layout.fault().is_none() {
            return false;
        }
        let steps = self.steps(stated);
        let mut texels = steps.live_taps().filter_map(|tap| tap.index).map(|index| self.in_memory(index));
        texels.any(|index| {
            self.layout.byte_offset(index).saturating_add(self.layout.texel_bytes()) > self.layout.host_bytes()
        })
    }

    pub fn steps(&self, stated: Request) -> Steps {
        self.fetch_really(&self.request(stated))
    }

    /// A fetch from its texture, with none of its slips in the arguments.
    pub fn fetch_really(&self, request: &Request) -> Steps {
        Model::new(&self.descriptor, self).steps(request)
    }

    /// Under a short pitch, the texture's rows overlap.
    fn in_memory(&self, index: TexelIndex) -> TexelIndex {
        let (size, texel_bytes) = (self.layout.size, self.setup.channels * self.setup.format.bytes());
        match self.descriptor.pitch.map(|pitch| pitch / texel_bytes) {
            Some(step) if step < size.x => size.texel_at(index.y * step + index.x),
            _ => index,
        }
    }

    /// Reads the host's bytes as they would lie after the permutation. Past its end, `out` is left as it is.
    fn read_host(&self, mut offset: usize, mut out: &mut [u8]) {
        let host = &self.stated.host.levels()[0];
        let (header, permute) = (host.header(), self.program.permute);
        let texel_bytes = header.texel_bytes();
        while !out.is_empty() && offset < host.bytes().len() {
            let (mut rest, mut index) = (offset / texel_bytes, TexelIndex::default());
            for axis in permute.to_array() {
                (index[axis], rest) = (rest % header.size[axis], rest / header.size[axis]);
            }
            let Some(texel) = host.texel(index) else { return };
            let part = &texel[offset % texel_bytes..];
            let (filled, remaining) = out.split_at_mut(part.len().min(out.len()));
            filled.copy_from_slice(&part[..filled.len()]);
            (offset, out) = (offset + filled.len(), remaining);
        }
    }
}

impl Texels for Trial<'_> {
    fn raw(&self, level: usize, index: TexelIndex) -> [u32; 4] {
        if let Some(levels) = &self.stated.uploaded {
            return if self.layout.is_empty { [0; 4] } else { levels.raw(level, index) };
        }
        let (mut stored, mut texel, index) = ([0; 32], [0; 16], self.in_memory(index));
        let stored = &mut stored[..self.array.texel_bytes()];
        if !self.layout.is_empty {
            self.read_host(self.layout.byte_offset(index), stored);
        }
        let texel = &mut texel[..self.setup.format.bytes() * self.setup.channels];
        convert_texels(&self.array, &self.setup, 0, stored, texel);
        blend::raw_channels(texel, self.setup.format)
    }
}
