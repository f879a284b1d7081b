//! Compares a GPU with the CPU model.

use rayon::prelude::*;

use super::cases::Case;
use super::topics::Topic;
use super::verify_kinds::{self, TopicVerification};
use crate::Progress;
use crate::backend::{Backend, Engine};
use crate::cpu::{self, Model};
use crate::grid::Lattice;
use crate::texture::{Descriptor, Limits, Setup};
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
    /// The part of those that belongs to each topic beyond plain 3D.
    pub topics: Vec<TopicVerification>,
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
            topics: [self.topics, other.topics].concat(),
            first: self.first.or(other.first),
        }
    }
}

/// Fetches at least `samples` samples from random textures on the back end's card, and compares every bit with the model.
/// That is for plain 3D arrays, and each other topic gets a fifth as many.
pub fn verify(backend: &Backend, samples: u64, seed: u64, progress: &Progress) -> Result<Verification> {
    let engine @ Engine::Cuda(_) = &backend.engines()[0] else {
        let cause = format!("verify compares a GPU with the model, and the back end is {backend}");
        return Err(Error::Cuda { cause, fix: "Run it on a machine with an NVIDIA card".into() });
    };
    let per_topic = samples.div_ceil(5);
    progress.start(cases_for(samples) + Topic::ALL.len() as u64 * verify_kinds::cases_for(per_topic));
    let volumes = compare(samples, seed, backend.limits(), progress, |case, lattice, out| {
        engine.load_texels(&case.texels)?.fetch(&case.setup, lattice, out)
    })?;
    Topic::ALL.iter().try_fold(volumes, |all, &topic| {
        let found = verify_kinds::compare(backend, topic, per_topic, seed, progress)?;
        let TopicVerification { samples, setups, differences, .. } = found;
        Ok(all.merge(Verification { samples, setups, differences, topics: vec![found], first: None }))
    })
}

fn cases_for(samples: u64) -> u64 {
    samples.div_ceil(POINTS_PER_CASE as u64).max(1)
}

pub(crate) fn compare(
    samples: u64,
    seed: u64,
    limits: Limits,
    progress: &Progress,
    fetch: impl Fn(&Case, &Lattice, &mut [u32]) -> Result<()> + Sync,
) -> Result<Verification> {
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
    (0..cases_for(samples)).into_par_iter().map(check).try_reduce(Verification::default, |a, b| Ok(a.merge(b)))
}

fn tally(case: &Case, seed: u64, lattice: &Lattice, theirs: &[u32], ours: &[u32]) -> Verification {
    let (size, channels) = (lattice.size(), case.setup.channels);
    let differing =
        theirs.chunks_exact(channels).zip(ours.chunks_exact(channels)).enumerate().filter(|(_, (a, b))| a != b);
    let first = differing.clone().next().map(|(i, (gpu, ours))| {
        let descriptor = Descriptor::of_volume(case.texels.header().size, case.setup);
        let (model, at) =
            (Model::new(&descriptor, std::slice::from_ref(&case.texels)), lattice.point(size.texel_at(i)));
        let raw = |index| (index, model.raw(0, Some(index))[..channels].to_vec());
        let texels = model.steps(&at.into()).finer.taps.iter().filter_map(|tap| tap.index).map(raw).collect();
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
    Verification {
        samples: size.count() as u64,
        setups: 0,
        differences: differing.count() as u64,
        topics: Vec::new(),
        first,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verifying_counts_the_samples_that_differ() {
        let found = compare(50_000, 1, Limits::HOPPER, &Default::default(), |case, lattice, out| {
            cpu::fetch(&case.texels, &case.setup, lattice, out);
            out[0] ^= 1;
            Ok(())
        });
        let found = found.unwrap();
        assert!(found.samples >= 50_000 && found.differences == 2 * found.setups as u64, "{found:?}");
    }
}
