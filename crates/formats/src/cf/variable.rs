//! One array of a container, before any meaning is given to it.

use std::ops::Range;
use std::sync::Arc;

use super::dimensions::Meaning;
use crate::array::{Array, Layout, Role};
use crate::array_source::ArraySource;
use crate::error::{Error, Result};
use crate::limits::MOST_COORDINATES;
use crate::volume::{Attributes, DataType, Header, Metadata, Source};

#[derive(Clone, Default)]
pub struct Dimension {
    pub length: usize,
    pub name: Option<String>,
    /// The variable that would hold its coordinates. It need not exist.
    pub coordinates: Option<String>,
    /// What it is, if the format says so outright.
    pub meaning: Option<Meaning>,
    pub unit: Option<String>,
    /// Its first coordinate and its signed step, if the format gives those instead of a list.
    pub start: Option<f64>,
    pub step: Option<f64>,
    /// Whether records can be added along it.
    pub is_unlimited: bool,
}

impl Dimension {
    pub fn unnamed(length: u64) -> Self {
        Self { length: length.try_into().unwrap_or(usize::MAX), ..Self::default() }
    }

    pub fn channels(length: usize) -> Self {
        Self { length, meaning: Some(Meaning::Channel), ..Self::default() }
    }
}

/// The header that it gets may have another type of the same width.
type OpenValues = Arc<dyn Fn(Header, Layout) -> Result<ArraySource> + Send + Sync>;
type Read<T> = Arc<dyn Fn() -> Result<Vec<T>> + Send + Sync>;

#[derive(Clone)]
pub enum Content {
    Numbers(DataType, OpenValues),
    /// NetCDF's `char`, a byte to each element.
    Letters(Read<u8>),
    Texts(Read<String>),
    /// A phrase for what it holds.
    Other(String),
}

impl Content {
    /// Numbers in memory, in row-major order.
    pub fn listing(numbers: &[f64]) -> Self {
        let bytes: Arc<Vec<u8>> = Arc::new(numbers.iter().flat_map(|number| number.to_le_bytes()).collect());
        let open = move |header, layout| ArraySource::dense(header, layout, bytes.clone(), 0, crate::Endian::Little);
        Self::Numbers(DataType::F64, Arc::new(open))
    }

    /// Stands for numbers that are held elsewhere, and reads as zeros.
    pub fn elsewhere(dtype: DataType) -> Self {
        Self::Numbers(dtype, Arc::new(|header, layout| ArraySource::new(header, layout, Blank)))
    }
}

/// The values of a grid that has none.
pub(super) struct Blank;

impl Array for Blank {
    fn read_box(&self, _: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        out.fill(0);
        Ok(())
    }
}

/// How the values are cut up and compressed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunking {
    pub shape: Vec<usize>,
    /// The level of deflate that stands for its compression, whichever that is.
    pub level: Option<u32>,
    pub is_shuffled: bool,
    /// The name of its compression, if that is not deflate.
    pub other: Option<String>,
    /// Zarr's own description of that.
    pub codecs: Option<serde_json::Value>,
}

#[derive(Clone)]
pub struct Variable {
    /// Its path from the root, with no slash before it.
    pub name: String,
    pub dimensions: Vec<Dimension>,
    pub attributes: Attributes,
    /// What the format says beyond its attributes.
    pub metadata: Metadata,
    pub content: Content,
    pub chunking: Option<Chunking>,
}

/// A path's group and its last name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn join(group: &str, name: &str) -> String {
    if group.is_empty() { name.to_owned() } else { format!("{group}/{name}") }
}

impl Variable {
    pub fn new(name: String, dimensions: Vec<Dimension>, attributes: Attributes, content: Content) -> Self {
        Self { name, dimensions, attributes, metadata: Metadata::default(), content, chunking: None }
    }

    pub fn leaf(&self) -> &str {
        split(&self.name).1
    }

    pub fn rank(&self) -> usize {
        self.dimensions.len()
    }

    pub fn shape(&self) -> Vec<usize> {
        self.dimensions.iter().map(|dimension| dimension.length).collect()
    }

    pub fn count(&self) -> usize {
        self.shape().into_iter().fold(1, usize::saturating_mul)
    }

    /// A path for each dimension, which is the same in every variable that shares it.
    pub fn keys(&self) -> Vec<String> {
        let key = |(d, own): (usize, &Dimension)| {
            let name = own.name.clone().unwrap_or_else(|| format!("dim{}_{}", self.rank() - 1 - d, own.length));
            own.coordinates.clone().unwrap_or_else(|| join(split(&self.name).0, &name))
        };
        self.dimensions.iter().enumerate().map(key).collect()
    }

    /// Whether it lists the coordinates of its own dimension.
    pub fn is_coordinate(&self) -> bool {
        matches!(&self.dimensions[..], [only] if only.coordinates.as_ref() == Some(&self.name))
    }

    pub fn stored_type(&self) -> Result<DataType> {
        let kind = match &self.content {
            Content::Numbers(dtype, _) => return Ok(*dtype),
            Content::Letters(_) | Content::Texts(_) => "text",
            Content::Other(kind) => kind,
        };
        Err(Error::unsupported(format!("{:?}, which holds {kind},", self.name), "Save it as integers or floats"))
    }

    /// The stored values, untouched, under a header of the same width.
    pub(super) fn open_under(&self, header: Header, layout: Layout) -> Result<ArraySource> {
        header.check_read()?;
        match &self.content {
            Content::Numbers(_, open) => open(header, layout),
            _ => Err(self.stored_type().err().unwrap_or(Error::Cancelled)),
        }
    }

    /// The stored values in their own order, with no meaning given to them.
    pub fn open_plain(&self) -> Result<ArraySource> {
        let layout = Layout::in_order(&self.shape());
        self.open_under(layout.header(self.stored_type()?), layout)
    }

    /// Every physical value of a small variable that describes another, if they are all finite.
    pub fn listed(&self) -> Result<Option<Vec<f64>>> {
        if self.stored_type().is_err() || !(1..=2 * MOST_COORDINATES).contains(&self.count()) || self.rank() > 2 {
            return Ok(None);
        }
        let layout = Layout([Role::Y, Role::X][2 - self.rank()..].iter().copied().zip(self.shape()).collect());
        let mut header = self.packed_header(&layout)?;
        // Zarr's default fill is 0, which as a coordinate is a place like any other.
        header.fill.take_if(|fill| *fill == 0.0);
        let mut bytes = vec![0; header.frame_bytes()];
        self.open_under(header.clone(), layout)?.read_slices(0, 0..1, &mut bytes)?;
        let mut values = vec![0.0; self.count()];
        header.dtype.decode(&bytes, &mut values);
        values.iter_mut().for_each(|value| *value = header.physical(*value));
        Ok(values.iter().all(|value| value.is_finite()).then_some(values))
    }

    /// Narrows one dimension to one index.
    pub(super) fn pick(&mut self, dimension: usize, index: usize) {
        let (length, shape) = (self.dimensions[dimension].length, self.shape());
        self.dimensions[dimension].length = 1;
        fn part<T: Clone + 'static>(read: Read<T>, length: usize, inner: usize, index: usize) -> Read<T> {
            Arc::new(move || {
                let all = read()?;
                Ok(all.chunks(inner.max(1)).skip(index).step_by(length).flatten().cloned().collect())
            })
        }
        let inner = shape[dimension + 1..].iter().copied().fold(1, usize::saturating_mul);
        self.content = match self.content.clone() {
            Content::Letters(read) => Content::Letters(part(read, length, inner, index)),
            Content::Texts(read) => Content::Texts(part(read, length, inner, index)),
            Content::Numbers(dtype, open) => Content::Numbers(
                dtype,
                Arc::new(move |header, layout| {
                    let whole = Layout::in_order(&shape);
                    let array = open(whole.header(header.dtype), whole)?.into_array();
                    ArraySource::new(header, layout, Picked { array, dimension, index })
                }),
            ),
            other => other,
        };
    }
}

struct Picked {
    array: Box<dyn Array>,
    dimension: usize,
    index: usize,
}

impl Array for Picked {
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        let mut ranges = ranges.to_vec();
        ranges[self.dimension] = self.index..self.index + 1;
        self.array.read_box(&ranges, out)
    }

    fn access(&self) -> crate::volume::Access {
        self.array.access()
    }

    fn finish(&self) -> Result<()> {
        self.array.finish()
    }
}
