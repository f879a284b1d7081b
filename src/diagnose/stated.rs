//! What the user says that their program does.

use super::Question;
use super::coordinates::CoordinateMap;
use super::grid::OutputGrid;
use crate::cpu::check_modelled;
use crate::error::{Error, Result};
use crate::texture::{
    CopyLayout, CopyOptions, Descriptor, DescriptorOptions, Lookup, ReadMode, Setup, TextureData, TextureKind,
    TextureStorage,
};
use crate::volume::{Axis, PerAxis, Size, Volume};

/// Everything between the host's data and a fetch's bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Program {
    pub permute: PerAxis<Axis>,
    pub copy: CopyOptions,
    pub options: DescriptorOptions,
    pub coordinates: CoordinateMap,
    /// In place of each fetch's own.
    pub layer: Option<i32>,
    /// The same for a gather's component.
    pub component: Option<usize>,
    /// Whether the kernel never gets the texture, and so reads zeros.
    pub is_null: bool,
}

pub(super) struct Stated<'a> {
    pub host: &'a TextureData,
    pub program: Program,
    pub layout: CopyLayout,
    pub setup: Setup,
    /// If the runtime refuses the read mode, this has the one that it accepts.
    pub descriptor: Descriptor,
    /// One for each observation.
    pub lookups: Vec<Lookup>,
    /// Where the values are from, if they are samples of an output and not printed fetches.
    pub output: Option<OutputGrid>,
    /// Levels and blocks are uploaded once, and no other copy of them is tried.
    pub uploaded: Option<Vec<Volume>>,
}

impl<'a> Stated<'a> {
    pub fn new(host: &'a TextureData, question: &Question) -> Result<Self> {
        let (copy, options) = (question.copy, options(host, question));
        let layout = copy.resolve(host.header())?;
        let array = layout.header(host.header());
        let is_whole = host.packing().is_some() && options.texture.format.is_none()
            || host.levels().len() > 1 && options.storage.is_none_or(|it| it == TextureStorage::Mipmapped);
        if is_whole && layout != CopyOptions::default().with_defaults(host.header()) {
            let cause = "levels and blocks cannot be copied with another extent, pitch or type";
            return Err(Error::invalid(cause, "Leave the copy as it is, or give one plain level"));
        }
        let resolve = |options: &DescriptorOptions| match is_whole {
            true => options.resolve(host),
            false => options.resolve_levels(&array, 1, None),
        };
        let (descriptor, setup) = match resolve(&options) {
            Ok(descriptor) => (descriptor, descriptor.setup),
            Err(error) if host.packing().is_some() => return Err(error),
            Err(error) => {
                // The driver API takes the linear filter with integer reads, so its users may well state that.
                let mut accepted = options;
                accepted.texture.read = Some(ReadMode::NormalizedFloat);
                (resolve(&accepted).map_err(|_| error)?, options.texture.with_defaults(&array))
            }
        };
        for observation in &question.observations {
            if let Some(called) = observation.kind.filter(|&called| called != descriptor.kind) {
                let cause = format!("a fetch is from a {called} texture, and this one is {}", descriptor.kind);
                return Err(Error::invalid(cause, "Give the fetches of one texture, and the kind that it has"));
            }
            descriptor.check_request(&observation.request())?;
            check_modelled(&descriptor, observation.lookup)?;
        }
        let lookups = question.observations.iter().map(|observation| observation.lookup).collect();
        let uploaded = is_whole.then(|| host.upload(&descriptor)).transpose()?.map(|upload| upload.texels);
        let (permute, coordinates) = (Axis::ALL.into(), CoordinateMap::default());
        let program = Program { permute, copy, options, coordinates, layer: None, component: None, is_null: false };
        Ok(Self { host, program, layout, setup, descriptor, lookups, output: None, uploaded })
    }

    /// The same program, sampling an output. With no `size`, the question's grid gives it.
    pub fn sampling(&self, question: &Question, size: Option<Size>) -> Result<Self> {
        let array = self.layout.header(self.host.header());
        let output = OutputGrid::new(&self.descriptor, &array, question, size)?;
        let request = output.request(Default::default());
        self.descriptor.check_request(&request)?;
        check_modelled(&self.descriptor, request.lookup)?;
        Ok(Self { lookups: vec![request.lookup], output: Some(output), uploaded: self.uploaded.clone(), ..*self })
    }

    /// The axes of the coordinate. `tex1Dfetch` has none.
    pub fn axes(&self) -> &'static [Axis] {
        let is_indexed = self.descriptor.storage == TextureStorage::Linear;
        &Axis::ALL[..if is_indexed { 0 } else { self.descriptor.kind.coordinates() }]
    }

    pub fn is_volume(&self) -> bool {
        self.descriptor.kind == TextureKind::ThreeD
    }

    /// The name of the first observation's function.
    pub fn call(&self) -> String {
        self.descriptor.call(self.lookups[0])
    }
}

/// With whatever the calls or the data say, and the question does not.
fn options(host: &TextureData, question: &Question) -> DescriptorOptions {
    let (mut options, observations) = (question.descriptor, &question.observations);
    options.texture = question.texture;
    if observations.iter().any(|observation| matches!(observation.lookup, Lookup::Index(_))) {
        options.storage.get_or_insert(TextureStorage::Linear);
    }
    let called = observations.iter().find_map(|observation| observation.kind);
    options.kind =
        options.kind.or(options.storage.and_then(TextureStorage::only_kind)).or(called).or(host.declared_kind);
    options.srgb = options.srgb.or(host.is_declared_srgb.then_some(true));
    options
}
