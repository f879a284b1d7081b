//! Mistakes are planted through the ordinary upload and fetch, and the search has to find them again.

use fastrand::Rng;

use super::*;
use crate::{AddressMode, Backend, DataType, Filter, HostOrder, ReadMode, Size, Texture};

/// A user's program: what they believe, and what it really does.
struct Plant {
    host: Volume,
    question: Question,
    at: Vec<Coordinate>,
    real_host: Volume,
    real_copy: CopyOptions,
    real_texture: TextureOptions,
    real_at: Vec<Coordinate>,
    /// Takes the result's bits as this type.
    real_type: Option<DataType>,
}

/// How to plant one kind of mistake, and the id that should be found.
type Kind = (&'static str, fn(&mut Plant, &mut Rng));

const KINDS: &[Kind] = &[
    ("axis-order", |plant, random| {
        let order = other_order(random);
        plant.move_points(|at, _| Coordinate::from_fn(|axis| at[order[axis]]));
    }),
    ("axis-order", |plant, random| plant.real_host = plant.host.permuted(other_order(random)).unwrap()),
    ("axis-order", |plant, random| {
        plant.real_host = plant.host.permuted(other_order(random)).unwrap();
        plant.real_copy.extent = Some(plant.host.header().size);
    }),
    ("half-texel", |plant, _| {
        let normalized = plant.question.texture.normalized;
        plant.move_points(|at, n| Coordinate::from_fn(|a| at[a] - if normalized { 0.5 / n[a] } else { 0.5 }));
    }),
    ("divided-by-n-minus-1", |plant, random| {
        (plant.question.texture.normalized, plant.real_texture.normalized) = (true, true);
        let size = plant.host.header().size;
        let indices: Vec<_> = (0..4).map(|_| PerAxis::from_fn(|axis| random.usize(..size[axis]) as f32)).collect();
        plant.at = indices.iter().map(|i| Coordinate::from_fn(|a| (i[a] + 0.5) / size[a] as f32)).collect();
        plant.real_at = indices.iter().map(|i| Coordinate::from_fn(|a| i[a] / (size[a] - 1) as f32)).collect();
    }),
    ("normalized", |plant, _| plant.real_texture.normalized ^= true),
    ("filter", |plant, _| {
        let is_point = plant.real_texture.filter == Filter::Point;
        plant.real_texture.filter = if is_point { Filter::Linear } else { Filter::Point };
    }),
    ("address", |plant, random| plant.real_texture.address = PerAxis::splat(*random.choice(AddressMode::ALL).unwrap())),
    ("read", |plant, _| {
        (plant.question.texture.filter, plant.real_texture.filter) = (Filter::Point, Filter::Point);
        plant.real_texture.read = Some(ReadMode::NormalizedFloat);
    }),
    ("result-type", |plant, random| {
        (plant.question.texture.filter, plant.real_texture.filter) = (Filter::Point, Filter::Point);
        let types =
            if plant.host.header().dtype.is_float() { [DataType::I32, DataType::U8] } else { [DataType::F32; 2] };
        plant.real_type = random.choice(types);
    }),
    ("pitch", |plant, random| {
        let header = plant.host.header();
        plant.real_copy.pitch = Some(header.row_bytes() + random.usize(1..=3) * header.texel_bytes());
    }),
    ("slice-height", |plant, random| {
        plant.real_copy.slice_height = Some(plant.host.header().size.y + random.usize(1..=3))
    }),
    ("channel-count", |plant, random| {
        let header = plant.host.header();
        let others: Vec<_> = [1, 2, 4].into_iter().filter(|&count| count != header.channels).collect();
        plant.real_copy.reinterpret = Some((header.dtype, random.choice(others).unwrap()));
    }),
    ("type", |plant, random| {
        let header = plant.host.header();
        let others: Vec<_> = crate::Setup::FORMATS.into_iter().filter(|&dtype| dtype != header.dtype).collect();
        plant.real_copy.reinterpret = Some((random.choice(others).unwrap(), header.channels));
    }),
];

fn other_order(random: &mut Rng) -> PerAxis<Axis> {
    random.choice(&HostOrder::ALL[1..]).unwrap().permutation()
}

fn fetch(
    host: &Volume,
    copy: &CopyOptions,
    texture: &TextureOptions,
    at: &[Coordinate],
) -> Option<(Texture, Vec<u32>)> {
    let texture = Texture::new(&Backend::cpu(), &copy.apply(host).ok()?, texture).ok()?;
    let bits = texture.fetch(at).unwrap();
    Some((texture, bits))
}

impl Plant {
    /// A program with no mistake yet.
    fn random(random: &mut Rng) -> Self {
        let dtype = random.choice([DataType::F32, DataType::F32, DataType::F16, DataType::U8, DataType::I16]).unwrap();
        let (size, channels) = (Size::from_fn(|_| random.usize(3..12)), random.choice([1, 1, 2, 4]).unwrap());
        let top = if dtype == DataType::I16 { 30000.0 } else { 255.0 };
        let values: Vec<f64> = (0..size.count() * channels).map(|_| random.f64() * top).collect();
        let mut bytes = vec![0; values.len() * dtype.bytes()];
        dtype.encode(&values, &mut bytes);
        let host = Volume::from_bytes(crate::Header { channels, ..crate::Header::new(size, dtype) }, &bytes).unwrap();
        let texture = TextureOptions {
            normalized: random.bool(),
            filter: *random.choice(Filter::ALL).unwrap(),
            address: PerAxis::splat(*random.choice(AddressMode::ALL).unwrap()),
            ..Default::default()
        };
        let length = |axis| if texture.normalized { 1.0 } else { size[axis] as f32 };
        let at: Vec<_> =
            (0..4).map(|_| Coordinate::from_fn(|axis| (random.f32() * 1.1 - 0.1) * length(axis))).collect();
        Self {
            real_host: host.clone(),
            real_copy: CopyOptions { allow_overrun: true, ..Default::default() },
            real_texture: texture,
            real_at: at.clone(),
            real_type: None,
            question: Question { texture, ..Default::default() },
            host,
            at,
        }
    }

    fn move_points(&mut self, change: impl Fn(Coordinate, PerAxis<f32>) -> Coordinate) {
        let size = self.host.header().size;
        self.real_at.iter_mut().for_each(|at| *at = change(*at, PerAxis::from_fn(|axis| size[axis] as f32)));
    }

    /// The first channel of each sample, to six digits. `None` if CUDA refuses the program.
    fn printed(&self) -> Option<Vec<String>> {
        let (texture, bits) = fetch(&self.real_host, &self.real_copy, &self.real_texture, &self.real_at)?;
        let print = |&bits: &u32| match self.real_type {
            Some(DataType::I32) => (bits as i32).to_string(),
            Some(DataType::U8) => (bits as u8).to_string(),
            Some(_) => format!("{:.5e}", f32::from_bits(bits)),
            None => format!("{:.5e}", texture.setup().fetched_value(bits)),
        };
        Some(bits.iter().step_by(texture.setup().channels).map(print).collect())
    }

    fn diagnose(&mut self, printed: &[String]) -> Diagnosis {
        self.question.observations =
            self.at.iter().zip(printed).map(|(&at, got)| Observation::new(at, got).unwrap()).collect();
        diagnose(&self.host, &self.question).unwrap()
    }

    /// Whether the preview, uploaded and fetched in the ordinary way, gives the printed values.
    fn is_reproduced_by(&self, preview: &Preview) -> bool {
        let host = preview.permute.map_or(self.host.clone(), |order| self.host.permuted(order).unwrap());
        let (texture, bits) = fetch(&host, &preview.copy, &preview.texture, &preview.at).unwrap();
        let (setup, observations) = (texture.setup(), &self.question.observations);
        reading::Reading::allowed(preview.got_as).iter().any(|reading| {
            let mut pairs = bits.iter().step_by(setup.channels).zip(observations);
            pairs.all(|(&bits, observation)| reading.matches(setup, bits, &observation.got[0]))
        })
    }
}

/// How often all of `kinds`, planted together, are in one of the first three causes, how often the evidence sufficed,
/// and how often they showed.
fn score(kinds: &[Kind], seeds: std::ops::Range<u64>) -> (usize, usize, usize) {
    let (mut found, mut explained, mut tried) = (0, 0, 0);
    for seed in seeds {
        let random = &mut Rng::with_seed(seed);
        let mut plant = Plant::random(random);
        kinds.iter().for_each(|(_, mistake)| mistake(&mut plant, random));
        let Some(printed) = plant.printed() else { continue };
        let diagnosis = plant.diagnose(&printed);
        if diagnosis.status == Status::AsStated {
            let mut pairs = diagnosis.expected.iter().zip(&printed);
            assert!(
                pairs.all(|(values, got)| (values[0] - got.parse::<f64>().unwrap()).abs() <= values[0].abs() * 1e-5)
            );
            continue;
        }
        if printed.iter().all(|got| got.parse() == Ok(0.0)) {
            // Whatever was planted, two likelier causes of zeros come first.
            assert!(["nothing-copied", "null-handle"].contains(&&*diagnosis.causes[0].id), "seed {seed}");
            continue;
        }
        assert!(!diagnosis.causes.is_empty(), "seed {seed}: {printed:?}");
        explained += usize::from(diagnosis.status == Status::Explained);
        for cause in &diagnosis.causes {
            assert!(plant.is_reproduced_by(&cause.preview), "seed {seed}: {cause:?}");
        }
        let names = |cause: &Cause| kinds.iter().all(|(id, _)| cause.id.contains(id));
        (found, tried) = (found + usize::from(diagnosis.causes.iter().take(3).any(names)), tried + 1);
    }
    (found, explained, tried)
}

#[test]
fn each_planted_mistake_is_among_the_first_three_causes() {
    let scores: Vec<_> = KINDS.iter().map(|&kind| (kind.0, score(&[kind], 0..100))).collect();
    println!("{scores:?}");
    assert!(scores.iter().all(|&(_, (found, _, tried))| tried >= 15 && found * 100 >= tried * 95), "{scores:?}");
    let (explained, tried) = scores.iter().fold((0, 0), |sums, (_, score)| (sums.0 + score.1, sums.1 + score.2));
    assert!(explained * 100 >= tried * 95, "{scores:?}");
}

#[test]
fn two_mistakes_together_are_found() {
    for (first, second) in [(3, 6), (3, 0), (6, 10), (10, 11)] {
        let (found, _, tried) = score(&[KINDS[first], KINDS[second]], 0..4);
        assert!(found * 2 >= tried && tried > 0, "{} and {}: {found} of {tried}", KINDS[first].0, KINDS[second].0);
    }
}

#[test]
fn a_correct_program_is_as_stated_and_other_numbers_are_unexplained() {
    for seed in 0..30 {
        let mut plant = Plant::random(&mut Rng::with_seed(seed));
        let diagnosis = plant.diagnose(&plant.printed().unwrap());
        assert_eq!((diagnosis.status, diagnosis.causes.len()), (Status::AsStated, 0), "seed {seed}");
    }
    let printed = ["17.4821", "201.337", "96.0412", "143.909"].map(String::from);
    assert_eq!(Plant::random(&mut Rng::with_seed(1)).diagnose(&printed).status, Status::Unexplained);
}

#[test]
fn garbage_from_past_the_host_array_does_not_hide_a_pitch() {
    let host = Volume::from_values(Size::new(5, 4, 2), 1, &(0..40).map(|i| i as f32).collect::<Vec<_>>()).unwrap();
    let transcript = Transcript::parse("1.5 1.5 0.5 9.000\n2.5 3.5 0.5 26.000\n2.5 3.5 1.5 -7.31e+22").unwrap();
    let question = Question { observations: transcript.observations, ..Default::default() };
    let cause = diagnose(&host, &question).unwrap().causes.remove(0);
    assert_eq!((&*cause.id, cause.preview.copy.pitch), ("pitch", Some(32)));
    assert!(cause.message.contains("1 of the values could be anything"));
}

#[test]
fn the_next_coordinate_tells_causes_apart() {
    let host = Volume::from_values(Size::new(4, 1, 1), 1, &[1.0f32, 4.0, 9.0, 16.0]).unwrap();
    let observations = vec![Observation::new(Coordinate::new(2.0, 0.5, 0.5), "9.00000").unwrap()];
    let mut question = Question { observations, ..Default::default() };
    let first = diagnose(&host, &question).unwrap();
    assert_eq!([&first.causes[0].id, &first.causes[1].id], ["filter", "half-texel"]);

    let got = format!("{:.6}", first.causes[1].at_next[0]);
    question.observations.push(Observation::new(first.next.unwrap(), &got).unwrap());
    let ids: Vec<_> = diagnose(&host, &question).unwrap().causes.into_iter().map(|cause| cause.id).collect();
    assert_eq!(ids, ["half-texel"]);
}
