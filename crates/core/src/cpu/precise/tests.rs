use glam::{DAffine3, DVec3};

use super::*;
use crate::grid::{AffineBlock, AffinePlaces, AxisWeights};
use crate::volume::{Block, PerAxis, Size};

const BRICK: Size = Size::new(23, 12, 9);

/// With each share of zeros of both signs, infinities and NaN.
fn bricks() -> impl Iterator<Item = Volume> {
    let mut rng = fastrand::Rng::with_seed(5);
    let specials = [0.0, -0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    [(0, 6), (10, 6), (240, 3)].into_iter().map(move |(share, kinds)| {
        let value = |_| if rng.u8(..) < share { specials[rng.usize(..kinds)] } else { rng.f32() - 0.5 };
        Volume::from_values(BRICK, 1, &(0..BRICK.count()).map(value).collect::<Vec<_>>()).unwrap()
    })
}

fn assert_every_width_is_portable(stencil: &Stencil) {
    for brick in bricks() {
        let bits = |width| {
            let mut out = vec![0f32; stencil.size().count()];
            blend(width, &brick, stencil, &mut out);
            out.into_iter().map(|value| (!value.is_nan()).then_some(value.to_bits())).collect::<Vec<_>>()
        };
        let portable = bits(None);
        assert!(portable.iter().flatten().count() > portable.len() / 20);
        for width in Width::available() {
            assert!(bits(Some(width)) == portable, "{width:?} {stencil:?}");
        }
    }
}

#[test]
fn every_width_turns_a_brick_as_the_portable_path_does() {
    let turn = DAffine3::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.6);
    // The second lands on centres, where taps have no weight.
    for map in [turn * DAffine3::from_scale(DVec3::splat(0.4)), DAffine3::from_scale(DVec3::new(0.5, 1.0, 0.25))] {
        for (start, block) in [(0, Block::new(0..75, 0..19, 0..35)), (-3, Block::new(5..6, 2..11, 7..9))] {
            let limits = PerAxis::from_fn(|axis| [start as f64, (start + BRICK[axis] as i64 - 2) as f64]);
            let places =
                AffinePlaces { map: AffineBlock::new(map, block), warp: None, limits, start: PerAxis::splat(start) };
            assert_every_width_is_portable(&Stencil { kernel: Kernel::Linear, places: Places::Affine(places) });
        }
    }
}

#[test]
fn every_width_stretches_rows_as_the_portable_path_does() {
    let mut rng = fastrand::Rng::with_seed(6);
    for (kernel, taps) in [(Kernel::Linear, 2), (Kernel::Cubic, 4)] {
        for (count, is_descending) in
            [(1, false), (2, false), (7, false), (9, true), (21, false), (70, false), (70, true)]
        {
            let axes = PerAxis::from_fn(|axis| {
                let mut first: Vec<_> = (0..count).map(|i| (i * (BRICK[axis] - taps + 1) / count) as i64).collect();
                if is_descending {
                    first.reverse();
                }
                let weights = (0..count * taps).map(|i| if i % taps > 0 && rng.bool() { 0.0 } else { rng.f64() });
                AxisWeights { taps, first, weights: weights.collect() }
            });
            assert_every_width_is_portable(&Stencil { kernel, places: Places::Separable(axes) });
        }
    }
}
