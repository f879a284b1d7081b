//! A texture of any kind, from the caller's arrays or from a file.

use std::path::Path;
use std::sync::OnceLock;

use serde_json::Value;

use super::arrays::HostArray;
use super::options;
use crate::inspect::findings;
use crate::present::{explain, json};
use crate::texture::padded;
use crate::{
    CopyLayout, DataType, Dataset, Descriptor, Finding, Lookup, OpenOptions, Request, Result, Texture, TextureData,
    TextureStorage, Volume,
};

/// The arguments of many fetches. Each list has one row, or one for each fetch, and a row has x first.
#[derive(Default)]
pub struct Fetches {
    pub count: usize,
    pub points: Vec<f32>,
    pub index: Vec<i32>,
    pub layer: Vec<i32>,
    pub lod: Vec<f32>,
    pub dx: Vec<f32>,
    pub dy: Vec<f32>,
    pub gather: Option<usize>,
}

impl Fetches {
    fn request(&self, i: usize, width: usize) -> Request {
        fn row<T>(all: &[T], i: usize, width: usize) -> Option<&[T]> {
            all.get(i * width..(i + 1) * width).or(all.get(..width))
        }
        let vector = |all| row(all, i, width).map(padded);
        let lookup = match (row(&self.index, i, 1), row(&self.lod, i, 1), vector(&self.dx).zip(vector(&self.dy))) {
            (Some(index), ..) => Lookup::Index(index[0]),
            (_, Some(lod), _) => Lookup::Lod(lod[0]),
            (.., Some((dx, dy))) => Lookup::Grad(dx, dy),
            _ => self.gather.map_or(Lookup::Plain, Lookup::Gather),
        };
        let layer = row(&self.layer, i, 1).map(|layer| layer[0]);
        Request { at: vector(&self.points).unwrap_or_default(), layer, lookup, non_exhaustive: () }
    }

    /// Whether they differ in nothing but their coordinates.
    fn are_alike(&self, width: usize) -> bool {
        self.index.is_empty() && self.layer.len().max(self.lod.len()) <= 1 && self.dx.len().max(self.dy.len()) <= width
    }
}

pub struct Uploaded {
    /// Its host values may be the caller's, which can have changed since.
    texture: Texture,
    /// If so, this gets the card's own when a fetch is first explained.
    restored: OnceLock<Texture>,
    layout: CopyLayout,
    /// About the file and the copy.
    findings: Vec<Finding>,
    pub notes: Vec<String>,
}

fn owned(data: TextureData) -> Result<TextureData> {
    match data.levels() {
        [lent] if lent.is_borrowed() => Ok(Volume::from_bytes(lent.header().clone(), lent.bytes())?.into()),
        _ => Ok(data),
    }
}

impl Uploaded {
    /// Later changes to the arrays do not reach it.
    pub fn of_arrays(levels: &[HostArray], words: &[String]) -> Result<Self> {
        let volumes = levels.iter().map(HostArray::to_volume).collect::<Result<Vec<_>>>()?;
        let open = |level: usize, open: &OpenOptions| match *open == OpenOptions::default() {
            true => Ok(volumes[level].clone().into()),
            false => Dataset::of_volume(volumes[level].clone(), "the array", open),
        };
        Self::new(volumes.len(), open, words)
    }

    pub fn of_files(levels: &[&Path], words: &[String]) -> Result<Self> {
        Self::new(levels.len(), |level, open| Dataset::open(levels[level], open), words)
    }

    fn new(levels: usize, open: impl Fn(usize, &OpenOptions) -> Result<Dataset>, words: &[String]) -> Result<Self> {
        let (input, texture, kind) = options::parse(words)?;
        let (mut opening, frame) = (input.options(), input.frame.unwrap_or(0));
        let pitch = opening.copy.pitch.filter(|_| kind.storage == Some(TextureStorage::Pitched));
        if pitch.is_some() {
            let host = open(0, &OpenOptions { copy: Default::default(), ..opening.clone() })?;
            opening.copy = opening.copy.for_pitched_memory(host.header());
        }
        let dataset = open(0, &opening)?;
        let dumped = dataset.descriptor_options();
        let mut options = kind.over(texture.over(dumped.map(|own| own.texture).or(dataset.texture_options())), dumped);
        options.pitch = pitch.or(options.pitch);

        let (backend, mut data) = (super::backend(&texture.backend.choice)?, dataset.read_texture(frame)?);
        // A second copy, on the host, would take longer than the upload.
        if kind.make_mips || levels > 1 || !Texture::is_restorable(&backend, &data, &options) {
            data = owned(data)?;
        }
        let mips = (1..levels).map(|level| owned(open(level, &opening)?.read_texture(frame)?));
        if kind.make_mips {
            data = data.with_box_mips(options.kind.or(dataset.texture_kind()).unwrap_or_default())?;
        } else if levels > 1 {
            data = data.with_mips(&mips.collect::<Result<Vec<TextureData>>>()?)?;
        }
        let texture = Texture::create(&backend, &data, &options)?;
        let of_file = dataset.notes().iter().filter(|note| !dataset.is_about_volume_only(note)).cloned();
        Ok(Self {
            notes: of_file.chain(texture.notes()).collect(),
            findings: [dataset.findings(), findings::of_copy(&opening.copy, dataset.host_header())].concat(),
            layout: opening.copy.resolve(dataset.host_header())?,
            texture,
            restored: OnceLock::new(),
        })
    }

    pub fn descriptor(&self) -> &Descriptor {
        self.texture.descriptor()
    }

    pub fn host_values(&self) -> Volume {
        self.texture.volume().clone()
    }

    pub fn is_on_gpu(&self) -> bool {
        self.texture.is_on_gpu()
    }

    /// The bits, their type, and how many values each fetch has.
    pub fn fetch(&self, fetches: &Fetches) -> Result<(Vec<u32>, DataType, usize)> {
        let (descriptor, width) = (self.descriptor(), self.descriptor().kind.coordinates());
        let like = fetches.request(0, width);
        let channels = descriptor.result_channels(like.lookup);
        let bits = if fetches.are_alike(width) {
            self.texture.fetch_like(&like, &fetches.points.chunks_exact(width).map(padded).collect::<Vec<_>>())?
        } else {
            self.texture.fetch_packed(&(0..fetches.count).map(|i| fetches.request(i, width)).collect::<Vec<_>>())?
        };
        Ok((bits, descriptor.setup.fetched_type(), channels))
    }

    /// The first fetch, as `sample --explain` gives it in JSON and as text.
    pub fn explain(&self, fetches: &Fetches) -> Result<(Value, String)> {
        if self.texture.volume().is_borrowed() && self.restored.get().is_none() {
            self.restored.set(self.texture.restored()?).ok();
        }
        let texture = self.restored.get().unwrap_or(&self.texture);
        let mut probe = texture.probe_request(&fetches.request(0, self.descriptor().kind.coordinates()))?;
        probe.findings.splice(..0, self.findings.iter().cloned());
        Ok((json::probe(&probe, true), explain::text(&probe, &self.layout, true)))
    }
}
