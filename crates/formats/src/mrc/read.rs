//! Reads MRC and CCP4.

use std::io::Read;

use glam::DVec3;

use super::{HEADER_BYTES, LINE_BYTES, MODES, STACKS, at, cell};
use crate::array::Layout;
use crate::bytes::Bytes;
use crate::common::data_files::Position;
use crate::common::fields::Fields;
use crate::common::paths;
use crate::error::{Error, Result};
use crate::volume::{Crystal, DataType, Geometry, Header, Map, Metadata, PerAxis, Quantity, Size, World};
use crate::{Endian, Hints, Input, Opened};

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
    if is_image_stack(&fields, input, header.size, &mut notes) {
        header.geometry.axes.z.declared = Some(Quantity::Index);
    }
    header.metadata.kind = Metadata::COMPLEX.filter(|_| header.channels == 2 && header.dtype.is_float());
    read_meaning(&fields, input, &mut header)?;
    let (layout, data) = (Layout::interleaved(&header), Position::of(input, first_value(&fields)?)?.plain()?);
    data.open(header, layout, fields.endian, notes)
}

/// From before the standard of 2014.
fn is_old(fields: &Fields) -> bool {
    !(20140..30000).contains(&fields.get::<i32>(at::VERSION))
}

/// The standard marks a stack by space group 0, but RELION and others give that to volumes, so more must say so.
fn is_image_stack(fields: &Fields, input: &Input, size: Size, notes: &mut Vec<String>) -> bool {
    const TILT_SERIES: i16 = 1;
    if fields.get::<i32>(at::SPACE_GROUP) != 0 || size.z == 1 {
        return false;
    }
    let name = paths::without_gz(&input.path);
    let is_stack = fields.array::<i32, 3>(at::SAMPLING)[2] == 1
        || ["mrcs", "st", "ali", "preali"].iter().any(|end| paths::has_extension(&name, end))
        || matches!(&fields.array::<u8, 4>(at::EXTENSION_TYPE), b"SERI" | b"AGAR" | b"FEI1" | b"FEI2")
        || (fields.get::<i32>(at::IMOD) == IMOD_STAMP && fields.get::<i16>(at::DATA_KIND) == TILT_SERIES);
    if !is_stack && (size.x, size.y) != (size.z, size.z) {
        notes.push("the sections are taken as a volume, though space group 0 may mean a stack of images".into());
    }
    is_stack
}

fn read_meaning(fields: &Fields, input: &Input, header: &mut Header) -> Result<()> {
    /// No space group has more than 192 operators.
    const MOST_SYMMETRY: u64 = 1 << 16;
    let group: i32 = fields.get(at::SPACE_GROUP);
    let space_group = if STACKS.contains(&group) { group - (STACKS.start() - 1) } else { group };
    let mut extension = Vec::new();
    let end = first_value(fields)?;
    input.binary_reader()?.take(end.min(MOST_SYMMETRY)).read_to_end(&mut extension)?;
    let mut symmetry = extension.split_off(HEADER_BYTES.min(extension.len()));
    let is_blank = symmetry.iter().all(|&byte| byte == 0);
    let is_text = symmetry.iter().all(|&byte| byte == 0 || (b' '..=b'~').contains(&byte));
    if is_blank || !(is_text && space_group > 0 && end <= MOST_SYMMETRY && symmetry.len().is_multiple_of(LINE_BYTES)) {
        header.metadata.dropped.extend((!is_blank).then(|| "extended header".to_owned()));
        symmetry.clear();
    }
    if fields.get::<i32>(at::SKEW_FLAG) == 1 {
        header.metadata.dropped.push("skew transformation".into());
    }

    let (sampling, edges) = (fields.array::<i32, 3>(at::SAMPLING), edges(fields).unwrap_or([0, 1, 2]));
    let is_box = sampling.map(|steps| steps as usize) == cell::by_edge(edges, header.size.to_array());
    if header.geometry.spacing().is_some() && (space_group > 1 || (space_group == 1 && !is_box)) {
        let [lengths, angles] = [at::CELL_LENGTHS, at::CELL_ANGLES].map(|at| fields.array::<f32, 3>(at).map(f64::from));
        let angles = if cell::edge_directions(angles).is_some() { angles } else { [90.0; 3] };
        header.metadata.crystal = Some(Crystal { lengths, angles, space_group });
    }
    let labels = fields.bytes[at::LABELS..].chunks(LINE_BYTES).take(fields.get::<u32>(at::LABEL_COUNT) as usize);
    let labels = labels.filter(|label| label.iter().any(u8::is_ascii_graphic)).flatten().copied().collect();
    let (start, origin) = (fields.array(at::START), origin(fields).unwrap_or_default());
    header.metadata.map = Some(Map { lacks_group: group == 0, symmetry, labels, sampling, edges, start, origin });
    Ok(())
}

/// The place of the first texel, if the origin's field gives one.
fn origin(fields: &Fields) -> Option<DVec3> {
    const STANDARD_ORIGIN: i32 = 4;
    let [stamp, flags] = fields.array::<i32, 2>(at::IMOD);
    // IMOD used to store the place of zero, as seen from the first texel.
    let sign = if stamp == IMOD_STAMP && flags & STANDARD_ORIGIN == 0 && is_old(fields) { -1.0 } else { 1.0 };
    let origin = DVec3::from(fields.array::<f32, 3>(at::ORIGIN).map(f64::from)) * sign;
    // Without the signature, the origin's place held other fields.
    let is_signed = fields.bytes[at::SIGNATURE..].starts_with(b"MAP");
    Some(origin).filter(|at| is_signed && at.is_finite() && *at != DVec3::ZERO)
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
    let is_unsigned = if stamp == IMOD_STAMP {
        flags & 1 == 0
    } else {
        is_old(fields) && min >= 0.0 && (128.0..=255.0).contains(&max)
    };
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
    header.check_read()?;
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
    let origin = origin(fields);
    // Start indices are whole, so the nearest ones agree.
    let reach = steps.iter().map(|step| step.abs()).sum::<DVec3>() * 0.501 + 1e-3;
    if origin.is_some_and(|origin| start != DVec3::ZERO && (origin - start).abs().cmpgt(reach).any()) {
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
