//! The filter with none of the hardware's rounding, on the levels and the face that the hardware chose.

use crate::cpu::{Addressing, GATHERED, LevelSteps, Model, Steps, Texels, blend};
use crate::texture::{Filter, Lookup, Request};
use crate::volume::PerAxis;

/// One value of the result, in the units of the texels.
pub(super) fn ideal<T: Texels + ?Sized>(model: &Model<T>, request: &Request, steps: &Steps, part: usize) -> f64 {
    if let Lookup::Gather(channel) = request.lookup {
        return value(model, steps.finer.taps[GATHERED[part]].raw, channel);
    }
    steps.levels().map(|level| f64::from(level.share) / 256.0 * in_level(model, request, steps, level, part)).sum()
}

/// sRGB is decoded by its formula.
fn value<T: Texels + ?Sized>(model: &Model<T>, raw: [u32; 4], channel: usize) -> f64 {
    let value = blend::texel_value(model.descriptor.setup.format, raw[channel]);
    match value / 255.0 {
        _ if channel >= model.descriptor.srgb_channels() => value,
        ..=0.04045 => value / 12.92,
        encoded => 255.0 * ((encoded + 0.055) / 1.055).powf(2.4),
    }
}

fn in_level<T: Texels + ?Sized>(
    model: &Model<T>,
    request: &Request,
    steps: &Steps,
    level: &LevelSteps,
    channel: usize,
) -> f64 {
    let at = model.coordinates(request, steps.face);
    let sides = PerAxis::from_fn(|axis| {
        let Addressing { length, mode, filter, fraction_bits } = level.addressing[axis];
        // Exact arithmetic has no answer for these, so they count as they do in the hardware.
        let x = if at[axis].is_nan() || (mode.is_periodic() && at[axis].is_infinite()) { 0.0 } else { at[axis] };
        let x = if mode.is_periodic() { x % 2.0 } else { x.clamp(-4e9, 4e9) };
        let texels = if fraction_bits.is_some() { x * length as f64 } else { x };
        let index = if filter == Filter::Linear { texels - 0.5 } else { texels.floor() };
        let (lower, fraction) = (index.floor() as i64, index - index.floor());
        let fraction = if mode.resolve(lower, length) == mode.resolve(lower + 1, length) { 0.0 } else { fraction };
        [(lower, 1.0 - fraction), (lower + 1, fraction)]
    });
    let index = |corner: usize| {
        let indices = [sides.x[corner & 1].0, sides.y[corner >> 1 & 1].0, sides.z[corner >> 2].0];
        model.place(&level.addressing, steps.face, steps.layer, indices)
    };
    let texel = |corner| value(model, model.raw(level.level, index(corner)), channel);
    let share = |corner: usize| {
        let weight = sides.x[corner & 1].1 * sides.y[corner >> 1 & 1].1 * sides.z[corner >> 2].1;
        (weight > 0.0).then(|| match model.crosses_seams() && index(corner).is_none() {
            true => weight * (1..4).map(|flip| texel(corner ^ flip)).sum::<f64>() / 3.0,
            false => weight * texel(corner),
        })
    };
    (0..8).filter_map(share).sum()
}
