//! Which of the world's axes each of a volume's axes runs along, and which one a name means.

use super::{Axis, Geometry, PerAxis, Quantity, Size, World, bearing_named, quantity_named};
use crate::error::{Error, Result};

impl Geometry {
    pub(crate) fn lists_coordinates(&self) -> bool {
        Axis::ALL.iter().any(|&axis| self.axes[axis].coordinates.is_some())
    }

    /// The one component of a position that changes along an axis, and its value at each texel. `None` if oblique.
    #[doc(hidden)]
    pub fn line(&self, axis: Axis, length: usize) -> Option<(Axis, Vec<f64>)> {
        let (info, direction) = (&self.axes[axis], self.direction(axis));
        if let Some(listed) = &info.coordinates {
            return Some((axis, listed.clone()));
        }
        let is_along = |own: &Axis| Axis::ALL.iter().all(|other| other == own || direction[*other].abs() < 1e-7);
        let component = Axis::ALL.into_iter().find(is_along)?;
        let (first, sign) = (self.origin.unwrap_or_default()[component], direction[component].signum());
        Some((component, (0..length).map(|i| first + sign * info.distance_at(i as f64)).collect()))
    }

    /// The same places with directions in the place of names, if the names say that the axes have traded places, as in
    /// an array declared `(x, y, z)`.
    #[doc(hidden)]
    pub fn by_bearing(&self, size: Size) -> Self {
        let mut named = PerAxis::from_fn(|axis| self.axes[axis].bearing());
        // The z of an image takes whichever is left.
        let spare = Axis::ALL.into_iter().find(|&bearing| !named.to_array().contains(&Some(bearing)));
        named.z = named.z.or(spare.filter(|_| size.z == 1 || self.axes.z.is_series()));
        let is_permutation = Axis::ALL.iter().all(|&bearing| named.to_array().contains(&Some(bearing)));
        let is_fit = |&axis: &Axis| {
            let info = &self.axes[axis];
            self.runs_along(axis) && (info.is_series() || info.quantity().is_none_or(|own| own == Quantity::Length))
        };
        let order = PerAxis::from_fn(|axis| named[axis].unwrap_or(axis));
        if !is_permutation || order.to_array() == Axis::ALL || !self.is_known() || !Axis::ALL.iter().all(is_fit) {
            return self.clone();
        }
        let old = self.in_one_unit();
        let (mut new, mut origin) = (old.clone(), World::default());
        new.directions = Some(PerAxis::from_fn(|axis| {
            let (info, mut direction) = (&mut new.axes[axis], World::default());
            origin[order[axis]] = old.origin.unwrap_or_default()[axis];
            direction[order[axis]] = old.direction(axis)[axis];
            if let Some(listed) = info.coordinates.take().filter(|listed| info.spacing.is_none() && listed.len() > 1) {
                info.distances = Some(listed.iter().map(|at| (at - listed[0]).abs()).collect());
            }
            info.name.take_if(|name| Axis::from_name(name).is_some());
            info.bounds = None;
            direction
        }));
        Self { origin: Some(origin), ..new }
    }

    /// The axis that a user means: by the file's own name, by x, y or z, or by another name for the same thing.
    #[doc(hidden)]
    pub fn find_axis(&self, name: &str) -> Result<Axis> {
        let find = |fits: &dyn Fn(&super::AxisInfo) -> bool| {
            let mut found = Axis::ALL.into_iter().filter(|&axis| fits(&self.axes[axis]));
            found.next().filter(|_| found.next().is_none())
        };
        let quantity = quantity_named(name).filter(|quantity| ![Quantity::Angle, Quantity::Index].contains(quantity));
        let is_level = ["lev", "level", "levels"].contains(&&*name.to_lowercase());
        let found = find(&|info| info.name.as_deref() == Some(name))
            .or_else(|| find(&|info| info.name.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(name))))
            .or(Axis::from_name(name))
            .or_else(|| find(&|info| info.attributes.text("standard_name") == Some(name)))
            .or_else(|| find(&|info| quantity.is_some() && info.quantity() == quantity))
            .or_else(|| find(&|info| is_level && info.bearing() == bearing_named(name)));
        found.ok_or_else(|| {
            let own = Axis::ALL.iter().filter_map(|&axis| self.axes[axis].name.as_deref());
            let names: Vec<&str> = ["x", "y", "z"].into_iter().chain(own.filter(|own| own.len() > 1)).collect();
            Error::invalid(format!("there is no axis named {name:?}"), format!("Use one of: {}", names.join(", ")))
        })
    }
}
