//! Between world coordinates and texels, on one axis that may be uneven, descending or circular.

use super::cells::{halfway_sides, near, unwind};
use super::ramp::Ramp;
use crate::error::{Error, Result};
use crate::setting::{LIKE, MATRIX, SCALE, SIZE, SOURCE_AXIS, SOURCE_SPACING, SPACING, STRAIGHTEN};
use crate::volume::{Axis, AxisInfo, Header};

/// Inside, world coordinates are times `sign`, so that they ascend.
pub struct WorldAxis {
    /// From a texel coordinate. A full circle has the first centre again at its end.
    centres: Ramp,
    /// The same through the file's cell bounds, so that whole numbers are the sides of its texels.
    sides: Option<Ramp>,
    /// Those bounds, which may leave gaps.
    bounds: Vec<[f64; 2]>,
    sign: f64,
    /// How many texels make up a longitude that goes all the way round. Any after them repeat the first.
    period: Option<usize>,
    /// A whole turn in the axis's unit, if it is a longitude.
    turn: Option<f64>,
    /// The north pole in the axis's unit, if it is a latitude.
    pole: Option<f64>,
}

impl WorldAxis {
    /// Fails unless the axis has coordinates that are in order, along the world's axis of the same name.
    pub fn new(header: &Header, axis: Axis) -> Result<Self> {
        let info = &header.geometry.axes[axis];
        if !info.is_placed() {
            let cause = format!("the file gives no coordinates for {}", info.label(axis));
            return Err(Error::invalid(cause, format!("Give them with {SOURCE_AXIS} or {SOURCE_SPACING}")));
        }
        match header.geometry.line(axis, header.size[axis]).filter(|(component, _)| *component == axis) {
            Some((_, centres)) => Self::of(info, axis, centres),
            None => {
                let cause = format!("the volume's {axis} axis does not run along the world's");
                Err(Error::invalid(cause, format!("Use {SPACING}, {STRAIGHTEN}, {LIKE} or {MATRIX}")))
            }
        }
    }

    /// The same in any direction. An oblique axis is measured from its first centre.
    pub fn along(header: &Header, axis: Axis) -> Result<Self> {
        let (info, length) = (&header.geometry.axes[axis], header.size[axis]);
        let measured = || (0..length).map(|i| info.distance_at(i as f64)).collect();
        Self::of(info, axis, header.geometry.line(axis, length).map_or_else(measured, |(_, centres)| centres))
    }

    pub fn of(info: &AxisInfo, axis: Axis, mut centres: Vec<f64>) -> Result<Self> {
        let (length, turn) = (centres.len(), info.turn());
        let listed = centres.clone();
        turn.inspect(|&turn| unwind(&mut centres, turn));
        let sign = if centres[length - 1] < centres[0] { -1.0 } else { 1.0 };
        let ascending = |(i, sides): (usize, &[f64; 2])| {
            let [a, b] = sides.map(|side| (near(side, listed[i], turn) + (centres[i] - listed[i])) * sign);
            [a.min(b), a.max(b)]
        };
        let polar = (info.is_latitude() && length > 1).then(|| halfway_sides(&listed, 0.0, info));
        let given =
            info.bounds.as_ref().filter(|bounds| bounds.len() == length).or(polar.as_ref()).into_iter().flatten();
        let mut bounds: Vec<_> = given.enumerate().map(ascending).collect();
        centres.iter_mut().for_each(|centre| *centre *= sign);
        if !centres.is_sorted_by(|a, b| a < b) {
            let cause = format!("the coordinates of {} neither rise nor fall all the way", info.label(axis));
            return Err(Error::invalid(
                cause,
                format!("Use {SIZE} or {SCALE}, or give other coordinates with {SOURCE_AXIS}"),
            ));
        }
        let period = turn.and_then(|turn| period(&centres, turn));
        if let Some((period, turn)) = period.zip(turn) {
            // A repeated meridian may have half a cell at each end.
            if let Some(&[again, _]) = bounds.get(period) {
                bounds[0][0] = bounds[0][0].min(again - turn);
            }
            bounds.truncate(period);
            centres.truncate(period);
            centres.push(centres[0] + turn);
        }
        let sides = through_sides(&centres, &bounds, turn.filter(|_| period.is_some()));
        let lone_step = info.spacing.or(sides.as_ref().map(|_| bounds[0][1] - bounds[0][0])).unwrap_or(1.0);
        let mut ramp = Ramp::over_indices(&centres, 0.5, lone_step);
        // Uneven layers end where their bounds say, and not half a step past their centres.
        if let (Some(Ramp(sides)), true) = (&sides, info.is_uneven() && period.is_none()) {
            ramp.0.splice(..0, sides.first().copied().filter(|side| side[1] < centres[0]));
            ramp.0.extend(sides.last().filter(|side| side[1] > centres[length - 1]));
        }
        Ok(Self { centres: ramp, sides, bounds, sign, period, turn, pole: info.pole() })
    }

    pub fn period(&self) -> Option<usize> {
        self.period
    }

    pub fn turn(&self) -> Option<f64> {
        self.turn
    }

    /// The texel coordinate of a world coordinate. Longitudes that differ by whole turns are the same place.
    pub fn texels_at(&self, world: f64) -> f64 {
        self.texels_on(&self.centres, world, world)
    }

    /// The same for a side of the cell around `centre`, in which each texel reaches to its bounds.
    pub fn side_texels_at(&self, world: f64, centre: f64) -> f64 {
        self.texels_on(self.sides.as_ref().unwrap_or(&self.centres), world, centre)
    }

    fn texels_on(&self, ramp: &Ramp, world: f64, centre: f64) -> f64 {
        let (first, last) = (ramp.0[0][1], ramp.0[ramp.0.len() - 1][1]);
        // A region's cell stays in one piece, even on the far side of the Earth.
        let anchor = self.sign * if self.period.is_some() { world } else { centre };
        let turn = self.turn.filter(|_| !(first..=last).contains(&anchor));
        let turns = turn.map_or(0.0, |turn| ((anchor - (first + last) / 2.0) / turn).round());
        // Counting the turns keeps neighbours in the output together across the seam.
        ramp.inverse_at(world * self.sign - turns * turn.unwrap_or(0.0)) + turns * self.period.unwrap_or(0) as f64
    }

    /// The world coordinate of a texel coordinate, continued in a straight line past the ends.
    pub fn world_at(&self, texels: f64) -> f64 {
        self.ascending_at(&self.centres, texels) * self.sign
    }

    /// Undoes [`Self::side_texels_at`]. A cell ends at a pole.
    pub fn side_at(&self, texels: f64) -> f64 {
        let pole = self.pole.unwrap_or(f64::INFINITY);
        self.ascending_at(self.sides.as_ref().unwrap_or(&self.centres), texels).clamp(-pole, pole) * self.sign
    }

    fn ascending_at(&self, ramp: &Ramp, texels: f64) -> f64 {
        let Some((period, turn)) = self.period.zip(self.turn) else { return ramp.at(texels) };
        let turns = ((texels - ramp.0[0][0]) / period as f64).floor();
        ramp.at(texels - turns * period as f64) + turns * turn
    }

    /// The length, or on a latitude the area, that one texel has between two sides.
    pub fn share(&self, texel: f64, sides: [f64; 2]) -> f64 {
        let [mut low, mut high] = sides.map(|texels| self.side_at(texels) * self.sign);
        if let Some(&[least, most]) = self.bounds.get(texel as usize).filter(|_| self.sides.is_some() && texel >= 0.0) {
            (low, high) = (low.clamp(least, most), high.clamp(least, most));
        }
        let measure = |at: f64| self.pole.map_or(at, |pole| (at / pole * std::f64::consts::FRAC_PI_2).sin());
        measure(high) - measure(low)
    }
}

fn period(centres: &[f64], turn: f64) -> Option<usize> {
    let widest = centres.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    let gap = |centre: &f64| centres[0] + turn - centre;
    let distinct = centres.iter().take_while(|centre| gap(centre) > widest * 0.01).count();
    let is_closed = match centres.get(distinct) {
        Some(again) => gap(again) > widest * -0.01,
        None => gap(&centres[distinct - 1]) < widest * 1.01,
    };
    Some(distinct).filter(|&distinct| is_closed && distinct > 1)
}

/// `None` unless there are bounds, and they follow each other as the centres do.
fn through_sides(centres: &[f64], bounds: &[[f64; 2]], circle: Option<f64>) -> Option<Ramp> {
    let (mut first, mut last) = (bounds.first()?[0], bounds.last()?[1]);
    if let Some(turn) = circle {
        first = (first + last - turn) / 2.0;
        last = first + turn;
    }
    let between = bounds.windows(2).map(|pair| (pair[0][1] + pair[1][0]) / 2.0);
    let sides: Vec<f64> = [first].into_iter().chain(between).chain([last]).collect();
    let mut knots = vec![[0.0, first]];
    for (i, (pair, &centre)) in sides.windows(2).zip(centres).enumerate() {
        knots.extend((pair[0] < centre && centre < pair[1]).then_some([i as f64 + 0.5, centre]));
        knots.push([i as f64 + 1.0, pair[1]]);
    }
    sides.is_sorted_by(|a, b| a < b).then_some(Ramp(knots))
}
