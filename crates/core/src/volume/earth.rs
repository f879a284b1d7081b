//! What ties a grid's x and y to the Earth, where they are not simply longitude and latitude.

use super::{Attribute, Attributes};

#[derive(Clone, Debug, PartialEq)]
pub enum EarthGrid {
    /// Each texel has a longitude and latitude of its own.
    Curvilinear,
    /// The attributes of CF's grid mapping: a projection, or a rotated pole.
    Projected(Attributes),
}

impl EarthGrid {
    pub fn phrase(&self) -> String {
        match self {
            Self::Curvilinear => "curvilinear grid".into(),
            Self::Projected(mapping) => {
                format!("projected grid ({})", mapping.text("grid_mapping_name").unwrap_or("unnamed"))
            }
        }
    }

    /// Programs spell out different parts of one projection, so only the parameters that both give can differ.
    pub fn is_same_projection(&self, other: &Self) -> bool {
        let (Self::Projected(own), Self::Projected(theirs)) = (self, other) else { return false };
        let agree = |name: &&str| {
            let (a, b) = (own.numbers(name), theirs.numbers(name));
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= a.abs().max(1.0) * 1e-6)
        };
        let is_number = |set: &Attributes, name| matches!(set.get(name), Some(Attribute::Numbers(..)));
        let shared: Vec<&str> = own.names().filter(|name| is_number(own, name) && is_number(theirs, name)).collect();
        let same_text = |name| own.text(name) == theirs.text(name);
        let is_spelled_alike = ["crs_wkt", "spatial_ref", "proj4", "epsg_code"].into_iter().all(same_text);
        same_text("grid_mapping_name") && shared.iter().all(agree) && (is_spelled_alike || !shared.is_empty())
    }
}
