//! Outputs are built in a hidden folder beside their place and then renamed, so a failure loses nothing.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use gzp::ZWriter;
use gzp::deflate::Gzip;
use gzp::par::compress::{ParCompress, ParCompressBuilder};

use super::bytes::Endian;
use super::common::compression;
use super::common::paths::{folder_of, has_extension};
use super::staging::{self, Staging};
use super::{Inputs, replace};
use crate::error::{Error, Result};
use crate::volume::{Progress, Source, for_each_slab};

pub struct Output {
    folder: PathBuf,
    name: OsString,
    staging: Staging,
    replace: bool,
    inputs: Inputs,
    notes: RefCell<Vec<String>>,
}

impl Output {
    pub fn begin(path: &Path, replace: bool) -> Result<Self> {
        let name = path.file_name().ok_or_else(|| Error::invalid("this is not a file name", "Name the output file"))?;
        let folder = folder_of(path);
        if !folder.is_dir() {
            return Err(Error::invalid(format!("there is no folder {}", folder.display()), "Create it first"));
        }
        let staging = Staging::begin(folder, name)?;
        Ok(Self {
            folder: folder.to_owned(),
            name: name.to_owned(),
            staging,
            replace,
            inputs: Inputs::default(),
            notes: RefCell::default(),
        })
    }

    /// After [`Progress::cancel_all`], waits until every output has been committed or cleared away.
    pub fn wait_for_all() {
        staging::wait_for_all();
    }

    pub fn sparing(self, inputs: Inputs) -> Self {
        Self { inputs, ..self }
    }

    /// Writes one file, all or nothing.
    pub fn write_file(path: &Path, replace: bool, write: impl FnOnce(&mut Sink) -> Result<()>) -> Result<()> {
        let written = Self::begin(path, replace).and_then(|output| {
            let mut sink = output.create()?;
            write(&mut sink)?;
            sink.finish()?;
            output.commit()
        });
        written.map(drop).map_err(|error| error.in_file(path))
    }

    /// Keeps what a writer learns from the values, for the user.
    pub fn note(&self, notes: Vec<String>) {
        self.notes.borrow_mut().extend(notes);
    }

    pub fn take_notes(&self) -> Vec<String> {
        self.notes.take()
    }

    /// The file name that the user gave.
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// Whether that name asks for gzip around the whole file.
    pub fn is_gzip(&self) -> bool {
        has_extension(Path::new(&self.name), "gz")
    }

    /// Where to build the file that will appear as `name`, beside the output.
    pub fn stage(&self, name: impl AsRef<OsStr>) -> Result<PathBuf> {
        self.stage_folder(name, |_| false)
    }

    /// The same for a folder. An existing one is replaced only if `is_ours` accepts it, lest a slip erase other work.
    pub fn stage_folder(&self, name: impl AsRef<OsStr>, is_ours: impl Fn(&Path) -> bool) -> Result<PathBuf> {
        let place = self.folder.join(name.as_ref());
        self.inputs.check(&place)?;
        match fs::metadata(&place) {
            Ok(found) if found.is_dir() && !is_ours(&place) => {
                Err(Error::invalid("a folder with other contents is in the way", "Choose another name").in_file(&place))
            }
            Ok(found) if !found.is_dir() && !found.is_file() => {
                Err(Error::invalid("this is not an ordinary file", "Choose another name").in_file(&place))
            }
            Ok(_) if !self.replace => Err(Error::Exists.in_file(&place)),
            _ => Ok(self.staging.built().join(name.as_ref())),
        }
    }

    /// Creates the file that the user named, through gzip if the name ends in `.gz`.
    pub fn create(&self) -> Result<Sink> {
        let sink = self.create_beside(&self.name)?;
        if self.is_gzip() { sink.gzip() } else { Ok(sink) }
    }

    /// Creates a plain file that will appear as `name`.
    pub fn create_beside(&self, name: impl AsRef<OsStr>) -> Result<Sink> {
        // Mapping a file for writing needs the right to read it.
        let file = File::options().read(true).write(true).create(true).truncate(true).open(self.stage(name)?)?;
        Ok(Sink::Plain(BufWriter::new(file)))
    }

    /// A file for intermediate data, on the output's disk.
    pub fn scratch(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(self.staging.root())?)
    }

    /// Moves everything that was staged into place, the named file last, and returns the paths.
    pub fn commit(self) -> Result<Vec<PathBuf>> {
        let staged = fs::read_dir(self.staging.built())?;
        let mut names = staged.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
        names.sort_by_key(|name| (*name == self.name, name.clone()));
        let places: Vec<PathBuf> = names.iter().map(|name| self.folder.join(name)).collect();
        let moves = || names.iter().map(|name| self.staging.built().join(name)).zip(&places);
        // With nothing to lose, there is no need to wait for the disk.
        let old = places.iter().find(|place| place.exists());
        match old {
            Some(old) if !self.replace => return Err(Error::Exists.in_file(old)),
            Some(_) => moves().try_for_each(|(new, place)| replace::prepare(&new, place))?,
            None => {}
        }
        Progress::check_all()?;
        moves().try_for_each(|(new, place)| replace::swap(&new, place, &self.staging.aside()))?;
        if old.is_some() {
            replace::sync_folder(&self.folder)?;
        }
        Ok(places)
    }
}

/// A file being written. Call [`Sink::finish`], which reports errors that dropping would hide.
pub enum Sink {
    Plain(BufWriter<File>),
    Gzip(Box<ParCompress<'static, Gzip, Latched>>, std::sync::mpsc::Receiver<io::Error>),
}

/// Passes write errors around the compressor, which would panic on them when dropped.
pub struct Latched(File, std::sync::mpsc::Sender<io::Error>);

impl Write for Latched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(error) = self.0.write_all(bytes) {
            self.1.send(error).ok();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink {
    /// Compresses whatever is written from here on, on all cores.
    pub fn gzip(self) -> Result<Self> {
        let Self::Plain(plain) = self else { return Ok(self) };
        let file = plain.into_inner().map_err(io::IntoInnerError::into_error)?;
        let (report, errors) = std::sync::mpsc::channel();
        let builder = ParCompressBuilder::<Gzip>::new().compression_level(gzp::Compression::new(compression::LEVEL));
        Ok(Self::Gzip(Box::new(builder.from_writer(Latched(file, report))), errors))
    }

    fn plain(&mut self) -> Result<&mut BufWriter<File>> {
        match self {
            Self::Plain(file) => Ok(file),
            Self::Gzip(..) => {
                Err(Error::invalid("this format cannot be written through gzip", "Leave .gz out of the name"))
            }
        }
    }

    pub fn seek(&mut self, offset: u64) -> Result<()> {
        Ok(self.plain()?.seek(SeekFrom::Start(offset)).map(drop)?)
    }

    pub fn set_length(&mut self, length: u64) -> Result<()> {
        Ok(self.plain()?.get_ref().set_len(length)?)
    }

    /// Readies a RAM disk for the next `bytes`, for as long as the result is kept.
    pub fn reserve(&mut self, bytes: u64) -> Result<Option<Box<dyn Send>>> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Plain(file) if super::ram_disk::suits(file.get_ref(), bytes) => {
                file.flush()?;
                Ok(Some(Box::new(super::ram_disk::Reservation::begin(file.get_ref(), bytes)?)))
            }
            _ => Ok(None),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Plain(mut file) => Ok(file.flush()?),
            Self::Gzip(mut compressor, errors) => {
                compressor.finish().map_err(io::Error::other)?;
                errors.try_recv().map_or(Ok(()), |error| Err(error.into()))
            }
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Plain(file) if super::ram_disk::suits(file.get_ref(), bytes.len() as u64) => {
                file.flush()?;
                super::ram_disk::write(file.get_ref(), bytes)
            }
            Self::Plain(file) => file.write(bytes),
            // The compressor sends off one block for each call, so larger pieces would pile up in it.
            Self::Gzip(compressor, errors) => {
                errors.try_recv().map_or_else(|_| compressor.write(&bytes[..bytes.len().min(1 << 16)]), Err)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.flush(),
            Self::Gzip(..) => Ok(()),
        }
    }
}

/// Writes every frame as `[frame][z][y][x][channel]`.
pub fn write_values(source: &dyn Source, endian: Endian, sink: &mut Sink) -> Result<()> {
    let header = source.header();
    let _reservation = sink.reserve(header.total_bytes())?;
    for_each_slab(source, 0..header.frames, |slab| {
        endian.convert(slab, header.dtype.bytes());
        Ok(sink.write_all(slab)?)
    })
}
