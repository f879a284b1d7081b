//! Bytes to volumes and back. Each format has a module; inputs are recognised by content, outputs by extension.

mod adapted;
mod array;
mod bytes;
mod common;
mod cube;
mod dds;
mod dicom;
mod dx;
mod foreign;
mod hdf5;
mod input;
mod inputs;
mod keeping;
mod ktx2;
mod limits;
mod metaimage;
mod mrc;
mod netcdf;
mod nifti;
mod npy;
mod npz;
mod nrrd;
mod output;
#[cfg(target_os = "linux")]
mod ram_disk;
mod raw;
mod replace;
mod slices;
mod snapshot;
mod spool;
mod staging;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod text;
mod tiff;
mod vtk;
mod zarr;

use std::path::{Path, PathBuf};

pub use array::AxisOrder;
pub(crate) use bytes::DEFLATE_RATIO;
pub use bytes::Endian;
pub(crate) use common::paths::folder_of;
use input::Input;
pub(crate) use inputs::Inputs;
use keeping::Part;
pub(crate) use npy::{preamble as npy_preamble, shape as npy_shape};
pub(crate) use nrrd::dump_keys;
pub(crate) use output::Output;
pub use raw::RawLayout;
pub(crate) use raw::{layout_from_name, layouts_that_fit, parse_texel_type};
pub(crate) use snapshot::Snapshot;

use crate::volume::{DataType, Header, Source};
use crate::{Error, Result};

/// Formats with a signature come before those that are recognised by their general shape.
const READERS: &[Reader] = &[
    npy::READER,
    zarr::READER,
    npz::READER,
    nrrd::READER,
    nifti::READER,
    netcdf::READER,
    hdf5::READER,
    dicom::READER,
    tiff::READER,
    dds::READER,
    ktx2::READER,
    vtk::READER,
    slices::READER,
    metaimage::READER,
    mrc::READER,
    dx::READER,
    cube::READER,
    raw::READER,
];

/// The first whose extension fits is taken, so `ome.tif` comes before `tif`.
pub(crate) const WRITERS: &[Writer] = &[
    nifti::WRITER,
    nrrd::WRITER,
    npy::WRITER,
    metaimage::WRITER,
    mrc::WRITER,
    mrc::CCP4_WRITER,
    netcdf::WRITER,
    tiff::OME_WRITER,
    tiff::WRITER,
    vtk::WRITER,
    dds::WRITER,
    ktx2::WRITER,
    zarr::WRITER,
    slices::WRITER,
    raw::WRITER,
];

struct Reader {
    /// The `format` that `info` reports.
    name: &'static str,
    /// "Not my format" is false here. Once this is true, any failure in `open` is reported as it is.
    recognises: fn(&Input) -> bool,
    open: fn(&Input, &Hints) -> Result<Opened>,
}

/// What the user said about a file that its reader may need.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hints {
    pub variable: Option<String>,
    pub axes: Option<AxisOrder>,
    pub raw: Option<RawLayout>,
    pub endian: Option<Endian>,
    pub skip: Option<u64>,
}

/// A hint that only some files leave open.
#[derive(Clone, Copy, PartialEq)]
enum Hint {
    Axes,
    Endian,
    Skip,
}

pub(crate) struct Opened {
    pub source: Box<dyn Source>,
    /// Guesses that were made, and parts of the file that were passed over.
    pub notes: Vec<String>,
    /// In a container, every name that `--var` accepts, and the one that was opened.
    pub variables: Vec<String>,
    pub variable: Option<String>,
    /// The other files that hold its values or describe them.
    pub companions: Vec<PathBuf>,
    /// Those that only describe them. They join `companions` last, which a folder takes as the sign of an OME set.
    metadata_files: Vec<PathBuf>,
    /// The hints that its reader follows. Any other that was given gets a note.
    heeded: Vec<Hint>,
}

impl Opened {
    fn new(source: impl Source + 'static) -> Self {
        Self::boxed(Box::new(source))
    }

    fn boxed(source: Box<dyn Source>) -> Self {
        Self {
            source,
            notes: Vec::new(),
            variables: Vec::new(),
            variable: None,
            companions: Vec::new(),
            metadata_files: Vec::new(),
            heeded: Vec::new(),
        }
    }

    fn heeding(mut self, hints: impl IntoIterator<Item = Hint>) -> Self {
        self.heeded.extend(hints);
        self
    }

    /// The options that were given, and changed nothing.
    fn ignored(&self, hints: &Hints) -> impl Iterator<Item = &'static str> + use<> {
        let passes = |hint| !self.heeded.contains(&hint);
        let options = [
            ("--var", hints.variable.is_some() && self.variable.is_none()),
            ("--axes", hints.axes.is_some() && passes(Hint::Axes)),
            ("--endian", hints.endian.is_some() && passes(Hint::Endian)),
            ("--skip", hints.skip.is_some() && passes(Hint::Skip)),
        ];
        options.into_iter().filter_map(|(option, is_ignored)| is_ignored.then_some(option))
    }
}

/// Shortens the notes on the parts of a volume, which may be thousands.
fn first_few(mut notes: Vec<String>) -> Vec<String> {
    const SHOWN: usize = 4;
    if notes.len() > SHOWN + 1 {
        let rest = notes.drain(SHOWN..).count();
        notes.push(format!("{rest} more notes on other parts are left out"));
    }
    notes
}

/// Picks the wanted one of a container's volumes, or the only one.
fn choose_variable(candidates: &[String], wanted: Option<&str>) -> Result<usize> {
    let cause = match (wanted, candidates) {
        (_, []) => return Err(Error::invalid("it holds no array of numbers", "Open a file that holds a volume")),
        (None, [_]) => return Ok(0),
        (None, _) => format!("it holds {} volumes", candidates.len()),
        (Some(wanted), _) => {
            let is_wanted = |name: &String| name.trim_start_matches('/') == wanted.trim_start_matches('/');
            match candidates.iter().position(is_wanted) {
                Some(index) => return Ok(index),
                None => format!("it holds no volume named {wanted:?}"),
            }
        }
    };
    Err(Error::Choice { cause, choices: candidates.to_vec() })
}

fn recognise(input: &Input) -> Option<&'static Reader> {
    READERS.iter().find(|reader| (reader.recognises)(input))
}

#[cfg(any(test, fuzzing))]
pub(crate) fn format_of(path: &Path) -> Option<&'static str> {
    recognise(&Input::open(path).ok()?).map(|reader| reader.name)
}

/// Opens a file or folder, and names its format.
pub(crate) fn open(path: &Path, hints: &Hints) -> Result<(&'static str, Opened)> {
    let input = Input::open_as(path, hints.raw.is_some())?;
    let explained = |error| foreign::wide_text(&input).unwrap_or(error);
    let reader = match hints.raw {
        Some(_) => &raw::READER,
        None => recognise(&input)
            .ok_or_else(|| explained(foreign::refuse(&input).err().unwrap_or_else(|| raw::unrecognised(&input))))?,
    };
    let mut opened = (reader.open)(&input, hints).map_err(explained)?;
    opened.notes.extend(foreign::garbled_text(opened.source.header()));
    opened.source.header().check()?;
    opened.companions.append(&mut opened.metadata_files);
    let ignored = opened.ignored(hints);
    opened.notes.extend(ignored.map(|option| format!("{option} does not apply to this {} file", reader.name)));
    Ok((reader.name, opened))
}

pub(crate) struct Writer {
    /// Its name for people.
    pub title: &'static str,
    /// Lower-case endings without the first dot, the usual one first. `nii.gz` must be listed to be allowed.
    pub extensions: &'static [&'static str],
    /// Whether it compresses even without a `.gz`.
    is_compressed: bool,
    /// How the format can store these values.
    pub storage: fn(&Header) -> Storage,
    /// What else of this header would be lost, a phrase each, or an error if it cannot be written at all.
    /// The header already fits `storage`.
    pub losses: fn(&Header) -> Result<Vec<String>>,
    /// The parts that it writes. A note lists any others.
    keeps: &'static [Part],
    /// Reads the source once and in order, for it may be computed on demand. Its header has passed `losses`.
    write: fn(&dyn Source, &Output) -> Result<()>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Storage {
    /// The header's type, or else the format's nearest one.
    pub dtype: DataType,
    /// Whether it keeps this scale and offset in a way that other programs apply.
    pub scale: bool,
    /// Whether it keeps this fill in a way that other programs apply.
    pub fill: bool,
}

impl Storage {
    /// Bare values of one type.
    fn plain(dtype: DataType) -> Self {
        Self { dtype, scale: false, fill: false }
    }

    /// The same in a format that has every type but f16.
    fn plain_without_f16(header: &Header) -> Self {
        Self::plain(if header.dtype == DataType::F16 { DataType::F32 } else { header.dtype })
    }
}

impl Writer {
    pub fn for_path(path: &Path) -> Result<&'static Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let matches = |extension: &&str| name.strip_suffix(*extension).is_some_and(|stem| stem.ends_with('.'));
        WRITERS.iter().find(|writer| writer.extensions.iter().any(matches)).ok_or_else(|| {
            let known: Vec<_> =
                WRITERS.iter().flat_map(|writer| writer.extensions).map(|end| format!(".{end}")).collect();
            Error::invalid("the name does not say which format to write", format!("End it with {}", known.join(", ")))
        })
    }

    /// Whether what it writes under this name can be smaller than the values.
    pub fn compresses(&self, path: &Path) -> bool {
        self.is_compressed || common::paths::has_extension(path, "gz")
    }

    /// Writes all or nothing, and returns the paths that were written.
    pub fn write_to(&self, source: &dyn Source, output: Output) -> Result<Vec<PathBuf>> {
        (self.write)(&adapted::Adapted::new(source, self.keeps), &output)?;
        source.finish()?;
        output.commit()
    }
}
