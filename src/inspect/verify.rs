//! Compares a GPU with the CPU model.

use rayon::prelude::*;

use super::cases::Case;
use crate::Progress;
use crate::backend::{Backend, Engine};
use crate::cpu::{self, Model, tap_index};
use crate::grid::Lattice;
use crate::texture::{Limits, Setup};
use crate::volume::{Coordinate, Size, TexelIndex};
use crate::{Error, Result};

const POINTS_PER_CASE: usize = 16384;
const LATTICE_SIDE: usize = 24;

/// What [`verify`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// How many coordinates were fetched. Each has up to four channels.
    pub samples: u64,
    /// How many textures they were fetched from.
    pub setups: u64,
    /// How many samples differ in any bit.
    pub differences: u64,
    pub(crate) first: Option<Difference>,
}

/// One sample that differs, with all that it depends on.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub seed: u64,
    pub size: Size,
    pub setup: Setup,
    pub at: Coordinate,
    /// The texel under each tap that is not in the border, as raw bits.
    pub texels: Vec<(TexelIndex, Vec<u32>)>,
    pub gpu: Vec<u32>,
    pub model: Vec<u32>,
}

impl Verification {
    fn merge(self, other: Self) -> Self {
        Self {
            samples: self.samples + other.samples,
            setups: self.setups + other.setups,
            differences: self.differences + other.differences,
            first: self.first.or(other.first),
        }
    }
}

/// Fetches at least `samples` samples from random textures on the back end's card, and compares every bit with the model.
pub fn verify(backend: &Backend, samples: u64, seed: u64, progress: &Progress) -> Result<Verification> {
    let engine @ Engine::Cuda(_) = &backend.engines()[0] else {
        let cause = format!("verify compares a GPU with the model, and the back end is {backend}");
        return Err(Error::Cuda { cause, fix: "Run it on a machine with an NVIDIA card".into() });
    };
    compare(samples, seed, backend.limits(), progress, |case, lattice, out| {
        engine.load_texels(&case.texels)?.fetch(&case.setup, lattice, out)
    })
}

pub(crate) fn compare(
    samples: u64,
    seed: u64,
    limits: Limits,
    progress: &Progress,
    fetch: impl Fn(&Case, &Lattice, &mut [u32]) -> Result<()> + Sync,
) -> Result<Verification> {
    let cases = samples.div_ceil(POINTS_PER_CASE as u64).max(1);
    progress.start(cases);
    let check = |index: u64| {
        let seed = fastrand::Rng::with_seed(seed).u64(..).wrapping_add(index);
        let mut case = Case::new(seed, limits)?;
        let (points, lattice) = (case.points(POINTS_PER_CASE), case.lattice(LATTICE_SIDE));
        let mut found = Verification { setups: 1, ..Default::default() };
        for lattice in [Lattice::Points(&points), lattice] {
            let [mut theirs, mut ours] = [(); 2].map(|()| vec![0; lattice.size().count() * case.setup.channels]);
            fetch(&case, &lattice, &mut theirs)?;
            cpu::fetch(&case.texels, &case.setup, &lattice, &mut ours);
            found = found.merge(tally(&case, seed, &lattice, &theirs, &ours));
        }
        progress.advance(1).map(|()| found)
    };
    (0..cases).into_par_iter().map(check).try_reduce(Verification::default, |a, b| Ok(a.merge(b)))
}

fn tally(case: &Case, seed: u64, lattice: &Lattice, theirs: &[u32], ours: &[u32]) -> Verification {
    let (size, channels) = (lattice.size(), case.setup.channels);
    let differing =
        theirs.chunks_exact(channels).zip(ours.chunks_exact(channels)).enumerate().filter(|(_, (a, b))| a != b);
    let first = differing.clone().next().map(|(i, (gpu, ours))| {
        let (model, at) = (Model::new(&case.texels, &case.setup), lattice.point(size.texel_at(i)));
        let raw = |index| (index, (0..channels).map(|channel| model.raw_texel(Some(index), channel)).collect());
        let texels = (0..8).filter_map(|tap| tap_index(&model.land(at), tap)).map(raw).collect();
        Difference {
            seed,
            size: case.texels.header().size,
            setup: case.setup,
            at,
            texels,
            gpu: gpu.to_vec(),
            model: ours.to_vec(),
        }
    });
    Verification { samples: size.count() as u64, setups: 0, differences: differing.count() as u64, first }
}
