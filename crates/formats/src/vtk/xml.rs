//! ImageData and RectilinearGrid in XML. A grid may come in pieces, in one file or in one file each.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::binary::Encoding;
use super::document::{self, Element, Text};
use super::{Field, Grid, IDENTITY, Values, cut_short, even_geometry, not_a_grid, size_of_array};
use crate::Input;
use crate::bytes::Bytes;
use crate::error::{Error, Result};
use crate::number::parse_integer;
use crate::volume::{Axis, Buffer, Channel, DataType, Geometry, Header, PerAxis, Size, Source, TexelIndex, slabs};

pub(super) const TYPES: [(&str, DataType); 10] = [
    ("UInt8", DataType::U8),
    ("Int8", DataType::I8),
    ("UInt16", DataType::U16),
    ("Int16", DataType::I16),
    ("UInt32", DataType::U32),
    ("Int32", DataType::I32),
    ("UInt64", DataType::U64),
    ("Int64", DataType::I64),
    ("Float32", DataType::F32),
    ("Float64", DataType::F64),
];

/// Our own attribute of `ImageData`, which keeps a medical image from being mirrored on its way back.
pub(super) const SPACE: &str = "AnatomicalSpace";

fn data_type(array: &Element) -> Result<DataType, String> {
    let name = array.get("type").unwrap_or("none");
    TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, dtype)| dtype).ok_or(name.to_owned())
}

fn channels(array: &Element) -> Result<usize> {
    let count = array.get("NumberOfComponents").unwrap_or("1");
    parse_integer(count).ok_or_else(|| Error::damaged(format!("NumberOfComponents is {count:?}")))
}

fn components(array: &Element, channels: usize) -> Vec<Channel> {
    // The count has not yet been checked against the file's length.
    const MOST_NAMED: usize = 1024;
    let name = |index| array.get(&format!("ComponentName{index}")).filter(|name| !name.is_empty()).map(str::to_owned);
    (0..channels.min(MOST_NAMED)).map(|index| Channel { name: name(index), ..Channel::default() }).collect()
}

struct Document {
    file: Arc<dyn Bytes>,
    root: Element,
}

impl Document {
    fn open(input: &Input) -> Result<Rc<Self>> {
        let file = input.bytes()?;
        Ok(Rc::new(Self { root: document::parse(&file)?, file }))
    }

    fn dataset(&self) -> Result<&Element> {
        let mut kinds = ["ImageData", "RectilinearGrid", "PImageData", "PRectilinearGrid"].into_iter();
        kinds
            .find_map(|kind| self.root.all(kind).next())
            .ok_or_else(|| not_a_grid(self.root.get("type").unwrap_or("none")))
    }

    fn values(&self, array: &Element, dtype: DataType, count: usize) -> Result<Values> {
        let needed = count.saturating_mul(dtype.bytes()) as u64;
        let inline = || array.text.as_ref().ok_or_else(|| Error::damaged("a DataArray has no values"));
        match &*array.get("format").unwrap_or("ascii").to_lowercase() {
            "ascii" => Values::from_text(&self.file, inline()?.range.clone(), dtype, count as u64),
            "binary" => Encoding::of(&self.root)?.open(&self.file, inline()?, true, needed),
            "appended" => {
                let appended = self.root.all("AppendedData").find_map(|all| Some((all, all.text.as_ref()?)));
                let (appended, all) = appended.ok_or_else(|| cut_short("before its appended data"))?;
                let offset = array.get("offset").and_then(parse_integer::<u64>);
                let offset = offset.ok_or_else(|| Error::damaged("an appended DataArray has no offset"))?;
                let place = Text { range: all.range.start.saturating_add(offset)..all.range.end, has_gaps: false };
                let is_raw = appended.get("encoding").is_some_and(|encoding| encoding.eq_ignore_ascii_case("raw"));
                Encoding::of(&self.root)?.open(&self.file, &place, !is_raw, needed)
            }
            other => Err(Error::damaged(format!("a DataArray has the format {other:?}"))),
        }
    }
}

struct Piece {
    document: Rc<Document>,
    element: Element,
    /// The numbers of its points, which may be negative.
    extent: PerAxis<Range<i64>>,
}

impl Piece {
    fn points(&self) -> Size {
        Size::from_fn(|axis| (self.extent[axis].end - self.extent[axis].start) as usize)
    }

    fn arrays(&self, on_cells: bool) -> impl Iterator<Item = &Element> {
        self.element.all(if on_cells { "CellData" } else { "PointData" }).flat_map(|section| &section.children)
    }
}

/// The pieces that are not empty. Those in other files are followed only if `folder` says where they are.
fn pieces(document: &Rc<Document>, folder: Option<&Path>) -> Result<Vec<Piece>> {
    let (dataset, mut all) = (document.dataset()?, Vec::new());
    for element in dataset.all("Piece") {
        if let (Some(source), Some(folder)) = (element.get("Source"), folder) {
            let path = folder.join(source);
            let found = Input::open(&path).and_then(|input| pieces(&Document::open(&input)?, None));
            all.extend(found.map_err(|error| error.in_file(&path))?);
            continue;
        }
        let ends = element.numbers::<6>("Extent")?.or(dataset.numbers("WholeExtent")?);
        let ends = ends.filter(|ends| ends.iter().all(|&end| f64::from(end as i32) == end));
        let ends = ends.ok_or_else(|| Error::damaged("a Piece has no Extent of whole numbers"))?;
        let extent = PerAxis::from_fn(|axis| ends[axis as usize * 2] as i64..ends[axis as usize * 2 + 1] as i64 + 1);
        if Axis::ALL.iter().all(|&axis| !extent[axis].is_empty()) {
            all.push(Piece { document: document.clone(), element: element.clone(), extent });
        }
    }
    Ok(all)
}

/// The grid is the box around the pieces. That is less than `WholeExtent` in one file of a parallel set.
pub(super) fn read(input: &Input) -> Result<Grid> {
    let document = Document::open(input)?;
    let pieces: Rc<[Piece]> = pieces(&document, input.path.parent())?.into();
    let first =
        pieces.first().ok_or_else(|| Error::no_volume("its grid is empty", "Open a file that holds a volume"))?;
    let low = PerAxis::from_fn(|axis| pieces.iter().fold(i64::MAX, |low, piece| low.min(piece.extent[axis].start)));
    let high = PerAxis::from_fn(|axis| pieces.iter().fold(i64::MIN, |high, piece| high.max(piece.extent[axis].end)));
    let points = Size::from_fn(|axis| (high[axis] - low[axis]) as usize);
    let mut fields = Vec::new();
    for on_cells in [false, true] {
        for (number, array) in first.arrays(on_cells).enumerate() {
            let (name, pieces) = (array.get("Name").unwrap_or("unnamed").to_owned(), pieces.clone());
            let open = Box::new(move |header, notes: &mut Vec<String>| {
                assemble(header, &pieces, low, on_cells, number, notes)
            });
            let channels = channels(array)?;
            fields.push(Field {
                name,
                on_cells,
                channels,
                components: components(array, channels),
                dtype: data_type(array),
                open,
            });
        }
    }
    let dataset = document.dataset()?;
    let geometry = if first.element.all("Coordinates").next().is_some() {
        listed_geometry(&pieces)?
    } else {
        let (origin, spacing) = (dataset.numbers("Origin")?, dataset.numbers("Spacing")?);
        let directions = dataset.numbers("Direction")?.unwrap_or(IDENTITY);
        let even = even_geometry(origin.unwrap_or_default(), spacing.unwrap_or([1.0; 3]), directions);
        let space = dataset.get(SPACE).and_then(|space| space.parse().ok());
        Geometry { origin: Some(even.world_at(PerAxis::from_fn(|axis| low[axis] as f64))), space, ..even }
    };
    let sources = dataset.all("Piece").filter_map(|piece| Some(input.path.parent()?.join(piece.get("Source")?)));
    Ok(Grid { points, geometry, fields, companions: sources.collect() })
}

fn listed_geometry(pieces: &[Piece]) -> Result<Geometry> {
    let mut geometry = Geometry::default();
    for axis in Axis::ALL {
        let mut by_point = std::collections::BTreeMap::new();
        for piece in pieces {
            let array = piece.element.all("Coordinates").find_map(|lists| lists.children.get(axis as usize));
            let array = array.and_then(|array| Some((array, data_type(array).ok()?)));
            let (array, dtype) = array.ok_or_else(|| Error::damaged(format!("a Piece has no {axis} coordinates")))?;
            let count = piece.points()[axis];
            let values = piece.document.values(array, dtype, count)?.to_numbers(dtype, count)?;
            by_point.extend(piece.extent[axis].clone().zip(values));
        }
        geometry.set_coordinates(axis, by_point.into_values().collect());
    }
    Ok(geometry)
}

/// The array with this number in every piece, as one volume whose first point is `low`.
fn assemble(
    header: Header,
    pieces: &[Piece],
    low: PerAxis<i64>,
    on_cells: bool,
    number: usize,
    notes: &mut Vec<String>,
) -> Result<Box<dyn Source>> {
    let mut parts = Vec::new();
    for piece in pieces {
        let is_alike = |array: &&Element| {
            array.get("Name").is_none_or(|name| Some(name) == header.value_name.as_deref())
                && (data_type(array).ok(), channels(array).ok()) == (Some(header.dtype), Some(header.channels))
        };
        let array =
            piece.arrays(on_cells).nth(number).filter(is_alike).or_else(|| piece.arrays(on_cells).find(is_alike));
        let array = array.ok_or_else(|| Error::damaged("its pieces do not all have the same arrays"))?;
        let own = Header { size: size_of_array(piece.points(), on_cells), ..header.clone() };
        let corner = TexelIndex::from_fn(|axis| (piece.extent[axis].start - low[axis]) as usize);
        // A flat piece on the far face of a solid grid has no cells of its own.
        if Axis::ALL.iter().all(|&axis| corner[axis] + own.size[axis] <= header.size[axis]) {
            let values = piece.document.values(array, own.dtype, own.size.count().saturating_mul(own.channels))?;
            parts.push(Part { corner, source: values.into_source(own, notes)? });
        }
    }
    if !covers(&parts, header.size) {
        return Err(Error::damaged("its pieces leave a hole in the grid"));
    }
    Ok(if parts.len() == 1 { parts.remove(0).source } else { Box::new(Assembled { header, parts }) })
}

struct Part {
    corner: TexelIndex,
    source: Box<dyn Source>,
}

impl Part {
    fn range(&self, axis: Axis) -> Range<usize> {
        self.corner[axis]..self.corner[axis] + self.source.header().size[axis]
    }
}

/// A hole would begin, along each axis, at 0 or where some part ends. So only those places need a look.
fn covers(parts: &[Part], size: Size) -> bool {
    fn from_axis(parts: &[&Part], size: Size, axes: &[Axis]) -> bool {
        let Some((&axis, rest)) = axes.split_first() else { return !parts.is_empty() };
        let ends = parts.iter().map(|part| part.range(axis).end).filter(|&end| end < size[axis]);
        let places: std::collections::BTreeSet<usize> = ends.chain([0]).collect();
        places.iter().all(|place| {
            let here: Vec<&Part> = parts.iter().copied().filter(|part| part.range(axis).contains(place)).collect();
            from_axis(&here, size, rest)
        })
    }
    from_axis(&parts.iter().collect::<Vec<_>>(), size, &Axis::ALL)
}

struct Assembled {
    header: Header,
    parts: Vec<Part>,
}

impl Source for Assembled {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, _frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let whole = &self.header;
        for part @ Part { corner, source } in &self.parts {
            let own = source.header();
            let shared = slices.start.max(corner.z)..slices.end.min(part.range(Axis::Z).end);
            for slab in slabs(shared, own.slice_bytes()) {
                let mut values = Buffer::zeroed(slab.len() * own.slice_bytes())?;
                source.read_slices(0, slab.start - corner.z..slab.end - corner.z, &mut values)?;
                for (number, row) in values.chunks(own.row_bytes()).enumerate() {
                    let (z, y) = (slab.start - slices.start + number / own.size.y, corner.y + number % own.size.y);
                    let start = ((z * whole.size.y + y) * whole.size.x + corner.x) * whole.texel_bytes();
                    out[start..][..row.len()].copy_from_slice(row);
                }
            }
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.parts.iter().try_for_each(|part| part.source.finish())
    }
}
