//! VTK's regular grids: the XML formats (.vti, .vtr and their parallel forms) and the legacy .vtk.

mod binary;
mod blanked;
mod document;
mod legacy;
#[cfg(test)]
mod tests;
mod write;
mod xml;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::array::Layout;
use super::array_source::ArraySource;
use super::bytes::{Bytes, Window};
use super::limits::MOST_COORDINATES;
use super::text::{self, Numbers};
use super::{Endian, Hints, Input, Opened, Part, Reader, Storage, Writer, choose_variable, first_few};
use crate::error::{Error, Result};
use crate::volume::{Axis, Channel, DataType, Geometry, Header, PerAxis, Size, Source, Space, World};

pub(super) const READER: Reader =
    Reader { name: "vtk", recognises: |input| legacy::recognises(input) || document::recognises(input), open };

pub(super) const WRITER: Writer = Writer {
    title: "VTK",
    extensions: &["vti"],
    is_compressed: true,
    storage: Storage::plain_without_f16,
    losses: write::losses,
    keeps: &[Part::Displacements, Part::ChannelNames],
    write: write::write,
};

/// A lattice of points, with arrays on the points or on the cells between them.
struct Grid {
    points: Size,
    /// Where the points lie.
    geometry: Geometry,
    fields: Vec<Field>,
    /// The files of a parallel set.
    companions: Vec<PathBuf>,
}

/// It may add notes.
type OpenValues = Box<dyn FnOnce(Header, &mut Vec<String>) -> Result<Box<dyn Source>>>;

struct Field {
    name: String,
    on_cells: bool,
    channels: usize,
    /// The names of the first few channels.
    components: Vec<Channel>,
    /// The file's name for the type, if it is not one of ours.
    dtype: Result<DataType, String>,
    open: OpenValues,
}

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let Grid { points, geometry, mut fields, companions } =
        if legacy::recognises(input) { legacy::read(input)? } else { xml::read(input)? };
    let is_data = |field: &Field| field.dtype.is_ok() && !field.name.starts_with("vtkGhost");
    let has_data = fields.iter().any(is_data);
    let is_hidden = |field: &mut Field| has_data && !is_data(field) && hints.variable.as_ref() != Some(&field.name);
    let ghosts: Vec<Field> = fields.extract_if(.., is_hidden).collect();
    let variables = unique_names(&fields);
    let chosen = choose_variable(&variables, hints.variable.as_deref())?;
    let is_mask = blanked::rule(&fields[chosen]).is_some();
    let Field { name, on_cells, channels, components, dtype, open } = fields.swap_remove(chosen);
    let dtype = dtype.map_err(|kind| Error::unsupported(format!("an array of type {kind}"), "Save it as numbers"))?;
    let geometry = if on_cells { cell_centres(geometry, points) } else { geometry };
    let size = size_of_array(points, on_cells);
    let mut header = Header { channels, geometry, value_name: Some(name), ..Header::new(size, dtype) };
    header.check_read()?;
    header.metadata.has_vectors = header.could_hold_vectors();
    header.metadata.set_channels(components);
    let variable = Some(variables[chosen].clone());
    let mut notes = Vec::new();
    let mut source = open(header, &mut notes)?;
    // Time steps repeat their arrays' names, and then nothing says whose mask is whose.
    let others: Vec<Field> = ghosts.into_iter().chain(fields).filter(|other| other.on_cells == on_cells).collect();
    let names: Vec<String> = others.iter().map(|other| other.name.clone()).collect();
    for other in others.into_iter().filter(|_| !is_mask) {
        let (Some(hides), Ok(dtype)) = (blanked::rule(&other), other.dtype) else { continue };
        if names.iter().filter(|name| **name == other.name).count() > 1 {
            notes.push(format!("{} is not applied, since there are several", other.name));
            break;
        }
        let mask = (other.open)(Header { value_name: Some(other.name), ..Header::new(size, dtype) }, &mut notes)?;
        source = blanked::apply(source, mask, hides, &mut notes)?;
    }
    Ok(Opened { notes: first_few(notes), variable, variables, companions, ..Opened::boxed(source) })
}

/// Points and cells may each have an array of one name, and time steps repeat theirs.
fn unique_names(fields: &[Field]) -> Vec<String> {
    let (mut taken, mut counts) = (HashSet::new(), HashMap::new());
    let unique = |Field { name, .. }: &Field| loop {
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let numbered = if *count == 1 { name.clone() } else { format!("{name}#{count}") };
        if taken.insert(numbered.clone()) {
            break numbered;
        }
    };
    fields.iter().map(unique).collect()
}

/// A flat grid still has one layer of cells.
fn size_of_array(points: Size, on_cells: bool) -> Size {
    Size::from_fn(|axis| if on_cells && points[axis] > 1 { points[axis] - 1 } else { points[axis] })
}

fn cell_centres(mut geometry: Geometry, points: Size) -> Geometry {
    if geometry.is_known() {
        geometry.origin = Some(geometry.world_at(PerAxis::from_fn(|axis| if points[axis] > 1 { 0.5 } else { 0.0 })));
    }
    for axis in Axis::ALL {
        if let Some(edges) = geometry.axes[axis].coordinates.take_if(|edges| edges.len() > 1) {
            geometry.set_coordinates(axis, edges.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect());
        }
    }
    geometry
}

/// `directions` is a matrix, row by row, whose columns are the axes.
fn even_geometry(origin: [f64; 3], spacing: [f64; 3], directions: [f64; 9]) -> Geometry {
    let step =
        |axis: Axis| World::from_fn(|row| directions[row as usize * 3 + axis as usize] * spacing[axis as usize] + 0.0);
    // ITK and Slicer take an image to be in LPS.
    Geometry {
        presumed_space: Some(Space::Lps),
        ..Geometry::from_steps(Some(origin.into()), PerAxis::from_fn(step), None)
    }
}

const IDENTITY: [f64; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];

/// One array's values, which follow one another.
struct Values {
    bytes: Arc<dyn Bytes>,
    offset: u64,
    endian: Endian,
}

impl Values {
    fn from_text(file: &Arc<dyn Bytes>, range: Range<u64>, dtype: DataType, count: u64) -> Result<Self> {
        let shared = file.clone();
        let bytes =
            text::values(&**file, dtype, count, move || Ok(Numbers::new(Window::over(&shared, range.clone()))))?;
        Ok(Self { bytes, offset: 0, endian: Endian::Little })
    }

    fn into_source(self, header: Header, notes: &mut Vec<String>) -> Result<Box<dyn Source>> {
        notes.extend(self.bytes.review());
        let layout = Layout::interleaved(&header);
        Ok(Box::new(ArraySource::dense(header, layout, self.bytes, self.offset, self.endian)?))
    }

    fn to_numbers(&self, dtype: DataType, count: usize) -> Result<Vec<f64>> {
        let length = count.saturating_mul(dtype.bytes());
        self.bytes.require(self.offset.saturating_add(length as u64))?;
        if count > MOST_COORDINATES {
            return Err(Error::unsupported(format!("a list of {count} coordinates or blocks"), "Save it in pieces"));
        }
        let (mut bytes, mut numbers) = (vec![0; length], vec![0.0; count]);
        self.bytes.read_at(self.offset, &mut bytes)?;
        self.endian.convert(&mut bytes, dtype.bytes());
        dtype.decode(&bytes, &mut numbers);
        Ok(numbers)
    }
}

fn cut_short(place: &str) -> Error {
    Error::incomplete(format!("the file is cut short {place}"), "Copy or download it again")
}

fn not_a_grid(kind: &str) -> Error {
    Error::unsupported(format!("a VTK dataset of type {kind}"), "Use ParaView's Resample To Image, and save a .vti")
}
