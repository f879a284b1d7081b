//! The nearest method, which moves stored bytes and never turns them into numbers.

use std::sync::Arc;

use super::encode::Encoder;
use super::footprint::Footprint;
use super::gather::{Field, Origin, Span, gather};
use super::output_type::Encoding;
use super::sampling::{Brick, Sampling};
use crate::Result;
use crate::backend::{Engine, LoadedBrick};
use crate::grid::{Kernel, Mapping};
use crate::texture::AddressMode;
use crate::volume::{Block, DataType, Header, PerAxis, Pool};

pub(super) struct ByNearest {
    source: Header,
    footprint: Footprint,
    address: PerAxis<AddressMode>,
    border: Vec<u8>,
    encoder: Encoder,
}

/// The border's physical values, as the source would store them.
pub(super) fn border_texel(source: &Header, address: PerAxis<AddressMode>, colour: [f64; 4]) -> Result<Vec<u8>> {
    if !address.to_array().contains(&AddressMode::Border) {
        return Ok(vec![0; source.texel_bytes()]);
    }
    let one_channel = Header { channels: 1, ..source.clone() };
    let to_stored = Encoder::new(&Header::new(source.size, DataType::F64), &one_channel.into(), false);
    let channels = (0..source.channels).map(|channel| to_stored.texel_of(colour[channel.min(3)]));
    Ok(channels.collect::<Result<Vec<_>>>()?.concat())
}

impl ByNearest {
    pub fn new(
        source: &Header,
        mapping: &Mapping,
        address: PerAxis<AddressMode>,
        colour: [f64; 4],
        output: &Encoding,
    ) -> Result<Self> {
        let border = border_texel(source, address, colour)?;
        let footprint = Footprint::new(source, mapping, Kernel::Nearest, address, DataType::F64)?;
        Ok(Self { source: source.clone(), footprint, address, border, encoder: Encoder::new(source, output, true) })
    }
}

impl Sampling for ByNearest {
    fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    fn span(&self, block: &Block) -> Span {
        self.footprint.span(block)
    }

    fn texel_bytes(&self) -> usize {
        self.source.texel_bytes()
    }

    fn scratch_bytes(&self) -> usize {
        if self.encoder.takes_stored_as_is(&self.source) { 0 } else { self.source.texel_bytes() }
    }

    fn load(self: Arc<Self>, engine: &Engine, origin: Origin, span: Span) -> Result<Box<dyn Brick>> {
        let spares = origin.spares.scratch.clone();
        if let Some(volume) = origin.as_brick(&span, engine) {
            let (stored, span) = (engine.load_volume(volume)?, Span::whole(self.source.size));
            return Ok(Box::new(NearestBrick { stored, sampling: self, span, spares }));
        }
        let field =
            Field { border: self.border.clone(), convert: Box::new(|stored, copy| copy.copy_from_slice(stored)) };
        let values = gather(origin, &span, self.address, &[field])?.remove(0);
        let header = Header { channels: self.source.channels, ..Header::new(span.size, self.source.dtype) };
        Ok(Box::new(NearestBrick {
            stored: engine.load_brick(header, values, PerAxis::splat(false))?,
            sampling: self,
            span,
            spares,
        }))
    }

    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

struct NearestBrick {
    sampling: Arc<ByNearest>,
    span: Span,
    stored: LoadedBrick,
    spares: Pool,
}

impl Brick for NearestBrick {
    fn sample(&self, block: &Block, out: &mut [u8]) -> Result<()> {
        let ByNearest { source, footprint, encoder, .. } = &*self.sampling;
        let stencil = footprint.stencil(block, &self.span);
        if encoder.takes_stored_as_is(source) {
            return self.stored.sample(&stencil, out);
        }
        let mut picked = self.spares.take(block.size().count() * source.texel_bytes())?;
        self.stored.sample(&stencil, &mut picked)?;
        encoder.store_stored(source, &picked, out)
    }
}
