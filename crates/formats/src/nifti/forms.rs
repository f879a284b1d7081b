//! The qform and the sform, which each place the texels in a world of their own.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

use super::header::*;
use crate::common::losses;
use crate::setting::STRAIGHTEN;
use crate::volume::{Axis, Geometry, Header, PerAxis, Size, Space, World, Worlds, millimetres_per};

/// Takes the sform if there is one, else the qform, else only the spacing.
pub(super) fn read(record: &Record, unit: Option<&str>, header: &mut Header, notes: &mut Vec<String>) {
    let codes = if record.version == Version::Analyze { [0.0; 2] } else { record.get(FORM_CODES) };
    let [qform_code, sform_code] = codes.map(|code| code.clamp(0.0, i16::MAX.into()) as i32);
    let (qform, sform) = (qform(record, qform_code > 0), sform(record).filter(|_| sform_code > 0));
    if sform_code > 0 && sform.is_none() {
        notes.push("the sform is passed over, because it is blank or not finite".into());
    }
    let mut worlds = Worlds {
        qform_code: if qform.space.is_some() { qform_code } else { 0 },
        sform_code: if sform.is_some() { sform_code } else { 0 },
        to_qform: None,
    };
    match &sform {
        None if worlds.qform_code == 0 => {
            notes.push("the file has no qform or sform, so its position and its left and right are unknown".into());
        }
        Some(sform) if worlds.qform_code > 0 && !agree(&qform, sform) => {
            let between = qform.index_to_world() * sform.index_to_world().inverse();
            let translation = between.translation * unit.and_then(millimetres_per).unwrap_or(1.0);
            if qform_code != sform_code {
                worlds.to_qform = Some(DAffine3 { translation, ..between }).filter(DAffine3::is_finite);
            } else if !losses::is_sheared(sform, header.size) {
                header.metadata.dropped.push("qform, which contradicts its sform".into());
            }
        }
        _ => {}
    }
    (header.geometry, header.metadata.worlds) = (sform.unwrap_or(qform), Some(worlds));
    if let Some(unit) = unit {
        header.geometry.set_unit(unit);
    }
}

/// A quaternion in f32 is good only to about a thousandth near a half turn.
fn agree(qform: &Geometry, sform: &Geometry) -> bool {
    let (one, other) = (qform.index_to_world(), sform.index_to_world());
    let is_near = |axis: usize| {
        (one.matrix3.col(axis) - other.matrix3.col(axis)).length() < 2e-3 * other.matrix3.col(axis).length()
    };
    (0..3).all(is_near) && one.translation.distance(other.translation) < 0.01 * least_step(other)
}

fn least_step(affine: DAffine3) -> f64 {
    (0..3).map(|axis| affine.matrix3.col(axis).length()).fold(f64::MAX, f64::min)
}

fn sform(record: &Record) -> Option<Geometry> {
    let rows = record.get::<12>(SROW);
    let column = |i: usize| World::new(rows[i], rows[4 + i], rows[8 + i]);
    let steps = PerAxis::from_fn(|axis| column(axis as usize));
    let is_sound = rows.iter().all(|value| value.is_finite()) && steps != PerAxis::default();
    is_sound.then(|| Geometry::from_steps(Some(column(3)), steps, Some(Space::Ras)))
}

/// Only the spacing, unless it `is_used`.
fn qform(record: &Record, is_used: bool) -> Geometry {
    let [handedness, spacing @ ..] = record.get::<4>(PIXDIM);
    let mut geometry = Geometry::default();
    let quaternion @ [b, c, d, origin @ ..] = record.get::<6>(QUATERN);
    if is_used && quaternion.iter().all(|value| value.is_finite()) {
        // Near a half turn, rounding in b, c and d would otherwise show as a tilt.
        let rest = 1.0 - DVec3::new(b, c, d).length_squared();
        let noise = if record.version == Version::Two { 1e-15 } else { 1e-7 };
        let rotation = DQuat::from_xyzw(b, c, d, if rest < noise { 0.0 } else { rest.sqrt() }).normalize();
        let sign = |axis| if axis == Axis::Z && handedness < 0.0 { -1.0 } else { 1.0 };
        let direction = |axis| World::from_vector(rotation * DVec3::AXES[axis as usize] * sign(axis) + 0.0);
        geometry.directions = Some(PerAxis::from_fn(direction));
        (geometry.origin, geometry.space) = (Some(origin.into()), Some(Space::Ras));
    }
    for (axis, step) in Axis::ALL.into_iter().zip(spacing) {
        geometry.axes[axis].spacing = Some(step.abs()).filter(|step| step.is_normal());
    }
    geometry
}

/// A rotation, a spacing and an origin, which is all that a qform can be.
struct Qform {
    rotation: DQuat,
    /// The sign of the third axis.
    handedness: f64,
    spacing: DVec3,
    origin: DVec3,
    /// The farthest that it puts a texel from its place.
    error: f64,
    /// Whether that is no more than the rounding in a scanner's numbers explains.
    is_true: bool,
}

impl Qform {
    fn nearest(affine: DAffine3, size: Size) -> Self {
        let steps = PerAxis::from_fn(|axis| World::from_vector(affine.matrix3.col(axis as usize)));
        let geometry = Geometry::from_steps(None, steps, None);
        let spacing = DVec3::from(Axis::ALL.map(|axis| geometry.axes[axis].mean_spacing()));
        let (rotation, handedness) = rotation(&geometry);
        let held = DMat3::from_quat(rotation) * DMat3::from_diagonal(spacing * DVec3::new(1.0, 1.0, handedness));
        let reach = |axis: Axis| (held - affine.matrix3).col(axis as usize) * (size[axis] - 1) as f64;
        let [x, y, z] = Axis::ALL.map(reach);
        let error = [x, y, z, x + y, x + z, y + z, x + y + z].map(DVec3::length).into_iter().fold(0.0, f64::max);
        let is_true = error <= 0.1 * spacing.min_element() && !losses::is_sheared(&geometry, size);
        Self { rotation, handedness, spacing, origin: affine.translation, error, is_true }
    }
}

/// The nearest rotation, and the sign of the third axis.
fn rotation(geometry: &Geometry) -> (DQuat, f64) {
    let [x, y, z] = Axis::ALL.map(|axis| geometry.direction(axis).to_vector());
    let determinant = DMat3::from_cols(x, y, z).determinant();
    if !determinant.is_finite() || determinant.abs() < 1e-9 {
        return (DQuat::IDENTITY, 1.0);
    }
    let mut matrix = DMat3::from_cols(x, y, z * determinant.signum());
    // Averaging with the inverse transpose converges on the orthogonal factor.
    for _ in 0..50 {
        matrix = (matrix + matrix.inverse().transpose()) * 0.5;
    }
    let rotation = DQuat::from_mat3(&matrix);
    (if rotation.w < 0.0 { -rotation } else { rotation }, determinant.signum())
}

/// The geometry in RAS and in the nearest of NIfTI's units, with that unit.
fn converted(geometry: &Geometry) -> (Geometry, Option<(u8, &'static str)>) {
    let geometry = geometry.in_space(Space::Ras);
    let length = Axis::ALL.iter().find_map(|&axis| millimetres_per(geometry.axes[axis].unit.as_deref()?));
    let [metre, millimetre, micrometre] = SPACE_UNITS;
    let unit = match length {
        Some(1e3..) => metre,
        Some(..1.0) => micrometre,
        _ => millimetre,
    };
    losses::in_length_unit(&geometry, unit.1).map_or((geometry, None), |scaled| (scaled, Some(unit)))
}

/// Both forms as they will be written.
pub(super) struct Forms {
    sform: DAffine3,
    qform: Qform,
    /// That of the qform, then that of the sform.
    codes: [i32; 2],
    pub unit_code: u8,
    /// Whether only NIfTI-2 has the digits for the origin.
    pub needs_f64: bool,
    pub losses: Vec<String>,
}

impl Forms {
    pub fn of(header: &Header) -> Self {
        const SCANNER: Worlds = Worlds { qform_code: 1, sform_code: 1, to_qform: None };
        let (geometry, unit) = converted(&header.geometry);
        let (unit_code, unit) = unit.unzip();
        let sform = geometry.index_to_world();
        // A file that had no position gains one only if there is something to record.
        let is_placed = geometry.origin.is_some() || geometry.directions.is_some();
        let worlds = header.metadata.worlds.filter(|own| own.qform_code + own.sform_code > 0 || !is_placed);
        let Worlds { mut qform_code, mut sform_code, to_qform } = worlds.unwrap_or(SCANNER);
        let mut losses = Vec::new();

        let second = to_qform.map(|between| {
            let translation = between.translation / unit.and_then(millimetres_per).unwrap_or(1.0);
            Qform::nearest(DAffine3 { translation, ..between } * sform, header.size)
        });
        if second.as_ref().is_some_and(|qform| !qform.is_true) {
            losses.push("the source's qform, in whose world this grid is sheared".into());
            qform_code = sform_code;
        }
        let qform = second.filter(|qform| qform.is_true).unwrap_or_else(|| Qform::nearest(sform, header.size));
        let step = least_step(sform);
        if !qform.is_true {
            (qform_code, sform_code) = (0, if sform_code > 0 { sform_code } else { qform_code });
            let loss = format!(
                "sheared axes in a qform, so only the sform is written, which ITK refuses; \
                        {STRAIGHTEN} removes the shear"
            );
            losses.push(loss);
        } else if qform_code > 0 && qform.error > 0.01 * step {
            let error = losses::amount(qform.error, unit);
            losses.push(format!("the slight shear of the axes in its qform, which is off by up to {error}"));
        }

        // ITK 5 opens no NIfTI-2, so that is kept for an error that would show.
        let rounding = sform.translation.distance(sform.translation.as_vec3().as_dvec3());
        let needs_f64 = rounding > 0.05 * step;
        if needs_f64 {
            losses.push("this origin in version 1, so NIfTI-2 is written, which ITK 5 does not open".into());
        } else if rounding > 0.001 * step && !outgrows_version_one(header) {
            losses.push(format!("every digit of the origin, which moves by {}", losses::amount(rounding, unit)));
        }
        Self { sform, qform, codes: [qform_code, sform_code], unit_code: unit_code.unwrap_or(0), needs_f64, losses }
    }

    pub fn put(&self, record: &mut Record, time_step: f64) {
        let Qform { rotation, handedness, spacing, origin, .. } = self.qform;
        record.put(PIXDIM, &[handedness, spacing.x, spacing.y, spacing.z, time_step, 1.0, 1.0, 1.0]);
        record.put(FORM_CODES, &self.codes.map(f64::from));
        record.put(QUATERN, &[rotation.x, rotation.y, rotation.z, origin.x, origin.y, origin.z]);
        record.put(SROW, &DMat4::from(self.sform).transpose().to_cols_array()[..12]);
    }
}

pub(super) fn outgrows_version_one(header: &Header) -> bool {
    let mut lengths = header.size.to_array().into_iter().chain([header.frames, header.channels]);
    let code = header.metadata.intent.as_ref().map_or(0, |intent| intent.code);
    lengths.any(|length| i16::try_from(length).is_err()) || i16::try_from(code).is_err()
}
