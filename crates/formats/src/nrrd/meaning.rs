//! What a NRRD says about its values: the kinds of its axes, its measurement frame and its key-value pairs.

use glam::DMat3;

use super::axes::parse_vector;
use super::fields::Fields;
use crate::array::{Layout, Role};
use crate::common::keys;
use crate::volume::{Axis, Header, MeasurementFrame, Quantity};

/// Each kind of channels but "vector", with their number if it is fixed, and whether they point.
const KINDS: [(&str, usize, bool); 25] = [
    ("list", 0, false),
    ("point", 0, true),
    ("covariant-vector", 0, true),
    ("normal", 0, true),
    ("complex", 2, false),
    ("2-vector", 2, true),
    ("3-color", 3, false),
    ("RGB-color", 3, false),
    ("HSV-color", 3, false),
    ("XYZ-color", 3, false),
    ("4-color", 4, false),
    ("RGBA-color", 4, false),
    ("3-vector", 3, true),
    ("3-gradient", 3, true),
    ("3-normal", 3, true),
    ("4-vector", 4, true),
    ("quaternion", 4, true),
    ("2D-symmetric-matrix", 3, true),
    ("2D-masked-symmetric-matrix", 4, true),
    ("2D-matrix", 4, true),
    ("2D-masked-matrix", 5, true),
    ("3D-symmetric-matrix", 6, true),
    ("3D-masked-symmetric-matrix", 7, true),
    ("3D-matrix", 9, true),
    ("3D-masked-matrix", 10, true),
];

pub(super) fn read(fields: &Fields, layout: &Layout, header: &mut Header, notes: &mut Vec<String>) {
    keys::read(fields.pairs.clone(), header);
    for (kind, &(role, _)) in fields.items("kinds").iter().zip(layout.0.iter().rev()) {
        let kind = kind.to_lowercase();
        let series = match &*kind {
            "time" => Some(Quantity::Time),
            "list" => Some(Quantity::Index),
            _ => None,
        };
        match role {
            Role::X => header.geometry.axes[Axis::X].declared = series,
            Role::Y => header.geometry.axes[Axis::Y].declared = series,
            Role::Z => header.geometry.axes[Axis::Z].declared = series,
            Role::Channel => {
                let known = KINDS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(&kind));
                header.metadata.kind = known.map(|&(name, count, _)| (name, count));
                header.metadata.has_vectors = known.map_or(header.could_hold_vectors(), |&(.., points)| points);
            }
            Role::Frame | Role::Unused => {}
        }
    }
    let stated = fields.get("measurement frame").and_then(|_| {
        let axes = measurement_frame(fields);
        notes.extend(axes.is_none().then(|| "the measurement frame is not three vectors, and is passed over".into()));
        axes
    });
    // Gradients without a frame are in the file's space, which the output need not share.
    let axes = stated.or(header.metadata.keys.has_gradients().then_some(DMat3::IDENTITY));
    header.metadata.measurement_frame = axes.map(|axes| MeasurementFrame { axes, space: header.geometry.space });
}

/// One of two dimensions gains a third, and one of four loses time.
fn measurement_frame(fields: &Fields) -> Option<DMat3> {
    let columns: Vec<Vec<f64>> =
        fields.items("measurement frame").iter().map(|item| parse_vector(item)).collect::<Option<_>>()?;
    let mut axes = DMat3::IDENTITY.to_cols_array_2d();
    for (axis, column) in axes.iter_mut().zip(&columns) {
        axis.iter_mut().zip(column).for_each(|(part, value)| *part = *value);
    }
    let is_square = columns.iter().all(|column| column.len() == columns.len());
    Some(DMat3::from_cols_array_2d(&axes)).filter(|axes| is_square && axes.is_finite())
}
