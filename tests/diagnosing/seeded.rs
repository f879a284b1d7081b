//! Random programs print a few lines: right ones, unrelated ones, and ones with a planted mistake.

use fastrand::Rng;
use texelscope::{
    AddressMode, Axis, Backend, Coordinate, CopyOptions, Diagnosis, Evidence, Filter, HostOrder, LineOptions, PerAxis,
    Question, ReadMode, Size, Status, Texture, TextureOptions, Volume, diagnose_printed,
};

#[derive(Clone)]
struct Program {
    host: Volume,
    copy: CopyOptions,
    texture: TextureOptions,
    at: Vec<Coordinate>,
}

impl Program {
    /// Noise, a smooth field or a few labels, as floats or as integers.
    fn random(random: &mut Rng, lines: usize, has_labels: bool) -> Self {
        let size = Size::from_fn(|_| random.usize(4..14));
        let (style, waves) = (random.usize(..2 + usize::from(has_labels)), [(); 3].map(|()| 0.3 + 0.5 * random.f32()));
        let mut value = |i: usize| match style {
            0 => 255.0 * random.f32(),
            1 => {
                127.0
                    + 40.0
                        * size.texel_at(i).to_array().iter().zip(waves).map(|(&i, k)| (i as f32 * k).sin()).sum::<f32>()
            }
            _ => f32::from(random.u8(..6)),
        };
        let values: Vec<f32> = (0..size.count()).map(&mut value).collect();
        let host = match random.usize(..4) {
            0 => Volume::from_values(size, 1, &values.iter().map(|&it| it as u8).collect::<Vec<_>>()),
            1 => Volume::from_values(size, 1, &values.iter().map(|&it| (it * 100.0) as i16).collect::<Vec<_>>()),
            _ => Volume::from_values(size, 1, &values),
        };
        let mut texture = TextureOptions::default();
        (texture.normalized, texture.filter) = (random.bool(), *random.choice(Filter::ALL).unwrap());
        texture.address = PerAxis::splat(*random.choice(AddressMode::ALL).unwrap());
        let length = |axis| if texture.normalized { 1.0 } else { size[axis] as f32 };
        let at = (0..lines).map(|_| Coordinate::from_fn(|axis| (random.f32() * 1.1 - 0.05) * length(axis))).collect();
        Self { host: host.unwrap(), copy: CopyOptions::default(), texture, at }
    }

    /// `None` if CUDA refuses it.
    fn values(&self) -> Option<Vec<f64>> {
        let texture = Texture::new(&Backend::cpu(), &self.copy.apply(&self.host).ok()?, &self.texture).ok()?;
        Some(texture.fetch(&self.at).unwrap().into_iter().map(|bits| texture.setup().fetched_value(bits)).collect())
    }

    fn move_points(&mut self, change: impl Fn(Coordinate, Axis, f32) -> f32) {
        let (size, normalized) = (self.host.header().size, self.texture.normalized);
        let texel = |axis| if normalized { 1.0 / size[axis] as f32 } else { 1.0 };
        self.at.iter_mut().for_each(|at| *at = Coordinate::from_fn(|axis| change(*at, axis, texel(axis))));
    }

    /// With so many decimals in the coordinates, and in values that are not whole.
    fn diagnose(&self, values: &[f64], decimals: [usize; 2]) -> Diagnosis {
        let ([of_at, of_value], are_whole) = (decimals, values.iter().all(|value| value.fract() == 0.0));
        let of_value = if are_whole { 0 } else { of_value };
        let line = |(at, value): (&Coordinate, &f64)| {
            format!("tex3D({:.of_at$}, {:.of_at$}, {:.of_at$}) = {value:.of_value$}\n", at.x, at.y, at.z)
        };
        self.ask(&self.at.iter().zip(values).map(line).collect::<String>())
    }

    fn ask(&self, text: &str) -> Diagnosis {
        let mut question = Question::default();
        question.texture = self.texture;
        diagnose_printed(&self.host.clone().into(), &question, text, &LineOptions::default()).unwrap()
    }
}

/// A search that finds nothing tries every pair of mistakes, so the ordinary run has fewer seeds.
fn seeds(usual: u64) -> impl Iterator<Item = Rng> {
    let factor = std::env::var("TEXELSCOPE_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    (0..usual * factor).map(Rng::with_seed)
}

fn assert_rarely_blamed(what: &str, all: impl Iterator<Item = Diagnosis>) {
    let all: Vec<_> = all.map(|diagnosis| (diagnosis.status, diagnosis.evidence)).collect();
    let blamed: Vec<_> = (0..all.len()).filter(|&i| all[i].0 == Status::Explained).collect();
    let sure = blamed.iter().filter(|&&i| all[i].1 == Some(Evidence::Strong)).count();
    let stated = all.iter().filter(|(status, _)| *status == Status::AsStated).count();
    println!("{what}: of {}, {stated} as stated, {} explained, {sure} strongly", all.len(), blamed.len());
    assert!(blamed.len() * 100 <= all.len(), "{what}: {blamed:?}");
}

#[test]
fn correct_output_is_not_called_a_mistake() {
    let of_lines = |mut random: Rng| {
        let lines = random.usize(1..=8);
        let program = Program::random(&mut random, lines, true);
        program.diagnose(
            &program.values().unwrap(),
            [random.choice([3, 4, 6, 9]).unwrap(), random.choice([3, 6]).unwrap()],
        )
    };
    assert_rarely_blamed("correct lines", seeds(200).map(of_lines));
    let of_rows = |mut random: Rng| {
        let mut program = Program::random(&mut random, 0, true);
        let (size, width, height) = (program.host.header().size, random.usize(3..=4), random.usize(1..=3));
        let first = [size.x - width, size.y - height, size.z - 1].map(|most| random.usize(..=most));
        let index = |i: usize| [first[0] + i % width, first[1] + i / width, first[2]].map(|part| part as f32 + 0.5);
        (program.at, program.texture.normalized) = ((0..width * height).map(|i| index(i).into()).collect(), false);
        let values: Vec<_> = program.values().unwrap().iter().map(|&value| (value as f32).to_string()).collect();
        let text = values.chunks(width).map(|row| row.join(" ") + "\n").collect::<String>();
        program.ask(&text)
    };
    assert_rarely_blamed("correct blocks", seeds(100).map(of_rows));
}

#[test]
fn unrelated_values_are_not_called_a_mistake() {
    let unrelated = |mut random: Rng| {
        let lines = random.usize(1..=6);
        let program = Program::random(&mut random, lines, true);
        // The hardest to tell from a mistake are the texture's own values, from other places.
        let mut elsewhere = program.clone();
        let length = |axis| if program.texture.normalized { 1.0 } else { program.host.header().size[axis] as f32 };
        elsewhere.at.iter_mut().for_each(|at| *at = Coordinate::from_fn(|axis| random.f32() * length(axis)));
        let values = match random.usize(..3) {
            0 => (0..lines).map(|_| f64::from(random.u8(1..))).collect(),
            1 => (0..lines).map(|_| 255.0 * random.f64()).collect(),
            _ => elsewhere.values().unwrap(),
        };
        program.diagnose(&values, [6, random.choice([2, 6]).unwrap()])
    };
    assert_rarely_blamed("unrelated values", seeds(200).map(unrelated));
}

#[test]
fn planted_mistakes_are_found() {
    fn order(random: &mut Rng) -> PerAxis<Axis> {
        random.choice(&HostOrder::ALL[1..]).unwrap().permutation()
    }
    type Plant = fn(&mut Program, &mut Rng);
    let plants: [(&str, Plant); 10] = [
        ("half-texel", |it, _| it.move_points(|at, axis, texel| at[axis] - 0.5 * texel)),
        ("off-by-one", |it, _| it.move_points(|at, axis, texel| at[axis] + texel)),
        ("axis-order", |it, random| {
            let order = order(random);
            it.move_points(|at, axis, _| at[order[axis]]);
        }),
        ("axis-order", |it, random| it.host = it.host.permuted(order(random)).unwrap()),
        ("filter", |it, _| {
            it.texture.filter = if it.texture.filter == Filter::Point { Filter::Linear } else { Filter::Point }
        }),
        ("address", |it, random| it.texture.address = PerAxis::splat(*random.choice(AddressMode::ALL).unwrap())),
        ("normalized", |it, _| it.texture.normalized ^= true),
        ("read", |it, _| it.texture.read = Some(ReadMode::NormalizedFloat)),
        ("pitch", |it, random| {
            let header = it.host.header();
            (it.copy.pitch, it.copy.allow_overrun) =
                (Some((header.size.x + random.usize(1..4)) * header.dtype.bytes()), true);
        }),
        ("slice-height", |it, random| {
            (it.copy.slice_height, it.copy.allow_overrun) = (Some(it.host.header().size.y + random.usize(1..4)), true);
        }),
    ];
    let (mut found, mut tried) = (0, 0);
    for (id, plant) in plants {
        let (before, mut missed) = ((found, tried), Vec::new());
        for (seed, mut random) in seeds(40).enumerate() {
            let stated = Program::random(&mut random, 6, false);
            let mut real = stated.clone();
            plant(&mut real, &mut random);
            // A mistake that changes no value cannot be seen.
            let Some(values) = real.values().filter(|values| Some(values) != stated.values().as_ref()) else {
                continue;
            };
            let diagnosis = stated.diagnose(&values, [6, 6]);
            let is_named = diagnosis.causes.iter().take(3).any(|cause| cause.id.contains(id));
            let is_found = diagnosis.status == Status::Explained && is_named;
            missed.extend((!is_found).then_some((seed, is_named, diagnosis.chance)));
            (found, tried) = (found + usize::from(is_found), tried + 1);
        }
        println!("{id}: {} of {}, missing {missed:.3?}", found - before.0, tried - before.1);
    }
    println!("planted: {found} of {tried}");
    assert!(tried > 250 && found * 100 >= tried * 95, "{found} of {tried}");
}
