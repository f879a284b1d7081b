//! An open file, seen through the input options.

pub(crate) mod dump;
mod dump_descriptor;
mod dump_keys;
mod guard;
#[cfg(test)]
mod tests;
mod variables;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use crate::volume::rearrange::permute_further;
pub(crate) use variables::Variables;

use crate::formats::{self, AxisOrder, Endian, Hints, Inputs, RawLayout, Snapshot, TextureFile};
use crate::setting::SAVE_ONE;
use crate::texture::{CopyOptions, TextureData, TextureKind};
use crate::volume::rearrange::Selected;
use crate::volume::{Axis, Buffer, Header, PerAxis, Source, Statistics, Volume, slabs};
use crate::{Error, Progress, Result};

/// How to read a file. Most files need none of it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct OpenOptions {
    /// The variable, dataset, array or series in a container.
    pub variable: Option<String>,
    /// What a bare array's dimensions are.
    pub axes: Option<AxisOrder>,
    /// The layout of a headerless file.
    pub raw: Option<RawLayout>,
    /// Its byte order.
    pub endian: Option<Endian>,
    /// The bytes before its first value.
    pub skip: Option<u64>,
    /// The channels to take, in order.
    pub select: Option<Vec<usize>>,
    /// The old axis that each new axis is.
    pub permute: Option<PerAxis<Axis>>,
    /// Gives what a `cudaMemcpy3D` of the values would put in the array. It applies after `select` and `permute`.
    pub copy: CopyOptions,
    /// Replaces the spacing. It applies last.
    pub spacing: Option<PerAxis<f64>>,
    /// Replaces the world coordinates of axes named x, y, z or as in the file. It applies last.
    pub coordinates: Vec<(String, Vec<f64>)>,
    /// The files that those were read from, which are inputs too.
    pub(crate) coordinate_files: Vec<PathBuf>,
}

impl OpenOptions {
    /// Whether they do no more than choose a variable.
    pub(crate) fn leaves_as_it_is(&self) -> bool {
        *self == Self { variable: self.variable.clone(), ..Self::default() }
    }
}

/// A volume whose header has been read, and whose values are read on demand.
#[derive(Clone)]
pub struct Dataset {
    source: Arc<dyn Source>,
    /// Before the copy.
    host: Arc<Header>,
    path: Option<PathBuf>,
    /// What an export of it must leave alone.
    pub(crate) inputs: Inputs,
    format: &'static str,
    notes: Vec<String>,
    variables: Vec<String>,
    variable: Option<String>,
    dump: Option<dump::Dump>,
    pub(crate) texture: Option<Arc<TextureFile>>,
}

impl Dataset {
    /// Opens a file or folder, whose format is found from its content.
    pub fn open(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        let path = path.as_ref();
        Self::open_unnamed(path, options, false).map_err(|error| error.in_file(path))
    }

    /// Opens a file for its grid alone, so that any of a container's volumes will do if they all share it.
    pub(crate) fn open_for_grid(path: &Path) -> Result<Self> {
        let error = match Self::open_unnamed(path, &OpenOptions::default(), true).map_err(|error| error.in_file(path)) {
            Err(error) => error,
            opened => return opened,
        };
        let Error::Choice { choices, .. } = error.cause() else { return Err(error) };
        let open =
            |name: &String| Self::open(path, &OpenOptions { variable: Some(name.clone()), ..Default::default() });
        let mut all = choices.iter().map(open).collect::<Result<Vec<_>>>()?;
        all.dedup_by(|a, b| (a.header().size, &a.header().geometry) == (b.header().size, &b.header().geometry));
        let fix = format!("Save the wanted one alone first: {SAVE_ONE}");
        all.pop()
            .filter(|_| all.is_empty())
            .ok_or_else(|| Error::invalid("its volumes have different grids", fix).in_file(path))
    }

    fn open_unnamed(path: &Path, options: &OpenOptions, is_for_grid: bool) -> Result<Self> {
        let OpenOptions { variable, axes, raw, endian, skip, .. } = options.clone();
        let snapshot = Snapshot::of(&[path.to_owned()]);
        let (format, mut opened) = crate::panics::without_panic(|| {
            formats::open(path, &Hints { variable, axes, raw, endian, skip, is_for_grid })
        })?;
        let dump = if format == "nrrd" { dump::Dump::read(path)? } else { None };
        opened.notes.extend(dump.iter().flat_map(|dump| &dump.unmodelled).map(|setting| setting.message.clone()));
        opened.notes.extend(dump.as_ref().and_then(|dump| dump.volume_note()).map(String::from));
        let dataset = Self::arranged(opened.source, path, options, snapshot.and(&opened.companions))?;
        // The other levels and the blocks would not follow a rearrangement of the first level's values.
        let copy = CopyOptions { declared: Default::default(), ..options.copy };
        let keeps_layout = options.select.is_none() && options.permute.is_none() && copy == CopyOptions::default();
        opened.companions.push(path.to_owned());
        opened.companions.extend_from_slice(&dataset.inputs.0);
        Ok(Self {
            format,
            inputs: Inputs(opened.companions),
            notes: opened.notes,
            variables: opened.variables,
            variable: opened.variable,
            dump,
            texture: opened.texture.filter(|_| keeps_layout),
            ..dataset
        })
    }

    /// A volume in memory, seen through those options that do not describe a file. Errors call it `name`.
    pub(crate) fn of_volume(volume: Volume, name: &str, options: &OpenOptions) -> Result<Self> {
        Self::arranged(Box::new(volume), Path::new(name), options, Snapshot::default())
            .map_err(|error| error.in_file(Path::new(name)))
    }

    fn arranged(source: Box<dyn Source>, path: &Path, options: &OpenOptions, snapshot: Snapshot) -> Result<Self> {
        let mut source = formats::for_any_order(source);
        if let Some(channels) = &options.select {
            source = Box::new(Selected::new(source, channels.clone())?);
        }
        if let Some(order) = options.permute {
            source = formats::permuted(source, order)?;
        }
        let host = Arc::new(source.header().clone());
        let source = formats::for_any_order(options.copy.wrap(source)?);
        let mut header = source.header().clone();
        header.geometry.drop_nonsense(header.size);
        replace_geometry(&mut header, options)?;
        let guarded = Arc::new(guard::Guarded { source, header, path: path.to_owned(), snapshot });
        let inputs = Inputs(options.coordinate_files.clone());
        Ok(Self { path: Some(path.to_owned()), host, inputs, ..Self::from_source(guarded) })
    }

    /// Its size, type and geometry.
    pub fn header(&self) -> &Header {
        self.source.header()
    }

    /// The same before [`OpenOptions::copy`].
    pub fn host_header(&self) -> &Header {
        &self.host
    }

    /// The format's name, such as "nifti", or "memory" for a dataset made from a [`Volume`].
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// Guesses that were made in reading it, and parts of the file that were passed over.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// In a container, the names of all its volumes.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// In a container, the name of this volume.
    pub fn variable(&self) -> Option<&str> {
        self.variable.as_deref()
    }

    /// Reads one frame into memory.
    pub fn read_frame(&self, frame: usize) -> Result<Volume> {
        self.check_frame(frame)?;
        self.finished(Volume::read(&*self.source, frame))
    }

    /// The kind of texture that a DDS, a KTX2 or a dump declares, unless the options rearrange its values.
    pub fn texture_kind(&self) -> Option<TextureKind> {
        self.texture.as_ref().map(|file| file.kind)
    }

    /// One frame with all that such a file holds: its levels, its blocks and whether it is sRGB. Any other has one level.
    pub fn read_texture(&self, frame: usize) -> Result<TextureData> {
        let Some(file) = &self.texture else { return self.read_frame(frame).map(Into::into) };
        self.check_frame(frame)?;
        self.finished(crate::panics::without_panic(|| file.read(frame)))
    }

    /// Whether one of the notes is about something that [`Self::read_texture`] does not lose.
    pub(crate) fn is_about_volume_only(&self, note: &String) -> bool {
        let is_unpacked_here = |file: &TextureFile| file.format.packing().is_none() && note.contains("stretched");
        let is_of_dump = self.dump.as_ref().and_then(|dump| dump.volume_note()) == Some(note);
        self.texture
            .as_ref()
            .is_some_and(|file| is_of_dump || file.volume_notes().contains(note) && !is_unpacked_here(file))
    }

    /// The same as [`Self::read_frame`], a slab at a time, so that it can be watched and cancelled.
    pub(crate) fn read_frame_with(&self, frame: usize, progress: &Progress) -> Result<Volume> {
        let header = self.header();
        self.check_frame(frame)?;
        let mut values = Buffer::zeroed(header.frame_bytes()).map_err(|error| self.blame(error))?;
        progress.start(header.size.z as u64);
        for slab in slabs(0..header.size.z, header.slice_bytes() / 4) {
            let out = &mut values[slab.start * header.slice_bytes()..slab.end * header.slice_bytes()];
            self.source.read_slices(frame, slab.clone(), out)?;
            progress.advance(slab.len() as u64)?;
        }
        self.finished(Volume::from_buffer(header.clone(), values))
    }

    /// Summarises one frame, without holding all of it in memory.
    pub fn statistics(&self, frame: usize) -> Result<Statistics> {
        self.check_frame(frame)?;
        self.finished(Statistics::of(&*self.source, frame))
    }

    /// Lets through what was made from the values, if they can be trusted.
    pub(crate) fn finished<T>(&self, made: Result<T>) -> Result<T> {
        made.and_then(|made| self.source.finish().map(|()| made)).map_err(|error| self.blame(error))
    }

    fn check_frame(&self, frame: usize) -> Result<()> {
        self.header().clone().keep_frame(frame).map_err(|error| self.blame(error))
    }

    pub(crate) fn source(&self) -> Arc<dyn Source> {
        self.source.clone()
    }

    /// Names this file in an error.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }

    pub(crate) fn from_source(source: Arc<dyn Source>) -> Self {
        Self {
            host: Arc::new(source.header().clone()),
            source,
            path: None,
            inputs: Inputs::default(),
            format: "memory",
            notes: Vec::new(),
            variables: Vec::new(),
            variable: None,
            dump: None,
            texture: None,
        }
    }
}

impl From<Volume> for Dataset {
    fn from(volume: Volume) -> Self {
        Self::from_source(Arc::new(volume))
    }
}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Dataset").field("path", &self.path).field("header", self.header()).finish_non_exhaustive()
    }
}

pub(crate) fn replace_geometry(header: &mut Header, options: &OpenOptions) -> Result<()> {
    for (axis, spacing) in options.spacing.into_iter().flat_map(|spacing| Axis::ALL.map(|axis| (axis, spacing[axis]))) {
        if !(spacing.is_normal() && spacing > 0.0) {
            return Err(Error::invalid(format!("a spacing of {spacing} makes no grid"), "Use numbers above 0"));
        }
        let info = &mut header.geometry.axes[axis];
        (info.spacing, info.coordinates, info.distances, info.bounds) = (Some(spacing), None, None, None);
    }
    for (name, values) in &options.coordinates {
        // A bare array has no names, so a longitude or latitude goes where such grids usually have it.
        let usual = match name.to_lowercase().as_str() {
            "lon" | "longitude" => Some(Axis::X),
            "lat" | "latitude" => Some(Axis::Y),
            "lev" | "level" => Some(Axis::Z),
            _ => None,
        };
        let axis = header.geometry.find_axis(name).or_else(|error| {
            let axis = usual.filter(|&axis| header.geometry.axes[axis].name.is_none()).ok_or(error)?;
            header.geometry.axes[axis].name = Some(name.clone());
            Ok::<_, Error>(axis)
        })?;
        if let Some(value) = values.iter().find(|value| !value.is_finite()) {
            return Err(Error::invalid(format!("a coordinate of {name} is {value}"), "Give finite numbers only"));
        }
        if values.len() != header.size[axis] {
            let cause = format!("{name} has {} texels, and {} coordinates were given", header.size[axis], values.len());
            return Err(Error::invalid(cause, "Give one finite coordinate for each texel"));
        }
        header.geometry.set_coordinates(axis, values.clone());
    }
    Ok(())
}
