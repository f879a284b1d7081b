//! What one axis of a volume measures, and where along it the texels lie.

use super::{Attributes, Axis, Quantity, Unit};

/// What a file says about one axis. Anything that it does not say is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AxisInfo {
    /// The file's name for it, such as "latitude".
    pub name: Option<String>,
    /// The unit of its spacing and coordinates, such as "mm", "um" or "degrees_north".
    pub unit: Option<String>,
    /// The positive distance between texel centres, where it is even.
    pub spacing: Option<f64>,
    /// The world coordinate of each texel centre, where the file lists them.
    pub coordinates: Option<Vec<f64>>,
    /// For an uneven axis in any direction: how far along it each centre lies from the first. They rise from 0.
    #[doc(hidden)]
    pub distances: Option<Vec<f64>>,
    /// The world coordinates of the two sides of each texel, where the file lists them.
    #[doc(hidden)]
    pub bounds: Option<Vec<[f64; 2]>>,
    /// What it measures, where the format says so apart from its name and unit.
    #[doc(hidden)]
    pub declared: Option<Quantity>,
    /// The file has no such dimension, as an image has no z.
    #[doc(hidden)]
    pub is_absent: bool,
    /// Those of its coordinate variable.
    #[doc(hidden)]
    pub attributes: Attributes,
}

impl AxisInfo {
    /// The distance between centres: the mean where it is uneven, and 1 where it is unknown.
    #[doc(hidden)]
    pub fn mean_spacing(&self) -> f64 {
        self.spacing.or(self.listed().and_then(mean_step).map(f64::abs)).unwrap_or(1.0)
    }

    #[doc(hidden)]
    pub fn is_uneven(&self) -> bool {
        self.spacing.is_none() && self.listed().is_some_and(|values| values.len() > 1)
    }

    /// Whether the file says how far apart its texels are, or where.
    #[doc(hidden)]
    pub fn is_placed(&self) -> bool {
        self.spacing.is_some() || self.listed().is_some()
    }

    /// The least distance between centres.
    pub(crate) fn finest_spacing(&self) -> f64 {
        let steps = self.listed().filter(|_| self.is_uneven()).into_iter().flat_map(|all| all.windows(2));
        steps.map(|pair| (pair[1] - pair[0]).abs()).reduce(f64::min).unwrap_or(self.mean_spacing())
    }

    /// The file's name for it, or else its letter.
    #[doc(hidden)]
    pub fn label(&self, axis: Axis) -> &str {
        self.name.as_deref().unwrap_or(axis.name())
    }

    /// The same with what it measures, such as "level (pressure in hPa)".
    #[doc(hidden)]
    pub fn phrase(&self, axis: Axis) -> String {
        let about = match (self.quantity().map(Quantity::name), self.unit.as_deref()) {
            (Some(quantity), Some(unit)) => format!("{quantity} in {unit}"),
            (Some(quantity), None) => quantity.to_owned(),
            (None, Some(unit)) => format!("unit {unit:?}"),
            (None, None) => "no unit".to_owned(),
        };
        format!("{} ({about})", self.label(axis))
    }

    fn listed(&self) -> Option<&[f64]> {
        self.coordinates.as_deref().or(self.distances.as_deref())
    }

    /// The listed coordinate at a fractional index, continued in a straight line past the ends.
    #[doc(hidden)]
    pub fn coordinate_at(&self, index: f64) -> Option<f64> {
        self.between(self.coordinates.as_deref()?, index)
    }

    /// How far along the axis a fractional index lies from the first centre.
    #[doc(hidden)]
    pub fn distance_at(&self, index: f64) -> f64 {
        let listed = self.distances.as_deref().and_then(|all| self.between(all, index));
        listed.unwrap_or(index * self.mean_spacing())
    }

    fn between(&self, values: &[f64], index: f64) -> Option<f64> {
        if values.len() < 2 {
            return values.first().map(|only| only + index * self.spacing.unwrap_or(0.0));
        }
        let low = (index.floor().max(0.0) as usize).min(values.len() - 2);
        let fraction = index - low as f64;
        Some(values[low] * (1.0 - fraction) + values[low + 1] * fraction)
    }

    #[doc(hidden)]
    pub fn known_unit(&self) -> Option<Unit> {
        Unit::parse(self.unit.as_deref()?)
    }

    fn attribute(&self, name: &str) -> String {
        self.attributes.text(name).unwrap_or_default().to_lowercase()
    }

    /// What it measures. A unit outranks a name, so a `lat` in metres is no latitude.
    #[doc(hidden)]
    pub fn quantity(&self) -> Option<Quantity> {
        use Quantity::*;
        let standard = match &*self.attribute("standard_name") {
            _ if self.is_rotated() => return Some(Angle),
            "realization" => Some(Index),
            "time" | "forecast_period" | "forecast_reference_time" => Some(Time),
            name => quantity_named(name),
        };
        let named = standard.or_else(|| quantity_named(self.name.as_deref()?));
        let is_date = self.unit.as_deref().is_some_and(|unit| unit.to_lowercase().contains(" since "));
        self.declared.or(match self.known_unit().map(|unit| unit.quantity) {
            _ if is_date || self.attribute("axis") == "t" => Some(Time),
            Some(Angle) => named.filter(|named| named.is_angle()).or(Some(Angle)),
            measured => measured.or(named),
        })
    }

    /// The world's axis that it runs along, where its meaning, attributes or name say so. Up and down are z.
    #[doc(hidden)]
    pub fn bearing(&self) -> Option<Axis> {
        match self.quantity() {
            Some(Quantity::Longitude) => Some(Axis::X),
            Some(Quantity::Latitude) => Some(Axis::Y),
            Some(Quantity::Pressure) => Some(Axis::Z),
            Some(Quantity::Time | Quantity::Index) => None,
            _ => Axis::from_name(&self.attribute("axis"))
                .or(self.attributes.text("positive").map(|_| Axis::Z))
                .or_else(|| bearing_named(&self.attribute("standard_name")))
                .or_else(|| bearing_named(self.name.as_deref()?)),
        }
    }

    /// Whether a vertical length grows downwards, where that is known.
    pub(crate) fn is_depth(&self) -> Option<bool> {
        let names = [self.attribute("positive"), self.attribute("standard_name"), self.label(Axis::Z).to_lowercase()];
        names.iter().find_map(|name| match &**name {
            "down" | "depth" => Some(true),
            "up" | "height" | "altitude" | "elevation" => Some(false),
            _ => None,
        })
    }

    /// Whether its steps are separate things, which are blended only if the user names the axis.
    #[doc(hidden)]
    pub fn is_series(&self) -> bool {
        matches!(self.quantity(), Some(Quantity::Time | Quantity::Index))
    }

    #[doc(hidden)]
    pub fn is_latitude(&self) -> bool {
        self.quantity() == Some(Quantity::Latitude)
    }

    /// Whether it is a longitude or latitude about another pole than the Earth's.
    #[doc(hidden)]
    pub fn is_rotated(&self) -> bool {
        let says_so = |name: &str| quantity_named(name) == Some(Quantity::Angle);
        says_so(&self.attribute("standard_name")) || self.name.as_deref().is_some_and(says_so)
    }

    /// A whole turn in its unit, if it is a longitude.
    #[doc(hidden)]
    pub fn turn(&self) -> Option<f64> {
        (self.quantity() == Some(Quantity::Longitude)).then(|| self.of_degrees(360.0))
    }

    /// The north pole in its unit, if it is a latitude.
    pub(crate) fn pole(&self) -> Option<f64> {
        self.is_latitude().then(|| self.of_degrees(90.0))
    }

    fn of_degrees(&self, degrees: f64) -> f64 {
        degrees / self.known_unit().map_or(1.0, |unit| unit.size)
    }
}

/// What an axis with this name usually measures.
pub fn quantity_named(name: &str) -> Option<Quantity> {
    Some(match &*name.to_lowercase() {
        "lon" | "lons" | "long" | "longitude" => Quantity::Longitude,
        "lat" | "lats" | "latitude" => Quantity::Latitude,
        "rlon" | "rlat" | "grid_longitude" | "grid_latitude" => Quantity::Angle,
        "plev" | "pressure" | "pressure_level" | "air_pressure" | "isobaricinhpa" => Quantity::Pressure,
        "t" | "time" | "times" | "valid_time" | "time_counter" | "frame" | "frames" | "step" | "lead_time" | "date"
        | "year" | "season" | "month" | "dayofyear" | "day" | "hour" => Quantity::Time,
        "member" | "members" | "member_id" | "number" | "realization" | "ens" | "ensemble" | "ensemble_member"
        | "expver" | "run" | "model" | "scenario" | "station" | "band" | "image" => Quantity::Index,
        _ => return None,
    })
}

/// The world's axis that an axis with this name usually runs along.
pub fn bearing_named(name: &str) -> Option<Axis> {
    Some(match &*name.to_lowercase() {
        "x" | "easting" | "projection_x_coordinate" | "rlon" | "grid_longitude" => Axis::X,
        "y" | "northing" | "projection_y_coordinate" | "rlat" | "grid_latitude" => Axis::Y,
        "z" | "lev" | "level" | "levels" | "model_level" | "depth" | "height" | "altitude" | "elevation" => Axis::Z,
        _ => return None,
    })
}

pub(super) fn mean_step(values: &[f64]) -> Option<f64> {
    let step = (values.last()? - values.first()?) / (values.len() - 1) as f64;
    (step.is_finite() && step != 0.0).then_some(step)
}
