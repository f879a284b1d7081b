//! Compares a GPU with the CPU model on each topic beyond plain 3D.

use rayon::prelude::*;

use super::Texture;
use super::topics::{Topic, TopicCase};
use crate::backend::Backend;
use crate::cpu::Steps;
use crate::error::Result;
use crate::texture::{Descriptor, Request};
use crate::volume::{Coordinate, Progress};

/// Half of them differ in every argument, and half only in their coordinates, which takes the CPU's fast path.
const FETCHES_PER_CASE: usize = 16384;

/// What [`verify`](super::verify()) found for one group of the hardware's rules.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TopicVerification {
    /// Such as "cubemap".
    pub topic: &'static str,
    /// How many fetches were compared.
    pub samples: u64,
    /// How many textures they were made on.
    pub setups: u64,
    /// How many differ in any bit.
    pub differences: u64,
    pub(crate) first: Option<Box<TopicDifference>>,
}

/// One fetch that differs, with all that it depends on.
#[derive(Clone, Debug)]
pub(crate) struct TopicDifference {
    pub topic: Topic,
    pub seed: u64,
    pub descriptor: Descriptor,
    pub request: Request,
    pub steps: Steps,
    pub gpu: Vec<u32>,
    pub cpu: Vec<u32>,
}

impl TopicVerification {
    fn merge(self, other: Self) -> Self {
        Self {
            topic: self.topic,
            samples: self.samples + other.samples,
            setups: self.setups + other.setups,
            differences: self.differences + other.differences,
            first: self.first.or(other.first),
        }
    }
}

pub(super) fn cases_for(samples: u64) -> u64 {
    samples.div_ceil(FETCHES_PER_CASE as u64).max(1)
}

/// It advances `progress` by [`cases_for`] the samples.
pub(super) fn compare(
    backend: &Backend,
    topic: Topic,
    samples: u64,
    seed: u64,
    progress: &Progress,
) -> Result<TopicVerification> {
    let first_seed = fastrand::Rng::with_seed(seed ^ (topic as u64) << 56).u64(..);
    let check = |index: u64| {
        let found = compare_case(backend, topic, first_seed.wrapping_add(index))?;
        progress.advance(1).map(|()| found)
    };
    let nothing = || TopicVerification { topic: topic.name(), ..Default::default() };
    (0..cases_for(samples)).into_par_iter().map(check).try_reduce(nothing, |a, b| Ok(a.merge(b)))
}

fn compare_case(backend: &Backend, topic: Topic, seed: u64) -> Result<TopicVerification> {
    let mut case = TopicCase::new(topic, seed)?;
    let mut requests: Vec<_> = (0..FETCHES_PER_CASE).map(|_| case.request()).collect();
    let (each, moved) = requests.split_at_mut(FETCHES_PER_CASE / 2);
    let (like, descriptor) = (moved[0], case.descriptor);
    let channels = descriptor.result_channels(like.lookup);
    let is_movable = !matches!(like.lookup, crate::texture::Lookup::Index(_));
    moved.iter_mut().filter(|_| is_movable).for_each(|request| *request = Request { at: request.at, ..like });
    let points: Vec<Coordinate> = moved.iter().map(|request| request.at).collect();
    let fetch = |texture: &Texture| -> Result<Vec<[u32; 4]>> {
        let mut bits = texture.fetch_each(each)?;
        if !is_movable {
            return Ok([bits, texture.fetch_each(moved)?].concat());
        }
        let padded = |sample: &[u32]| std::array::from_fn(|i| sample.get(i).copied().unwrap_or(0));
        bits.extend(texture.fetch_like(&like, &points)?.chunks_exact(channels).map(padded));
        Ok(bits)
    };
    let on_cpu = Texture::create(&Backend::cpu(), &case.data, &case.options)?;
    let (theirs, ours) = (fetch(&Texture::create(backend, &case.data, &case.options)?)?, fetch(&on_cpu)?);
    let mut differing = (0..FETCHES_PER_CASE).filter(|&i| theirs[i] != ours[i]).peekable();
    let first = differing.peek().map(|&i| {
        let (request, steps) = (requests[i], on_cpu.model().steps(&requests[i]));
        Box::new(TopicDifference {
            topic,
            seed,
            descriptor,
            request,
            steps,
            gpu: theirs[i].into(),
            cpu: ours[i].into(),
        })
    });
    let (samples, differences) = (FETCHES_PER_CASE as u64, differing.count() as u64);
    Ok(TopicVerification { topic: topic.name(), samples, setups: 1, differences, first })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs a Hopper GPU"]
    fn the_gpu_agrees_with_the_model_on_every_topic() {
        let backend = Backend::new(&"cuda".parse().unwrap()).unwrap();
        for &topic in Topic::ALL {
            let found = compare(&backend, topic, 500_000, 7, &Progress::default()).unwrap();
            assert!(found.samples >= 500_000 && found.differences == 0, "{found:?}");
        }
    }
}
