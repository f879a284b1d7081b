//! The linear, cubic and area methods. Each channel is a brick of floats in stored units, with NaN for missing.

use std::marker::PhantomData;
use std::sync::Arc;

use rayon::prelude::*;

use super::ResampleOptions;
use super::encode::Encoder;
use super::footprint::Footprint;
use super::gather::{Field, Origin, Span, gather};
use super::labels::LabelDetector;
use super::missing::fill_from_neighbours;
use super::output_type::Encoding;
use super::sampling::{Brick, Sampling};
use super::weights::spline_halo;
use super::wide_cells::WideCells;
use crate::Result;
use crate::backend::{Engine, LoadedBrick};
use crate::grid::{Kernel, Mapping, Real};
use crate::texture::AddressMode;
use crate::volume::{Block, Buffer, Convert, Header, PerAxis, Pool, SLAB_BYTES, with_type};

pub(super) struct ByBlending<T> {
    source: Header,
    pub footprint: Footprint,
    /// Under the cubic kernel, a sample is missing where the linear one's would be.
    linear: Option<Footprint>,
    address: PerAxis<AddressMode>,
    border: [f64; 4],
    skip_missing: bool,
    /// Whether the source or its border could hold a missing value.
    can_miss: bool,
    encoder: Encoder,
    labels: LabelDetector,
    /// If no brick is held, the size of the pieces in which the source passes through.
    piece_bytes: Option<usize>,
    working: PhantomData<T>,
}

impl<T: Real> ByBlending<T> {
    pub fn new(
        source: &Header,
        mapping: &Mapping,
        kernel: Kernel,
        address: PerAxis<AddressMode>,
        options: &ResampleOptions,
        output: &Encoding,
    ) -> Result<Self> {
        let footprint = Footprint::new(source, mapping, kernel, address, T::TYPE)?;
        let border = options.texture.border.map(|physical| (physical - source.offset) / source.scale);
        let is_finite = |value: &f64| T::nearest(*value).widen().is_finite();
        Ok(Self {
            source: source.clone(),
            linear: (kernel == Kernel::Cubic).then(|| footprint.as_linear(mapping)),
            can_miss: source.dtype.is_float() || source.fill.is_some() || !border.iter().all(is_finite),
            border,
            skip_missing: options.skip_missing,
            encoder: Encoder::new(source, output, false),
            labels: LabelDetector::default(),
            piece_bytes: None,
            working: PhantomData,
            footprint,
            address,
        })
    }

    /// Does without bricks if one of `room` bytes could not hold a few of the area method's cells.
    pub fn within(mut self, room: usize) -> Self {
        let cells = self.footprint.cell_texels().saturating_mul(8 * self.working_bytes());
        self.piece_bytes = (cells > room.max(SLAB_BYTES)).then_some((room / 2).clamp(1 << 12, SLAB_BYTES));
        self
    }

    /// What a texel takes as floats, with its mask.
    pub fn working_bytes(&self) -> usize {
        self.source.channels * size_of::<T>() * if self.may_have_mask() { 2 } else { 1 }
    }

    fn may_have_mask(&self) -> bool {
        self.skip_missing || self.linear.is_some() && self.can_miss
    }

    fn observe_labels(&self, stored: &[u8], row_bytes: usize) {
        let rows = stored.chunks_exact(row_bytes).take_while(|_| self.labels.is_undecided(&self.source));
        rows.for_each(|row| self.labels.observe(&self.source, row));
    }

    /// Each channel's values, and its mask of missing ones.
    pub fn gather_channels(&self, origin: Origin, span: &Span) -> Result<Vec<(Buffer, Option<Buffer>)>> {
        let field = |channel: usize| Field {
            border: bytemuck::bytes_of(&T::nearest(self.border[channel.min(3)])).to_vec(),
            convert: Box::new(move |stored, out| self.convert(channel, stored, out)),
        };
        let bricks = match if self.takes_stored_values() { origin.read_as_brick(span)? } else { None } {
            Some(brick) => {
                self.observe_labels(&brick, span.size.x * size_of::<T>());
                vec![brick]
            }
            None => gather(origin, span, self.address, &(0..self.source.channels).map(field).collect::<Vec<_>>())?,
        };
        let with_mask = |mut values: Buffer| {
            self.set_missing_aside(bytemuck::cast_slice_mut(&mut values), span).map(|mask| (values, mask))
        };
        bricks.into_iter().map(with_mask).collect()
    }

    /// Encodes the samples of each channel's values and mask.
    pub fn store(&self, sampled: &[(Buffer, Option<Buffer>)], out: &mut [u8]) -> Result<()> {
        self.encoder.store(out, |first, numbers| {
            let from_first =
                |samples| bytemuck::cast_slice::<u8, T>(samples)[first..].iter().map(|sample| sample.widen());
            for (channel, (values, mask)) in sampled.iter().enumerate() {
                let pairs = numbers[channel..].iter_mut().step_by(sampled.len()).zip(from_first(values));
                match mask {
                    None => pairs.for_each(|(number, value)| *number = value),
                    Some(mask) => pairs
                        .zip(from_first(mask))
                        .for_each(|((number, value), mask)| *number = self.restore_missing(value, mask)),
                }
            }
        })
    }

    fn is_direct(&self) -> bool {
        self.source.channels == 1 && !self.skip_missing && self.encoder.takes_as_is(T::TYPE)
    }

    fn takes_stored_values(&self) -> bool {
        self.source.dtype == T::TYPE && self.source.channels == 1 && !self.source.has_numeric_fill()
    }

    fn convert(&self, channel: usize, stored: &[u8], out: &mut [u8]) {
        let Header { dtype, channels, fill, .. } = self.source;
        self.labels.observe(&self.source, stored);
        if self.takes_stored_values() {
            return out.copy_from_slice(stored);
        }
        let fill = fill.unwrap_or(f64::NAN);
        with_type!(dtype, Stored => {
            let (stored, out) = (bytemuck::cast_slice::<_, Stored>(stored), bytemuck::cast_slice_mut::<_, T>(out));
            let working = |value: Stored| T::nearest(if value.widen() == fill { f64::NAN } else { value.widen() });
            // Only a loop with a fixed step vectorizes.
            match channels {
                1 => out.iter_mut().zip(stored).for_each(|(out, &value)| *out = working(value)),
                _ => out.iter_mut().zip(stored.chunks_exact(channels)).for_each(|(out, texel)| *out = working(texel[channel])),
            }
        });
    }

    /// Takes the missing values out of a channel where the method needs that, and returns what to remember of them.
    fn set_missing_aside(&self, values: &mut [T], span: &Span) -> Result<Option<Buffer>> {
        let is_cubic = self.linear.is_some();
        if !self.may_have_mask() || !self.skip_missing && values.par_iter().all(|value| value.widen().is_finite()) {
            return Ok(None);
        }
        let mut mask = Buffer::zeroed(size_of_val(values))?;
        bytemuck::cast_slice_mut::<_, T>(&mut mask).par_iter_mut().zip(&mut *values).for_each(|(mask, value)| {
            let is_present = value.widen().is_finite();
            *mask = if self.skip_missing { T::nearest(f64::from(is_present)) } else { *value };
            if !is_present && !is_cubic {
                *value = T::nearest(0.0);
            }
        });
        if is_cubic {
            fill_from_neighbours(values, span.size, self.footprint.prefilter, spline_halo(T::TYPE) as u8);
        }
        Ok(Some(mask))
    }

    /// Joins a sample of the values with the same sample of what `set_missing_aside` returned.
    #[inline]
    fn restore_missing(&self, value: f64, mask: f64) -> f64 {
        match (self.skip_missing, self.linear.is_some()) {
            (true, _) if mask <= 0.0 => f64::NAN,
            (true, false) => value / mask,
            (false, _) if !mask.is_finite() => mask,
            _ => value,
        }
    }
}

impl<T: Real> Sampling for ByBlending<T> {
    fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    fn span(&self, block: &Block) -> Span {
        self.footprint.span(block)
    }

    fn texel_bytes(&self) -> usize {
        if self.piece_bytes.is_some() { 0 } else { self.working_bytes() }
    }

    fn scratch_bytes(&self) -> usize {
        if self.is_direct() && self.linear.is_none() { 0 } else { self.working_bytes() }
    }

    fn load(self: Arc<Self>, engine: &Engine, origin: Origin, span: Span) -> Result<Box<dyn Brick>> {
        if let Some(piece_bytes) = self.piece_bytes {
            return Ok(Box::new(WideCells::new(self, piece_bytes, origin)));
        }
        let spares = origin.spares.scratch.clone();
        let is_unchanged = self.takes_stored_values() && !self.skip_missing && self.linear.is_none();
        if let Some(volume) = origin.as_brick(&span, engine).filter(|_| is_unchanged) {
            self.observe_labels(volume.bytes(), self.source.row_bytes());
            return Ok(Box::new(BlendedBrick {
                channels: vec![(engine.load_volume(volume)?, None)],
                span: Span::whole(self.source.size),
                sampling: self,
                spares,
            }));
        }
        let load = |values, prefilter| engine.load_brick(Header::new(span.size, T::TYPE), values, prefilter);
        let mut channels = Vec::new();
        for (values, mask) in self.gather_channels(origin, &span)? {
            let mask = mask.map(|mask| load(mask, PerAxis::splat(false))).transpose()?;
            channels.push((load(values, self.footprint.prefilter)?, mask));
        }
        Ok(Box::new(BlendedBrick { sampling: self, span, channels, spares }))
    }

    fn notes(&self) -> Vec<String> {
        self.labels.note().into_iter().collect()
    }
}

struct BlendedBrick<T> {
    sampling: Arc<ByBlending<T>>,
    span: Span,
    /// Values, and the mask of missing ones.
    channels: Vec<(LoadedBrick, Option<LoadedBrick>)>,
    spares: Pool,
}

impl<T: Real> Brick for BlendedBrick<T> {
    fn sample(&self, block: &Block, out: &mut [u8]) -> Result<()> {
        let sampling = &*self.sampling;
        let stencil = sampling.footprint.stencil(block, &self.span);
        if let ([(values, None)], true) = (&self.channels[..], sampling.is_direct()) {
            return values.sample(&stencil, out);
        }
        let linear = sampling.linear.as_ref().map(|linear| linear.stencil(block, &self.span));
        let sample = |brick: &LoadedBrick, stencil| {
            let mut samples = self.spares.take(block.size().count() * size_of::<T>())?;
            brick.sample(stencil, &mut samples).map(|()| samples)
        };
        let mut sampled = Vec::new();
        for (values, mask) in &self.channels {
            let mask = mask.as_ref().map(|mask| sample(mask, linear.as_ref().unwrap_or(&stencil)));
            sampled.push((sample(values, &stencil)?, mask.transpose()?));
        }
        sampling.store(&sampled, out)
    }
}
