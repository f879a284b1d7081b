use std::collections::HashSet;

use glam::{DAffine3, DVec3};

use super::*;
use crate::cases::Case;
use crate::grid::AffineBlock;
use crate::texture::{AddressMode, Filter, Limits, ReadMode, TextureOptions};
use crate::topics::{Topic, TopicCase};
use crate::volume::{Axis, Block, Coordinate, DataType, Header, PerAxis, Size};

fn assert_every_width_equals_the_definition(case: &Case, lattice: &Lattice, seed: u64) {
    let fetched = |width| {
        let mut out = vec![0; lattice.size().count() * case.setup.channels];
        let descriptor = Descriptor::of_volume(case.texels.header().size, case.setup);
        let model = Model::new(&descriptor, std::slice::from_ref(&case.texels));
        fetch_by(width, &model, &Request::default(), lattice, &mut out);
        out
    };
    let defined = fetched(None);
    for width in Width::available() {
        assert!(fetched(Some(width)) == defined, "seed {seed}, {width:?}");
    }
}

fn cases(seeds: std::ops::Range<u64>) -> impl Iterator<Item = (u64, Case)> {
    seeds.map(|seed| (seed, Case::new(seed, Limits::HOPPER).unwrap()))
}

fn is_single((_, case): &(u64, Case)) -> bool {
    (case.setup.format, case.setup.sampler.filter) == (DataType::F32, Filter::Linear)
}

#[test]
fn the_fast_paths_equal_the_definition() {
    for (seed, mut case) in cases(1000..1500) {
        let (points, lattice) = (case.points(12_000), case.lattice(24));
        assert_every_width_equals_the_definition(&case, &Lattice::Points(&points), seed);
        assert_every_width_equals_the_definition(&case, &lattice, seed);
    }
}

#[test]
fn the_flat_path_equals_the_definition_on_every_topic() {
    let (mut taken, mut whole_numbers) = (0, 0);
    for (&topic, seed) in Topic::ALL.iter().cycle().zip(0..900) {
        let mut case = TopicCase::new(topic, seed).unwrap();
        let (like, points): (_, Vec<_>) = (case.request(), (0..300).map(|_| case.request().at).collect());
        let along = |axis, count: usize| points[..count].iter().map(|at: &Coordinate| at[axis]).collect();
        let rows = Lattice::Separable(PerAxis::new(along(Axis::X, 37), along(Axis::Y, 9), vec![0.0]));
        let upload = case.data.upload(&case.descriptor).unwrap();
        let model = Model::new(&case.descriptor, &upload.texels[..]);
        let turn = DAffine3::from_rotation_z(0.5) * DAffine3::from_scale(DVec3::splat(0.04));
        let turned = Lattice::Affine(AffineBlock::new(turn, Block::new(0..37, 0..11, 0..1)));
        for lattice in [Lattice::Points(&points), rows, turned] {
            let empty = vec![0; lattice.size().count() * case.descriptor.result_channels(like.lookup)];
            let mut defined = empty.clone();
            fetch_by(None, &model, &like, &lattice, &mut defined);
            for width in Width::available() {
                let mut fast = empty.clone();
                if width.try_flat(&model, &like, &lattice, &mut fast) {
                    assert!(fast == defined, "{topic} {seed}, {width:?}, {like:?}, {:?}", case.descriptor);
                    taken += 1;
                    let is_whole = !case.descriptor.setup.fetched_type().is_float();
                    whole_numbers += usize::from(is_whole && model.is_blended(like.lookup));
                }
            }
        }
    }
    assert!(taken >= 900 * Width::available().count() && whole_numbers >= 30 * Width::available().count());
}

#[test]
fn long_rows_cross_runs_and_tiles_unchanged() {
    for (seed, mut case) in cases(0..40) {
        let (points, lengths) = (case.points(700), Size::new(700, 37, 3));
        let axes = PerAxis::from_fn(|axis| points[..lengths[axis]].iter().map(|at| at[axis]).collect());
        assert_every_width_equals_the_definition(&case, &Lattice::Separable(axes), seed);
    }
}

#[test]
fn enlargements_that_share_their_layers_equal_the_definition() {
    for (seed, case) in cases(0..900).filter(is_single) {
        let (size, per_texel) = (case.texels.header().size, [2.0, 3.0, 4.0, 7.0][seed as usize % 4]);
        let unit = |axis| if case.setup.sampler.normalized { size[axis] as f32 } else { 1.0 };
        let along = |axis| (0..[24, 12, 9][axis as usize]).map(|i| (i as f32 / per_texel - 0.5) / unit(axis)).collect();
        assert_every_width_equals_the_definition(&case, &Lattice::Separable(PerAxis::from_fn(along)), seed);
    }
}

/// Random points seldom fill a vector with samples that are all inside, which is when whole cubes are loaded.
#[test]
fn turned_patches_equal_the_definition() {
    for (seed, mut case) in cases(0..1500).filter(|case| is_single(case) || case.0 < 60) {
        if seed % 2 == 0 {
            case.setup.sampler.normalized = false;
            case.setup.sampler.address = PerAxis::splat(AddressMode::Clamp);
        }
        let lengths = DVec3::from(case.texels.header().size.to_array().map(|length| length as f64));
        let extent = if case.setup.sampler.normalized { DVec3::ONE } else { lengths };
        let map = DAffine3::from_scale(extent)
            * DAffine3::from_translation(DVec3::new(0.1, -0.1, 0.2))
            * DAffine3::from_axis_angle(DVec3::ONE.normalize(), 0.3)
            * DAffine3::from_scale(1.0 / DVec3::new(70.0, 19.0, 6.0));
        let lattice = Lattice::Affine(AffineBlock::new(map, Block::new(0..70, 0..19, 0..6)));
        assert_every_width_equals_the_definition(&case, &lattice, seed);
    }
}

#[test]
fn random_cases_reach_every_kind_of_setup() {
    let (mut texels, mut addressing) = (HashSet::new(), HashSet::new());
    for seed in 0..3000 {
        let Case { setup, texels: volume, .. } = Case::new(seed, Limits::HOPPER).unwrap();
        texels.insert((setup.format, setup.channels, setup.sampler.filter, setup.sampler.read));
        for axis in Axis::ALL {
            let bits = Addressing::new(&setup.sampler, volume.header().size, axis).fraction_bits;
            addressing.insert((axis, setup.sampler.address[axis], setup.sampler.filter, bits));
        }
    }
    // Small integers have three legal pairs of filter and read mode, wide ones have one, and floats have two.
    assert_eq!(texels.len(), (4 * 3 + 2 + 2 * 2) * 3);
    assert_eq!(addressing.len(), 3 * 4 * 2 * 4);
}

#[test]
fn the_worked_example_has_its_weights() {
    assert_eq!(blend::weights(256, [41, 113, 107]), [70, 13, 55, 11, 50, 9, 40, 8]);
}

#[test]
fn a_normalized_coordinate_is_cut_before_it_is_scaled() {
    let addressing = Addressing { length: 5, mode: AddressMode::Clamp, filter: Filter::Point, fraction_bits: Some(21) };
    assert_eq!(addressing.land(0.2).indices[0], Some(0));
}

#[test]
fn the_border_colour_becomes_a_texel_first() {
    let texel = |format, read, colour: f64| {
        let options =
            TextureOptions { read: Some(read), filter: Filter::Point, border: [colour; 4], ..Default::default() };
        blend::border_texel(&options.resolve(&Header::new(Size::new(1, 1, 1), format)).unwrap(), 0)
    };
    assert_eq!(texel(DataType::U8, ReadMode::NormalizedFloat, 0.5), 127);
    assert_eq!(texel(DataType::U32, ReadMode::Element, 1.0), 0x3F80_0000);
    assert_eq!(texel(DataType::F16, ReadMode::Element, 1e9), 0x7BFF);
}

#[test]
fn a_live_nan_spreads_even_with_no_weight() {
    let volume = Volume::from_values(Size::new(2, 2, 1), 1, &[1.0, 1.0, 1.0, f32::NAN]).unwrap();
    let setup = TextureOptions::default().resolve(volume.header()).unwrap();
    let (barely, mut out) = (0.5 + 1.0 / 256.0, [0; 2]);
    fetch(
        &volume,
        &setup,
        &Lattice::Points(&[Coordinate::new(barely, barely, 0.5), Coordinate::new(barely, 0.5, 0.5)]),
        &mut out,
    );
    assert_eq!(out, [0x7FFF_FFFF, 1f32.to_bits()]);
}
