//! Resamples the caller's arrays, whole or a block at a time.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;

use super::arrays::{CardArray, Dimensions, HostArray, Places, places_of};
use super::options::{self, Options};
use crate::cuda::{Allocate, Lent, Strided};
use crate::resample::{CARD_START_SECONDS, Loan, Recipe};
use crate::volume::{Axis, Block, Header, PerAxis, Size};
use crate::{Backend, BackendChoice, Error, Progress, Result};

/// A block of the output, with x first. Its array holds only what [`Resampling::needs`] names, end to end.
#[derive(Clone, Copy, Deserialize)]
pub struct Part([(usize, usize); 3]);

impl Part {
    pub(super) fn block(self) -> Block {
        Block::from_fn(|axis| self.0[axis as usize].0..self.0[axis as usize].1)
    }
}

pub struct Resampling {
    recipe: Recipe,
    choice: BackendChoice,
}

impl Resampling {
    /// Of a bare array. `is_absent` marks the axes that it lacks.
    pub fn new(size: [usize; 3], is_absent: [bool; 3], channels: usize, dtype: &str, asked: &Options) -> Result<Self> {
        let mut source = Header { channels, ..Header::new(size.into(), dtype.parse()?) };
        let (input, texture, _) = options::parse(asked.words())?;
        crate::dataset::replace_geometry(&mut source, &input.options())?;
        Axis::ALL.into_iter().for_each(|axis| source.geometry.axes[axis].is_absent = is_absent[axis as usize]);
        Ok(Self::of(Recipe::new(source, asked.resample()?, None)?, texture.backend.choice))
    }

    pub(super) fn of(recipe: Recipe, choice: BackendChoice) -> Self {
        Self { recipe, choice }
    }

    pub fn source(&self) -> &Header {
        &self.recipe.source
    }

    pub fn output(&self) -> &Header {
        self.recipe.output()
    }

    pub fn notes(&self) -> &[String] {
        self.recipe.notes()
    }

    /// The runs of the source's texels that a part reads, along x, y and z.
    pub fn needs(&self, part: Part) -> [Vec<(usize, usize)>; 3] {
        let held = self.held(part);
        Axis::ALL.map(|axis| held[axis].iter().map(|run| (run.start, run.end)).collect())
    }

    /// A part that is all border still gets a texel, so that no array is empty.
    fn held(&self, part: Part) -> PerAxis<Vec<Range<usize>>> {
        let needs = self.recipe.needs(&part.block());
        let first = || std::iter::once(0..1).collect();
        PerAxis::from_fn(|axis| if needs[axis].is_empty() { first() } else { needs[axis].clone() })
    }

    /// The block to make, and where the array has each texel.
    fn locate(&self, array: &Dimensions, part: Option<Part>) -> Result<(Block, Places)> {
        let Header { size, dtype, channels, .. } = self.recipe.source;
        let places = places_of(size, part.map(|part| self.held(part)).as_ref());
        array.expect(dtype, Size::from_fn(|axis| places[axis].iter().flatten().count()), channels)?;
        Ok((part.map_or(Block::whole(self.output().size), Part::block), places))
    }

    /// `share` is how many whole frames' worth of work there is.
    fn backend(&self, share: f64) -> Result<Backend> {
        let start = if super::started(&self.choice).is_some() { 0.0 } else { CARD_START_SECONDS };
        match self.choice {
            BackendChoice::Auto if self.recipe.seconds_saved_by_card() * share <= start => Ok(Backend::cpu()),
            _ => super::backend(&self.choice),
        }
    }

    /// Fills `out`, which is dense and aligned, and returns what was learned on the way.
    pub fn run(
        &self,
        array: &HostArray,
        part: Option<Part>,
        out: &mut [u8],
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let (block, places) = self.locate(&array.dimensions, part)?;
        let (frames, places) = (array.dimensions.frames(), Arc::new(places));
        let frame_bytes = block.size().count() * self.output().texel_bytes();
        assert_eq!(out.len(), frames.len() * frame_bytes);
        // A worker's card starts once for all of its parts.
        let backend = self.backend(frames.len() as f64)?;
        let mut notes = Vec::new();
        for (distance, out) in frames.zip(out.chunks_exact_mut(frame_bytes)) {
            let values = array.frame(distance, &self.recipe.source, &places)?;
            let found = self.recipe.run(&backend, values, part.and(Some(&block)), out, progress)?;
            // The first frame that has anything to say speaks for the others.
            if notes.is_empty() {
                notes = found;
            }
        }
        Ok(notes)
    }

    /// Queues the same on a card's stream.
    ///
    /// # Safety
    /// Both arrays must be as they are described, in the card's primary context, and must not overlap. They, and what
    /// `allocate` gives, may be freed only in the stream's order.
    #[allow(unsafe_code, reason = "a card's memory is known only by its address")]
    pub unsafe fn run_on_card(
        &self,
        [array, out]: [&CardArray; 2],
        part: Option<Part>,
        stream: usize,
        allocate: Allocate,
    ) -> Result<Vec<String>> {
        let (block, places) = self.locate(&array.dimensions, part)?;
        out.dimensions.expect(self.output().dtype, block.size(), self.recipe.source.channels)?;
        assert_eq!((array.card, array.dimensions.frames().len()), (out.card, out.dimensions.frames().len()));
        let own = BackendChoice::Cuda(vec![array.card]);
        if self.choice != BackendChoice::Auto && self.choice != own {
            let cause = format!("the array is on cuda:{}, and is resampled where it is", array.card);
            return Err(Error::invalid(cause, "Leave out backend, or move the array"));
        }
        let backend = super::backend(&own)?;
        let device = backend.engines()[0].device().expect("a card was asked for");
        // SAFETY: the caller vouches for the stream and the allocator.
        let card = unsafe { Lent::new(device, stream, allocate) };
        let channel_of = |array: &CardArray, frame: isize, channel: usize| {
            let (dimensions, (steps, channel_step)) = (&array.dimensions, array.dimensions.steps());
            let address = array.address.wrapping_add_signed((frame + channel as isize * channel_step) as i64);
            let steps = PerAxis::from_fn(|axis| steps[axis] as i64);
            // SAFETY: it is a part of an array that the caller vouches for.
            unsafe { Strided::new(address, dimensions.dtype, dimensions.size(), steps) }
        };
        let mut loan = Loan::new(&self.recipe, &card, block, &places);
        for (from, to) in array.dimensions.frames().zip(out.dimensions.frames()) {
            for channel in 0..self.recipe.source.channels {
                loan.run(channel, &channel_of(array, from, channel), &channel_of(out, to, channel))?;
            }
        }
        loan.notes()
    }
}
