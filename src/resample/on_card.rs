//! Runs a recipe on arrays that are on a card, and stay there. Each channel is a brick of its own.

use super::by_nearest::border_texel;
use super::encode::{Encoder, no_value_for_nan};
use super::footprint::Footprint;
use super::gather::Span;
use super::outline::kernel_of;
use super::weights::spline_halo;
use super::{Method, OutputType, Recipe};
use crate::cuda::{Beyond, Brick, Counts, Finish, Lent, Strided};
use crate::grid::{AffineBlock, Kernel, Mapping};
use crate::setting::METHOD;
use crate::texture::{AddressMode, Filter, ReadMode, Setup};
use crate::volume::{Axis, Block, DataType, PerAxis};
use crate::{Error, Result};

/// One use of a recipe on another library's stream.
pub(crate) struct Loan<'a> {
    recipe: &'a Recipe,
    card: &'a Lent,
    block: Block,
    /// Where each of the source's texels is in the arrays, which may hold only those that the block needs.
    places: &'a PerAxis<Vec<Option<usize>>>,
    /// Made when they are first needed, since a plain job should queue nothing but its kernel.
    uploaded: Option<Counts>,
    stored: Option<Counts>,
}

impl<'a> Loan<'a> {
    pub fn new(recipe: &'a Recipe, card: &'a Lent, block: Block, places: &'a PerAxis<Vec<Option<usize>>>) -> Self {
        Self { recipe, card, block, places, uploaded: None, stored: None }
    }

    /// Queues the work for one channel of one frame.
    pub fn run(&mut self, channel: usize, from: &Strided, to: &Strided) -> Result<()> {
        match self.recipe.outline.setup {
            Some(setup) => self.by_texture(setup, channel, from, to),
            None => self.precisely(channel, from, to),
        }
    }

    /// What was learned on the way. It waits for the stream only if a value may not have fitted its type.
    pub fn notes(self) -> Result<Vec<String>> {
        let (Recipe { options, outline, source, .. }, to) = (self.recipe, self.recipe.output().dtype);
        let has_border = outline.address.to_array().contains(&AddressMode::Border);
        let is_bounded = options.method != Method::Cubic && !has_border && outline.outside.is_none();
        let fits = match to {
            DataType::F64 => true,
            DataType::F32 => source.dtype != DataType::F64,
            _ => to == source.dtype && is_bounded,
        };
        let mut notes = Vec::new();
        if let Some((counts, setup)) = self.uploaded.as_ref().zip(outline.setup) {
            notes.extend(self.card.read(counts)?.0.describe(&format!("uploading as {}", setup.format)));
        }
        if let Some(counts) = self.stored.as_ref().filter(|_| !fits) {
            let (changes, is_any_missing) = self.card.read(counts)?;
            if is_any_missing && !to.is_float() {
                return Err(no_value_for_nan(to));
            }
            notes.extend(Encoder::new(source, &outline.output, options.method == Method::Nearest).describe(&changes));
        }
        Ok(notes)
    }

    /// The arrays' index of each of a span's texels.
    fn indices(&self, span: &Span) -> Result<PerAxis<Vec<Option<usize>>>> {
        let lacking =
            || Error::invalid("the texture method needs the whole array on one card", format!("Use {METHOD} = linear"));
        let [x, y, z] = Axis::ALL.map(|axis| {
            let place =
                |index: Option<usize>| index.map(|index| self.places[axis][index].ok_or_else(lacking)).transpose();
            self.recipe.indices(span, axis).into_iter().map(place).collect::<Result<Vec<_>>>()
        });
        Ok(PerAxis::new(x?, y?, z?))
    }

    fn precisely(&mut self, channel: usize, from: &Strided, to: &Strided) -> Result<()> {
        let (card, Recipe { options, outline, .. }) = (self.card, self.recipe);
        let (seen, mapping, kernel) = (outline.source.header(), &outline.target.mapping, kernel_of(options.method));
        let working = if kernel == Kernel::Nearest { from.dtype } else { outline.working_type(options) };
        let weights = if kernel == Kernel::Nearest { DataType::F64 } else { working };
        let footprint = Footprint::new(seen, mapping, kernel, outline.address, weights)?;
        let (is_cubic, skips) = (kernel == Kernel::Cubic, options.skip_missing && kernel != Kernel::Nearest);
        let mut span = footprint.span(&self.block);
        let indices = self.indices(&span)?;

        let is_run = |own: &[Option<usize>]| {
            own.iter().enumerate().all(|(i, at)| at.is_some() && *at == own[0].map(|first| first + i))
        };
        let is_as_it_is = from.dtype == working && from.is_dense() && !is_cubic && !skips;
        let (brick, mask) = if is_as_it_is && Axis::ALL.iter().all(|&axis| is_run(&indices[axis])) {
            let start = PerAxis::from_fn(|axis| span.start[axis] - indices[axis][0].unwrap_or(0) as i64);
            span = Span { start, size: from.size };
            (card.as_brick(from), None)
        } else {
            let colour = [options.texture.border[channel.min(3)]; 4];
            let border = border_texel(&crate::Header::new(seen.size, working), outline.address, colour)?;
            let counts = card.counts()?;
            let brick = card.gather(from, &indices, (working, &border), (&counts, f64::INFINITY))?;
            let can_miss = from.dtype.is_float() || !colour[0].is_finite();
            let has_missing = skips || (is_cubic && can_miss && card.read(&counts)?.1);
            let filling = is_cubic.then(|| (footprint.prefilter, spline_halo(working) as u8));
            let mask = has_missing.then(|| card.set_missing_aside(&brick, skips, filling)).transpose()?;
            brick.start_prefilter(footprint.prefilter)?;
            (brick, mask)
        };

        let stencil = footprint.stencil(&self.block, &span);
        let finish = Finish { skips_missing: skips, is_cubic, ..self.finish()? };
        if mask.is_none() && takes_as_is(&finish, working, to) {
            return card.sample(&brick, &stencil, &card.as_brick(to));
        }
        let sampled = |brick: &Brick, stencil| {
            let samples = card.empty(self.block.size(), working)?;
            card.sample(brick, stencil, &samples).map(|()| samples)
        };
        let linear = is_cubic.then(|| footprint.as_linear(mapping).stencil(&self.block, &span));
        let mask = mask.map(|mask| sampled(&mask, linear.as_ref().unwrap_or(&stencil))).transpose()?;
        let samples = sampled(&brick, &stencil)?;
        card.store(&samples, mask.as_ref(), &finish, to, counts_in(&mut self.stored, card)?)
    }

    fn by_texture(&mut self, mut setup: Setup, channel: usize, from: &Strided, to: &Strided) -> Result<()> {
        let (card, Recipe { options, outline, .. }) = (self.card, self.recipe);
        let size = outline.source.header().size;
        card.limits().check(size)?;
        (setup.channels, setup.sampler.border) = (1, [setup.sampler.border[channel % 4]; 4]);
        let indices = self.indices(&Span::whole(size))?;
        let texels = card.gather(from, &indices, (setup.format, &[]), (counts_in(&mut self.uploaded, card)?, 0.0))?;
        let lattice = outline.target.mapping.lattice(size, setup.sampler.normalized, &self.block);
        let steps = if setup.sampler.filter == Filter::Linear { setup.blend_scale() } else { setup.full_scale() };
        let is_scaled = setup.sampler.read == ReadMode::NormalizedFloat && options.dtype != OutputType::Fetched;
        let finish = Finish { normalized: is_scaled.then(|| [steps, setup.full_scale()]), ..self.finish()? };
        if takes_as_is(&finish, setup.fetched_type(), to) {
            return card.fetch(&texels, &setup, &lattice, &card.as_brick(to));
        }
        let samples = card.empty(self.block.size(), setup.fetched_type())?;
        card.fetch(&texels, &setup, &lattice, &samples)?;
        card.store(&samples, None, &finish, to, counts_in(&mut self.stored, card)?)
    }

    /// What every method does.
    fn finish(&self) -> Result<Finish> {
        let (Recipe { options, outline, source, .. }, block) = (self.recipe, &self.block);
        let outside = outline.outside.as_ref().map(|outside| match &outside.mapping {
            Mapping::Separable(axes) => {
                let flags = |axis: Axis| {
                    let [least, most] = outside.ends(axis);
                    axes[axis].texels[block[axis].clone()].iter().map(move |at| u8::from(!(least..=most).contains(at)))
                };
                Beyond::Flagged(Axis::ALL.into_iter().flat_map(flags).collect())
            }
            Mapping::Affine(map) | Mapping::Warped(map, _) => {
                Beyond::Mapped(AffineBlock::new(*map, block.clone()), PerAxis::from_fn(|axis| outside.ends(axis)))
            }
        });
        let encoder = Encoder::new(source, &outline.output, options.method == Method::Nearest);
        Ok(Finish { stand_in: encoder.stand_in()?, tolerance: encoder.tolerance(), outside, ..Finish::default() })
    }
}

/// Whether samples of this type can go straight into the array.
fn takes_as_is(finish: &Finish, dtype: DataType, to: &Strided) -> bool {
    let is_untouched = finish.normalized.is_none() && finish.stand_in.is_none() && finish.outside.is_none();
    is_untouched && to.dtype == dtype && to.takes_samples()
}

fn counts_in<'a>(slot: &'a mut Option<Counts>, card: &Lent) -> Result<&'a Counts> {
    let counts = slot.take().map_or_else(|| card.counts(), Ok)?;
    Ok(slot.insert(counts))
}
