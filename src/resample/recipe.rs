//! A resampling that is settled from a header alone, and run on values that come later: whole, or a block at a time.

use std::ops::Range;
use std::sync::Arc;

use super::gather::{Indices, Span};
use super::outline::{Outline, Purpose};
use super::plan::Plan;
use super::{Method, Progress, ResampleOptions};
use crate::Result;
use crate::backend::Backend;
use crate::grid::{Grid, Mapping, Target};
use crate::volume::{Axis, Block, Header, PerAxis, Source};

pub(crate) struct Recipe {
    /// One frame, with the output's axes in its own order.
    pub source: Header,
    pub(super) options: ResampleOptions,
    target: Target,
    pub(super) outline: Outline,
    /// Has no values, and tells what each block needs.
    for_blocks: Plan,
}

impl Recipe {
    /// `target` takes the place of `options.grid`.
    pub fn new(source: Header, mut options: ResampleOptions, target: Option<Target>) -> Result<Self> {
        source.check()?;
        if target.is_none() && options.grid == Grid::Same && options.method != Method::Texture {
            options.method = Method::Nearest;
        }
        let target = target.map_or_else(|| options.target(&source), Ok)?;
        assert_eq!(target.order.to_array(), Axis::ALL, "only another file's grid transposes");
        let unread: Arc<dyn Source> = Arc::new(Unread(source.clone()));
        let outline = Outline::new(unread.clone(), &options, Some(target.clone()), Purpose::Memory)?;
        let for_blocks = Plan::new(&Backend::cpu(), unread, &options, Some(target.clone()), Purpose::Block)?;
        Ok(Self { source, options, target, outline, for_blocks })
    }

    pub fn output(&self) -> &Header {
        &self.outline.output.header
    }

    pub fn notes(&self) -> &[String] {
        &self.outline.notes
    }

    /// For one frame, on the threads at hand. The texture method is meant for the card, if there is one.
    pub fn seconds_saved_by_card(&self) -> f64 {
        match self.options.method {
            Method::Texture => f64::INFINITY,
            _ => super::cost::seconds_saved_by_card(&self.outline, &self.options),
        }
    }

    /// The source's own index of each of a span's texels on one axis.
    pub(super) fn indices(&self, span: &Span, axis: Axis) -> Indices {
        let start = if let Mapping::Separable(axes) = &self.target.mapping { axes[axis].start } else { 0 };
        let seen = span.indices(axis, self.outline.address[axis], self.outline.source.header().size[axis]);
        seen.into_iter().map(|index| Some((index? + start) % self.source.size[axis])).collect()
    }

    /// The runs of the source's texels that a block of the output reads, in order. All of it may be border.
    pub fn needs(&self, block: &Block) -> PerAxis<Vec<Range<usize>>> {
        let span = self.for_blocks.sampling().map_or(Span::whole(self.source.size), |sampling| sampling.span(block));
        PerAxis::from_fn(|axis| {
            let mut indices: Vec<usize> = self.indices(&span, axis).into_iter().flatten().collect();
            indices.sort_unstable();
            indices.chunk_by(|a, b| b - a <= 1).map(|run| run[0]..run[run.len() - 1] + 1).collect()
        })
    }

    /// Fills `out` with one frame, or a block of it, and returns what was learned on the way.
    pub fn run(
        &self,
        backend: &Backend,
        values: Arc<dyn Source>,
        block: Option<&Block>,
        out: &mut [u8],
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let purpose = if block.is_some() { Purpose::Block } else { Purpose::Unadvised };
        let plan = Plan::new(backend, values, &self.options, Some(self.target.clone()), purpose)?;
        match block {
            Some(block) => plan.run_block(block, out, progress),
            None => Ok(plan.run(progress, |samples| samples.read_slices(0, 0..self.output().size.z, out))?.1),
        }
    }
}

pub(super) struct Unread(pub Header);

impl Source for Unread {
    fn header(&self) -> &Header {
        &self.0
    }

    fn read_slices(&self, _: usize, _: Range<usize>, _: &mut [u8]) -> Result<()> {
        unreachable!("planning reads no values")
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}
