//! Where a volume's texels lie in the world.

use glam::{DAffine3, DMat3, DVec3};

use super::{Axis, PerAxis, Size, World};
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
    fn signs_to_ras(self) -> DVec3 {
        match self {
            Self::Ras => DVec3::ONE,
            Self::Lps => DVec3::new(-1.0, -1.0, 1.0),
            Self::Las => DVec3::new(-1.0, 1.0, 1.0),
        }
    }
}

/// What a file says about one axis. Anything that it does not say is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AxisInfo {
    /// The file's name for it, such as "latitude".
    pub name: Option<String>,
    /// The unit of its spacing and coordinates, such as "mm", "um" or "degrees_north".
    pub unit: Option<String>,
    /// The positive distance between texel centres, where it is even.
    pub spacing: Option<f64>,
    /// The world coordinate of each texel centre, where the file lists them.
    pub coordinates: Option<Vec<f64>>,
}

impl AxisInfo {
    /// The distance between centres: the mean where it is uneven, and 1 where it is unknown.
    pub(crate) fn mean_spacing(&self) -> f64 {
        let listed = self.coordinates.as_deref().and_then(mean_step).map(f64::abs);
        self.spacing.or(listed).unwrap_or(1.0)
    }

    pub(crate) fn is_uneven(&self) -> bool {
        self.spacing.is_none() && self.coordinates.as_ref().is_some_and(|values| values.len() > 1)
    }

    /// The listed coordinate at a fractional index, continued in a straight line past the ends.
    pub(crate) fn coordinate_at(&self, index: f64) -> Option<f64> {
        let values = self.coordinates.as_deref()?;
        if values.len() < 2 {
            return values.first().map(|only| only + index * self.spacing.unwrap_or(0.0));
        }
        let low = (index.floor().max(0.0) as usize).min(values.len() - 2);
        let fraction = index - low as f64;
        Some(values[low] * (1.0 - fraction) + values[low + 1] * fraction)
    }

    pub(crate) fn is_latitude(&self) -> bool {
        self.is_called(&["lat", "latitude"], &["degree_north", "degree_n", "degreen"])
    }

    pub(crate) fn is_longitude(&self) -> bool {
        self.is_called(&["lon", "long", "longitude"], &["degree_east", "degree_e", "degreee"])
    }

    fn is_called(&self, names: &[&str], units: &[&str]) -> bool {
        let lower = |text: &Option<String>| text.as_deref().unwrap_or_default().to_lowercase();
        names.contains(&&*lower(&self.name)) || units.contains(&&*lower(&self.unit).replace("degrees", "degree"))
    }
}

fn mean_step(values: &[f64]) -> Option<f64> {
    let step = (values.last()? - values.first()?) / (values.len() - 1) as f64;
    (step.is_finite() && step != 0.0).then_some(step)
}

/// Where the texels lie: texel (i, j, k) is at `origin` plus each index times its axis's spacing and direction.
/// An axis that lists its coordinates gives the world component of the same name instead.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Geometry {
    /// Names, units, spacing and listed coordinates.
    pub axes: PerAxis<AxisInfo>,
    /// The centre of the first texel.
    pub origin: Option<World>,
    /// The unit vector along which each index grows.
    pub directions: Option<PerAxis<World>>,
    /// The anatomical meaning of the world's axes.
    pub space: Option<Space>,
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
        self.axes[axis].coordinates = Some(values);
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
        let even = World::from_vector(self.index_to_world().transform_point3(index.to_array().into()));
        World::from_fn(|axis| self.axes[axis].coordinate_at(index[axis]).unwrap_or(even[axis]))
    }

    /// Whether the file says anything about position or spacing.
    pub(crate) fn is_known(&self) -> bool {
        self.origin.is_some()
            || self.directions.is_some()
            || Axis::ALL.iter().any(|&axis| self.axes[axis].spacing.is_some())
    }

    pub(crate) fn direction(&self, axis: Axis) -> World {
        self.directions.map_or(World::from_vector(DVec3::AXES[axis as usize]), |directions| directions[axis])
    }

    /// Whether an axis runs along the world's axis of that name, either way.
    pub(crate) fn runs_along(&self, axis: Axis) -> bool {
        self.direction(axis)[axis].abs() > 1.0 - 1e-9
    }

    /// Unknown parts count as the identity's, and an uneven axis as its mean step.
    pub(crate) fn index_to_world(&self) -> DAffine3 {
        let [x, y, z] = Axis::ALL.map(|axis| self.direction(axis).to_vector() * self.axes[axis].mean_spacing());
        DAffine3::from_mat3_translation(DMat3::from_cols(x, y, z), self.origin.unwrap_or_default().to_vector())
    }

    /// The same places, described in another space. Geometry with no space keeps its numbers.
    pub(crate) fn in_space(&self, space: Space) -> Self {
        let Some(own) = self.space else { return self.clone() };
        let signs = own.signs_to_ras() * space.signs_to_ras();
        let flip = |point: World| World::from_vector(point.to_vector() * signs + 0.0);
        let mut flipped = Self { origin: self.origin.map(flip), space: Some(space), ..self.clone() };
        flipped.directions = Some(PerAxis::from_fn(|axis| flip(self.direction(axis))));
        for axis in Axis::ALL {
            for value in flipped.axes[axis].coordinates.iter_mut().flatten() {
                *value *= signs[axis as usize];
            }
        }
        flipped
    }

    /// The same places, measured in another unit of length. `None` if some axis has no known unit of length.
    pub(crate) fn in_unit(&self, unit: &str) -> Option<Self> {
        let mut scaled = self.clone();
        for axis in Axis::ALL {
            let info = &mut scaled.axes[axis];
            let factor = millimetres_per(info.unit.as_deref()?)? / millimetres_per(unit)?;
            info.spacing = info.spacing.map(|spacing| spacing * factor);
            info.coordinates.iter_mut().flatten().for_each(|value| *value *= factor);
            if let Some(origin) = &mut scaled.origin {
                origin[axis] *= factor;
            }
        }
        scaled.set_unit(unit);
        Some(scaled)
    }

    /// Drops whatever a file gave that no grid can have, so that later arithmetic need not check.
    pub(crate) fn drop_nonsense(&mut self, size: Size) {
        for axis in Axis::ALL {
            let info = &mut self.axes[axis];
            info.spacing.take_if(|spacing| !(spacing.is_normal() && *spacing > 0.0));
            info.coordinates.take_if(|values| values.len() != size[axis] || !values.iter().all(|v| v.is_finite()));
        }
        self.origin.take_if(|origin| !origin.to_vector().is_finite());
        self.directions.take_if(|all| !all.to_array().iter().all(|direction| direction.to_vector().is_finite()));
    }
}

/// The length of a unit in millimetres, for the spellings that files use.
pub(crate) fn millimetres_per(unit: &str) -> Option<f64> {
    let unit = unit.trim().to_lowercase().replace("metre", "meter");
    Some(match unit.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(&unit) {
        "km" | "kilometer" => 1e6,
        "m" | "meter" => 1e3,
        "in" | "inch" | "inche" => 25.4,
        "cm" | "centimeter" => 10.0,
        "mm" | "millimeter" => 1.0,
        "um" | "\u{b5}m" | "\u{3bc}m" | "micron" | "micrometer" => 1e-3,
        "nm" | "nanometer" => 1e-6,
        "angstrom" | "å" => 1e-7,
        "bohr" => 5.291_772_105_44e-8,
        "pm" | "picometer" => 1e-9,
        _ => return None,
    })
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
