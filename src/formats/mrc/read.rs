//! Reads MRC and CCP4.

use glam::DVec3;

use super::{HEADER_BYTES, MODES, STACKS, at, cell};
use crate::formats::array::Layout;
use crate::formats::bytes::Bytes;
use crate::formats::common::data_files::Place;
use crate::formats::common::fields::Fields;
use crate::formats::{Endian, Hints, Input, Opened};
use crate::volume::{DataType, Geometry, Header, PerAxis, Size, World};
use crate::{Error, Result};

const IMOD_STAMP: i32 = 1_146_047_817;

pub(super) fn recognises(input: &Input) -> bool {
    let is_signed = matches!(input.head.get(at::SIGNATURE..at::MACHINE), Some(b"MAP " | b"MAP\0"));
    // Text may have that word there by chance, but has no zeros in place of the sizes.
    is_signed && input.head[..at::START].contains(&0) || is_unsigned_map(input).unwrap_or(false)
}

/// Files from before the year 2000, and from some microscopes, have no signature, so all else must make sense.
fn is_unsigned_map(input: &Input) -> Option<bool> {
    let fields = fields(&input.head)?;
    let (header, offset) = (shape(&fields, &mut Vec::new()).ok()?, first_value(&fields).ok()?);
    let fits = !input.is_gzip && input.file().ok()?.length().ok()? == offset + header.total_bytes();
    let is_ordinary = fields.array::<f32, 3>(at::CELL_ANGLES) == [90.0; 3];
    Some(if edges(&fields).is_some() {
        fits || is_ordinary
    } else {
        fits && fields.array::<i32, 3>(at::EDGES) == [0; 3]
    })
}

/// Many writers set the machine stamp wrongly, so it only settles a tie.
fn fields(head: &[u8]) -> Option<Fields> {
    let all = Endian::ALL.iter().filter_map(|&endian| Fields::of(head, HEADER_BYTES, endian));
    all.max_by_key(|fields| {
        let has_mode = fields.get::<u32>(at::MODE) < 256;
        let has_size = fields.array::<u32, 3>(at::SIZE).iter().all(|&length| length < 1 << 16);
        let is_stamped = (fields.bytes[at::MACHINE] == 0x11) == (fields.endian == Endian::Big);
        (has_mode, edges(fields).is_some(), has_size, is_stamped)
    })
}

fn edges(fields: &Fields) -> Option<[usize; 3]> {
    let edges = fields.array::<i32, 3>(at::EDGES);
    (1..=3).all(|edge| edges.contains(&edge)).then(|| edges.map(|edge| edge as usize - 1))
}

fn first_value(fields: &Fields) -> Result<u64> {
    let length: i32 = fields.get(at::EXTENSION_BYTES);
    let length =
        u64::try_from(length).map_err(|_| Error::damaged(format!("the extended header has {length} bytes")))?;
    Ok(HEADER_BYTES as u64 + length)
}

pub(super) fn open(input: &Input, _: &Hints) -> Result<Opened> {
    let cut = Error::Truncated { needed: HEADER_BYTES as u64, found: input.head.len() as u64 };
    let (fields, mut notes) = (fields(&input.head).ok_or(cut)?, Vec::new());
    let mut header = shape(&fields, &mut notes)?;
    header.geometry = geometry(&fields, &mut notes);
    let (layout, data) = (Layout::interleaved(&header), Place::of(input, first_value(&fields)?)?.plain()?);
    data.open(header, layout, fields.endian, notes)
}

fn shape(fields: &Fields, notes: &mut Vec<String>) -> Result<Header> {
    let mode: i32 = fields.get(at::MODE);
    let &(_, mut dtype, channels) = MODES.iter().find(|(known, ..)| *known == mode).ok_or_else(|| {
        let name = if mode == 101 { " (4-bit values)" } else { "" };
        Error::unsupported(format!("MRC mode {mode}{name}"), "Save it in mode 0, 1, 2, 6 or 12")
    })?;
    let [stamp, flags] = fields.array::<i32, 2>(at::IMOD);
    let [min, max] = fields.array::<f32, 2>(at::MIN_MAX_MEAN);
    // Bytes were often unsigned before the standard of 2014. IMOD says which; otherwise the stated range may show it.
    let is_old = !(20140..30000).contains(&fields.get::<i32>(at::VERSION));
    let is_unsigned =
        if stamp == IMOD_STAMP { flags & 1 == 0 } else { is_old && min >= 0.0 && (128.0..=255.0).contains(&max) };
    if dtype == DataType::I8 && is_unsigned {
        dtype = DataType::U8;
        notes.push("the bytes are taken as unsigned, as the header's IMOD flags or range of values say".into());
    }
    if channels == 2 {
        notes.push("the real and imaginary parts are taken as two channels".into());
    }
    let lengths = fields.array::<i32, 3>(at::SIZE);
    if lengths.iter().any(|&length| length < 1) {
        return Err(Error::damaged(format!("the header gives a size of {lengths:?}")));
    }
    let mut header = Header { channels, ..Header::new(Size::from(lengths.map(|length| length as usize)), dtype) };
    if STACKS.contains(&fields.get(at::SPACE_GROUP)) {
        let [_, _, depth] = fields.array::<u32, 3>(at::SAMPLING).map(|steps| steps as usize);
        if !header.size.z.is_multiple_of(depth) {
            return Err(Error::damaged(format!("{} sections are not a stack of volumes of {depth}", header.size.z)));
        }
        (header.frames, header.size.z) = (header.size.z / depth, depth);
    }
    header.check()?;
    Ok(header)
}

fn geometry(fields: &Fields, notes: &mut Vec<String>) -> Geometry {
    let floats = |offset| fields.array::<f32, 3>(offset).map(f64::from);
    let integers = |offset| fields.array::<i32, 3>(offset).map(f64::from);
    let spacing = DVec3::from(floats(at::CELL_LENGTHS)) / DVec3::from(integers(at::SAMPLING));
    let spacing = spacing.map(|step| if step.is_normal() && step > 0.0 { step } else { 0.0 });
    if spacing == DVec3::ZERO {
        return Geometry::default();
    }
    let edges = edges(fields).unwrap_or_else(|| {
        notes.push("the header gives no order of axes, so columns, rows and sections are taken as x, y and z".into());
        [0, 1, 2]
    });
    // Programs for microscopy may leave the angles blank.
    let directions = cell::edge_directions(floats(at::CELL_ANGLES)).unwrap_or(DVec3::AXES);
    let steps = edges.map(|edge| directions[edge] * spacing[edge]);
    let start: DVec3 = steps.iter().zip(integers(at::START)).map(|(step, count)| *step * count).sum();
    // Without the signature, the origin's place held other fields.
    let is_signed = fields.bytes[at::SIGNATURE..].starts_with(b"MAP");
    let origin = Some(DVec3::from(floats(at::ORIGIN))).filter(|at| is_signed && at.is_finite() && *at != DVec3::ZERO);
    if origin.is_some_and(|origin| start != DVec3::ZERO && !origin.abs_diff_eq(start, 1e-3)) {
        notes.push("the header has both an origin and start indices, which disagree; the origin is used".into());
    }
    if fields.get::<i32>(at::SKEW_FLAG) == 1 {
        notes.push("the map's skew transformation is not applied to its geometry".into());
    }
    let origin = World::from_vector(origin.unwrap_or(start) + 0.0);
    let mut geometry = Geometry::from_steps(Some(origin), PerAxis::from(steps.map(World::from_vector)), None);
    geometry.directions = Some(edges.map(|edge| World::from_vector(directions[edge])).into());
    geometry.set_unit("angstrom");
    geometry
}
