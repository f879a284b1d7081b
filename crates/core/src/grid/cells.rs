//! The cells around listed coordinates, which on the Earth wrap round or end at a pole.

use crate::volume::AxisInfo;

/// The longitude that is `value` but for whole turns, and at most half a turn from `other`.
pub(super) fn near(value: f64, other: f64, turn: Option<f64>) -> f64 {
    let turn = turn.filter(|turn| (value - other).abs() > turn / 2.0);
    turn.map_or(value, |turn| value - turn * ((value - other) / turn).round())
}

/// A region may cross the meridian at which the numbers start again.
pub(super) fn unwind(longitudes: &mut [f64], turn: f64) {
    for i in 1..longitudes.len() {
        longitudes[i] = near(longitudes[i], longitudes[i - 1], Some(turn));
    }
}

/// Where such a region begins if it has been sorted by number, as 0, 5, 350, 355 begins at 350.
pub(super) fn true_start(centres: &[f64], turn: Option<f64>) -> Option<usize> {
    let (turn, span) = (turn?, centres.last()? - centres.first()?);
    let steps: Vec<f64> = centres.windows(2).map(|pair| (pair[1] - pair[0]) * span.signum()).collect();
    let (gap, widest) = steps.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    let usual = steps.iter().enumerate().filter(|(i, _)| *i != gap).map(|(_, step)| *step).reduce(f64::max)?;
    let is_joined = (usual * 0.01..usual * 1.5).contains(&(turn - span.abs()));
    (is_joined && *widest > 3.0 * usual && steps.iter().all(|step| *step > 0.0)).then_some(gap + 1)
}

/// Each cell reaches halfway to its neighbours, or else is `lone_step` wide. `axis` says what the centres measure.
pub(super) fn halfway_sides(centres: &[f64], lone_step: f64, axis: &AxisInfo) -> Vec<[f64; 2]> {
    let (turn, mut centres) = (axis.turn(), centres.to_vec());
    let start = true_start(&centres, turn).unwrap_or(0);
    centres.rotate_left(start);
    let step = |j: usize| centres.get(j + 1).map_or(lone_step, |&next| near(next, centres[j], turn) - centres[j]);
    let last = centres.len().saturating_sub(2);
    let around =
        |(j, centre): (usize, &f64)| [centre - step(j.saturating_sub(1)) / 2.0, centre + step(j.min(last)) / 2.0];
    let mut sides: Vec<[f64; 2]> = centres.iter().enumerate().map(around).collect();
    sides.rotate_right(start);
    if let Some((pole, count @ 1..)) = axis.pole().zip(Some(sides.len())) {
        // An end row that leaves no room for another, as on a Gaussian grid, covers the cap too. CDO has the same 2 degrees.
        for (row, side) in [(0, 0), (count - 1, 1)] {
            let (outer, inner) = (sides[row][side], sides[row][1 - side]);
            if outer.abs() > inner.abs() && pole - outer.abs() < (outer - inner).abs().min(pole / 45.0) * (1.0 - 1e-6) {
                sides[row][side] = pole.copysign(outer);
            }
        }
        sides.as_flattened_mut().iter_mut().for_each(|side| *side = side.clamp(-pole, pole));
    }
    sides
}

/// Bounds that lie at most half a turn from their centres.
pub(super) fn sides_around(centres: &[f64], bounds: &[[f64; 2]], turn: Option<f64>) -> Vec<[f64; 2]> {
    centres.iter().zip(bounds).map(|(&centre, sides)| sides.map(|side| near(side, centre, turn))).collect()
}
