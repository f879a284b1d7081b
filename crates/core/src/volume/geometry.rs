//! Where a volume's texels lie in the world.

use glam::{DAffine3, DMat3, DVec3};

use super::axis::mean_step;
use super::{Axis, AxisInfo, EarthGrid, PerAxis, Size, World, millimetres_per};
use crate::named::named_enum;

named_enum! {
    /// The anatomical directions in which world x, y and z grow.
    #[non_exhaustive]
    Space, "a space" {
        /// Right, anterior, superior, as in NIfTI.
        Ras = "RAS",
        /// Left, posterior, superior, as in DICOM.
        Lps = "LPS",
        /// Left, anterior, superior.
        Las = "LAS",
    }
}

impl Space {
    pub(super) fn signs_to_ras(self) -> DVec3 {
        match self {
            Self::Ras => DVec3::ONE,
            Self::Lps => DVec3::new(-1.0, -1.0, 1.0),
            Self::Las => DVec3::new(-1.0, 1.0, 1.0),
        }
    }
}

/// Where the texels lie: texel (i, j, k) is at `origin` plus each index times its axis's spacing and direction.
/// An axis that lists its coordinates gives the world component of the same name instead.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    /// Names, units, spacing and listed coordinates.
    pub axes: PerAxis<AxisInfo>,
    /// The centre of the first texel.
    pub origin: Option<World>,
    /// The unit vector along which each index grows.
    pub directions: Option<PerAxis<World>>,
    /// The anatomical meaning of the world's axes.
    pub space: Option<Space>,
    /// Where the format has no place for a space, the one that medical programs take it to be in.
    #[doc(hidden)]
    pub presumed_space: Option<Space>,
    /// What ties the axes to the Earth, where they are not simply longitude and latitude.
    #[doc(hidden)]
    pub earth: Option<EarthGrid>,
}

impl Geometry {
    /// From the world step that each index makes. A step of no length leaves that axis's spacing unknown.
    pub fn from_steps(origin: Option<World>, steps: PerAxis<World>, space: Option<Space>) -> Self {
        let mut geometry = Self { origin, space, ..Self::default() };
        geometry.directions = Some(PerAxis::from_fn(|axis| {
            let step = steps[axis].to_vector();
            let length = Some(step.length()).filter(|length| length.is_normal());
            geometry.axes[axis].spacing = length;
            World::from_vector(length.map_or(DVec3::AXES[axis as usize], |length| step / length))
        }));
        geometry
    }

    /// Lists an axis's coordinates, and derives its origin, its direction and, if they are even, its spacing.
    pub fn set_coordinates(&mut self, axis: Axis, values: Vec<f64>) {
        let Some(&first) = values.first() else { return };
        let step = mean_step(&values);
        // Files often hold coordinates as f32, so allow for that rounding.
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let is_even = |step: &f64| {
            let tolerance = (largest * 2.4e-7).clamp(step.abs() * 1e-5, step.abs() * 1e-2);
            values.iter().enumerate().all(|(i, value)| (first + i as f64 * step - value).abs() <= tolerance)
        };
        self.axes[axis].spacing = step.filter(is_even).map(f64::abs);
        self.origin.get_or_insert_default()[axis] = first;
        let mut directions = PerAxis::from_fn(|axis| self.direction(axis));
        directions[axis] = World::default();
        directions[axis][axis] = step.map_or(1.0, f64::signum);
        self.directions = Some(directions);
        let info = &mut self.axes[axis];
        (info.coordinates, info.distances, info.bounds) = (Some(values), None, None);
    }

    /// Makes the texel at `start` the first of a listed axis. Those before it follow the last.
    #[doc(hidden)]
    pub fn roll(&mut self, axis: Axis, start: usize) {
        let AxisInfo { coordinates: Some(mut centres), mut bounds, .. } = self.axes[axis].clone() else { return };
        centres.rotate_left(start);
        bounds.iter_mut().for_each(|bounds| bounds.rotate_left(start));
        self.set_coordinates(axis, centres);
        self.axes[axis].bounds = bounds;
    }

    /// Gives all three axes one unit.
    pub fn set_unit(&mut self, unit: &str) {
        for axis in Axis::ALL {
            self.axes[axis].unit = Some(unit.to_owned());
        }
    }

    /// The spacing, if every axis has an even one.
    pub fn spacing(&self) -> Option<PerAxis<f64>> {
        Some(PerAxis::new(self.axes.x.spacing?, self.axes.y.spacing?, self.axes.z.spacing?))
    }

    /// The world position of a fractional index, in which texel centres are whole numbers.
    pub fn world_at(&self, index: PerAxis<f64>) -> World {
        let in_mean_steps = Axis::ALL.map(|axis| match &self.axes[axis] {
            info if info.distances.is_some() => info.distance_at(index[axis]) / info.mean_spacing(),
            _ => index[axis],
        });
        let even = World::from_vector(self.index_to_world().transform_point3(in_mean_steps.into()));
        World::from_fn(|axis| self.axes[axis].coordinate_at(index[axis]).unwrap_or(even[axis]))
    }

    /// Whether the file says anything about position or spacing.
    #[doc(hidden)]
    pub fn is_known(&self) -> bool {
        self.origin.is_some()
            || self.directions.is_some()
            || Axis::ALL.iter().any(|&axis| self.axes[axis].spacing.is_some())
    }

    #[doc(hidden)]
    pub fn direction(&self, axis: Axis) -> World {
        self.directions.map_or(World::from_vector(DVec3::AXES[axis as usize]), |directions| directions[axis])
    }

    /// Whether an axis runs along the world's axis of that name, either way.
    #[doc(hidden)]
    pub fn runs_along(&self, axis: Axis) -> bool {
        self.direction(axis)[axis].abs() > 1.0 - 1e-9
    }

    /// Unknown parts count as the identity's, and an uneven axis as its mean step.
    #[doc(hidden)]
    pub fn index_to_world(&self) -> DAffine3 {
        let [x, y, z] = Axis::ALL.map(|axis| self.direction(axis).to_vector() * self.axes[axis].mean_spacing());
        DAffine3::from_mat3_translation(DMat3::from_cols(x, y, z), self.origin.unwrap_or_default().to_vector())
    }

    /// The same places, described in another space. Geometry with no space keeps its numbers.
    #[doc(hidden)]
    pub fn in_space(&self, space: Space) -> Self {
        let Some(own) = self.space.or(self.presumed_space) else { return self.clone() };
        let signs = own.signs_to_ras() * space.signs_to_ras();
        let flip = |point: World| World::from_vector(point.to_vector() * signs + 0.0);
        let mut flipped = Self { origin: self.origin.map(flip), space: Some(space), ..self.clone() };
        flipped.directions = Some(PerAxis::from_fn(|axis| flip(self.direction(axis))));
        for axis in Axis::ALL {
            let AxisInfo { coordinates, bounds, .. } = &mut flipped.axes[axis];
            for value in coordinates.iter_mut().flatten().chain(bounds.iter_mut().flatten().flatten()) {
                *value *= signs[axis as usize];
            }
        }
        flipped
    }

    /// The same places, measured in another unit of length. `None` if some axis has no known unit of length.
    #[doc(hidden)]
    pub fn in_unit(&self, unit: &str) -> Option<Self> {
        let [x, y, z] =
            Axis::ALL.map(|axis| Some(millimetres_per(self.axes[axis].unit.as_deref()?)? / millimetres_per(unit)?));
        let mut scaled = self.clone();
        scaled.scale(PerAxis::new(x?, y?, z?));
        scaled.set_unit(unit);
        Some(scaled)
    }

    /// The same places with every length in the unit of the first axis that has one. An axis with no unit shares it.
    pub(crate) fn in_one_unit(&self) -> Self {
        let length = |axis: Axis| millimetres_per(self.axes[axis].unit.as_deref()?);
        let mut scaled = self.clone();
        let Some((first, size)) = Axis::ALL.into_iter().find_map(|axis| Some((axis, length(axis)?))) else {
            return scaled;
        };
        scaled.scale(PerAxis::from_fn(|axis| length(axis).map_or(1.0, |own| own / size)));
        for axis in Axis::ALL {
            if length(axis).is_some() || (self.axes[axis].unit.is_none() && self.axes[axis].quantity().is_none()) {
                scaled.axes[axis].unit = self.axes[first].unit.clone();
            }
        }
        scaled
    }

    /// Multiplies each axis's numbers by a positive factor.
    #[doc(hidden)]
    pub fn scale(&mut self, factors: PerAxis<f64>) {
        for (axis, factor) in Axis::ALL.into_iter().zip(factors.to_array()) {
            let info = &mut self.axes[axis];
            info.spacing = info.spacing.map(|spacing| spacing * factor);
            let listed = info.coordinates.iter_mut().chain(&mut info.distances).flatten();
            listed.chain(info.bounds.iter_mut().flatten().flatten()).for_each(|value| *value *= factor);
            if let Some(origin) = &mut self.origin {
                origin[axis] *= factor;
            }
        }
    }

    /// Drops whatever a file gave that no grid can have, so that later arithmetic need not check.
    #[doc(hidden)]
    pub fn drop_nonsense(&mut self, size: Size) {
        for axis in Axis::ALL {
            let info = &mut self.axes[axis];
            info.spacing.take_if(|spacing| !(spacing.is_normal() && *spacing > 0.0));
            let is_unfit =
                |values: &[f64], each| values.len() != each * size[axis] || !values.iter().all(|v| v.is_finite());
            info.coordinates.take_if(|values| is_unfit(values, 1));
            info.distances.take_if(|values| is_unfit(values, 1) || !values.is_sorted_by(|a, b| a < b));
            info.bounds.take_if(|sides| is_unfit(sides.as_flattened(), 2));
        }
        self.origin.take_if(|origin| !origin.to_vector().is_finite());
        self.directions.take_if(|all| !all.to_array().iter().all(|direction| direction.to_vector().is_finite()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_coordinates_give_spacing_only_when_even() {
        let mut geometry = Geometry::default();
        geometry.set_coordinates(Axis::Y, vec![90.0, 88.5, 87.0]);
        geometry.set_coordinates(Axis::Z, vec![1.0, 2.0, 10.0]);
        assert_eq!((geometry.axes.y.spacing, geometry.axes.z.spacing), (Some(1.5), None));
        assert_eq!(geometry.direction(Axis::Y), World::new(0.0, -1.0, 0.0));
        assert_eq!(geometry.world_at(PerAxis::new(2.0, 3.0, 1.5)), World::new(2.0, 85.5, 6.0));
    }

    #[test]
    fn another_space_or_unit_describes_the_same_places() {
        let steps = PerAxis::new(World::new(2.0, 0.0, 0.0), World::new(0.0, 3.0, 4.0), World::new(0.0, 0.0, 1.0));
        let mut geometry = Geometry::from_steps(Some(World::new(1.0, 2.0, 3.0)), steps, Some(Space::Lps));
        geometry.set_unit("cm");
        let index = PerAxis::splat(1.0);
        assert_eq!(geometry.in_space(Space::Ras).world_at(index), World::new(-3.0, -5.0, 8.0));
        assert_eq!(geometry.in_unit("mm").unwrap().world_at(index), World::new(30.0, 50.0, 80.0));
    }
}
