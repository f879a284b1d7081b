//! Pages arranged as channels, slices and frames.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::page::{Channels, Page};
use crate::array::{AxisOrder, Layout, Role};
use crate::bytes::Bytes;
use crate::error::{Error, Result};
use crate::setting::AXES;
use crate::volume::{DataType, Header, Quantity, Size, Source};
use crate::{Hint, Hints, Input, Opened};

#[derive(Clone)]
pub struct Plane {
    pub page: Arc<Page>,
    /// How far its values lie after the page's own, in a file that describes only its first page.
    pub shift: u64,
    /// Another file that holds it. It is opened for each read, since a set can have more files than a process may open.
    pub file: Option<Arc<Path>>,
}

impl Plane {
    pub fn new(page: Page) -> Self {
        Self { page: Arc::new(page), shift: 0, file: None }
    }
}

/// One volume of a file, as its metadata describes it.
pub struct Series {
    pub planes: Vec<Plane>,
    /// What the order of the planes means.
    pub layout: Layout,
    /// Whether the file calls its frames time, rather than leave that to a guess.
    pub names_time: bool,
    /// The geometry and the meaning of the values. Its size and type are set from the planes.
    pub header: Header,
    pub notes: Vec<String>,
    pub variables: Vec<String>,
    pub variable: Option<String>,
    /// Another file that describes it.
    pub metadata_file: Option<PathBuf>,
}

impl Series {
    /// One slice for each plane.
    pub fn new(planes: Vec<Plane>) -> Self {
        let layout = Layout(vec![(Role::Z, planes.len())]);
        let header = Header::new(Size::default(), DataType::U8);
        Self {
            planes,
            layout,
            names_time: true,
            header,
            notes: Vec::new(),
            variables: Vec::new(),
            variable: None,
            metadata_file: None,
        }
    }

    /// Records which of several volumes this is.
    pub fn chosen(mut self, names: Vec<String>, index: usize) -> Self {
        if names.len() > 1 {
            (self.variable, self.variables) = (names.get(index).cloned(), names);
        }
        self
    }

    /// Renames the dimensions that the pages run through, which are those before y.
    fn apply(&mut self, AxisOrder(roles): &AxisOrder) -> Result<()> {
        let named = roles.iter().position(|&role| role == Role::Y).filter(|&y| roles.get(y + 1) == Some(&Role::X));
        if named != Some(self.layout.0.len()) {
            self.layout.0.retain(|&(_, length)| length > 1);
        }
        if named != Some(self.layout.0.len()) {
            let cause = format!("{AXES} does not fit pages that are arranged as {:?}", self.layout.shape());
            return Err(Error::invalid(cause, "Give one letter for each of those, then yx"));
        }
        for ((old, _), &role) in self.layout.0.iter_mut().zip(roles) {
            if (*old, role) == (Role::Frame, Role::Z) && self.names_time {
                self.header.geometry.axes.z.declared = Some(Quantity::Time);
            } else if *old == Role::Channel && role != Role::Channel {
                self.header.metadata.channels.clear();
            }
            *old = role;
        }
        Ok(())
    }

    pub fn open(mut self, bytes: Arc<dyn Bytes>, hints: &Hints) -> Result<Opened> {
        if let Some(order) = &hints.axes {
            self.apply(order)?;
        }
        let first = &self.planes.first().ok_or_else(|| Error::damaged("it holds no image"))?.page;
        let shape = first.shape;
        if let Some(other) = self.planes.iter().find(|plane| plane.page.shape != shape) {
            return Err(Error::damaged(format!("one volume has pages of {shape} and of {}", other.page.shape)));
        }
        let meanings: BTreeSet<_> = self.planes.iter().map(|plane| plane.page.colour_note()).collect();
        let scope = if meanings.len() > 1 { "on some pages, " } else { "" };
        self.notes.extend(meanings.into_iter().flatten().map(|note| format!("{scope}{note}")));
        let counts = self.layout.header(shape.dtype);
        let size = Size::new(shape.width, shape.height, counts.size.z);
        let channels = counts.channels * shape.samples;
        let header = Header { size, channels, frames: counts.frames, dtype: shape.dtype, ..self.header };
        let others: BTreeSet<&Path> = self.planes.iter().filter_map(|plane| plane.file.as_deref()).collect();
        let companions = others.into_iter().map(Path::to_owned).collect();
        let mut opened =
            Opened::new(Stack { header, bytes, planes: self.planes, layout: self.layout }).heeding([Hint::Axes]);
        opened.metadata_files.extend(self.metadata_file);
        Ok(Opened { notes: self.notes, variables: self.variables, variable: self.variable, companions, ..opened })
    }
}

/// The position of a plane in the order that `layout` describes.
pub fn plane_index(layout: &Layout, frame: usize, z: usize, channel: usize) -> usize {
    layout.0.iter().fold(0, |index, &(role, length)| {
        index * length
            + match role {
                Role::Frame => frame,
                Role::Z => z,
                Role::Channel => channel,
                _ => 0,
            }
    })
}

struct Stack {
    header: Header,
    bytes: Arc<dyn Bytes>,
    planes: Vec<Plane>,
    layout: Layout,
}

impl Source for Stack {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let (total, samples) = (self.header.channels, self.planes[0].page.shape.samples);
        // GDAL leaves out the tiles that hold only its no-data value, or else only zeros.
        let dtype = self.header.dtype;
        let absent = self.header.fill.filter(|&fill| dtype.is_float() || dtype.nearest(fill) == fill).unwrap_or(0.0);
        out.par_chunks_mut(self.header.slice_bytes()).zip(slices).try_for_each(|(out, z)| {
            (0..total / samples).try_for_each(|channel| {
                let Plane { page, shift, file } = &self.planes[plane_index(&self.layout, frame, z, channel)];
                let mut read = |bytes: &dyn Bytes| {
                    page.read(bytes, *shift, Channels { first: channel * samples, total }, absent, out)
                };
                match file {
                    None => read(&*self.bytes),
                    Some(path) => read(&*Input::open(path)?.bytes()?).map_err(|error| error.in_file(path)),
                }
            })
        })
    }

    fn finish(&self) -> Result<()> {
        self.bytes.verify()
    }
}
