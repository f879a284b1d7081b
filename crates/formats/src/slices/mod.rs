//! A folder of PNG or TIFF slices in natural order, or a single PNG.

mod png;
#[cfg(test)]
mod tests;
mod write;

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::common::members::is_named_as_slice;
use super::common::paths::{check_links, visible_entries};
use super::{Hints, Input, Opened, Reader, Storage, Writer, choose_variable, first_few, tiff};
use crate::error::{Error, Result};
use crate::panics::without_panic;
use crate::volume::{Buffer, DataType, Header, Source};

pub(super) const READER: Reader = Reader {
    name: "slices",
    recognises: |input| match input.is_folder() {
        true => visible_entries(&input.path)
            .is_ok_and(|paths| paths.iter().any(|path| matches!(Kind::of(path), Ok(Some(_))))),
        false => png::is_png(&input.head),
    },
    open: |input, hints| if input.is_folder() { open_folder(&input.path, hints) } else { png::open(input, hints) },
};

pub(super) const WRITER: Writer = Writer {
    title: "PNG",
    extensions: &["png"],
    is_compressed: true,
    storage: |header| Storage::plain(if header.dtype.bytes() == 1 { DataType::U8 } else { DataType::U16 }),
    losses: write::losses,
    keeps: &[],
    write: write::write,
};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Png,
    Tiff,
}

impl Kind {
    fn of(path: &Path) -> Result<Option<Self>> {
        if !path.is_file() {
            return Ok(None);
        }
        let input = Input::open(path)?;
        Ok(is_slice(&input).then(|| if png::is_png(&input.head) { Self::Png } else { Self::Tiff }))
    }

    fn name(self) -> &'static str {
        if self == Self::Png { "png" } else { "tiff" }
    }

    fn open(self, path: &Path, hints: &Hints) -> Result<Opened> {
        let open = if self == Self::Png { png::open } else { tiff::open };
        open(&Input::open(path)?, hints).map_err(|error| error.in_file(path))
    }
}

pub(super) fn is_slice(input: &Input) -> bool {
    png::is_png(&input.head) || (tiff::READER.recognises)(input)
}

/// A file's name without its digits and its extension, and the last number in it.
fn pattern(path: &Path) -> (String, Option<u64>) {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let last = stem.split(|letter: char| !letter.is_ascii_digit()).rfind(|digits| !digits.is_empty());
    (stem.replace(|letter: char| letter.is_ascii_digit(), ""), last.and_then(|digits| digits.parse().ok()))
}

/// Says what is odd about the names, since a stray or a missing slice leaves no other trace.
fn review_names(paths: &[PathBuf]) -> Option<String> {
    paths.windows(2).find_map(|pair| {
        let [a, b] = [&pair[0], &pair[1]].map(|path| path.file_name().unwrap_or_default().display());
        let step = |from: &Path, to: &Path| pattern(to).1?.checked_sub(pattern(from).1?);
        if pattern(&pair[0]).0 != pattern(&pair[1]).0 {
            return Some(format!("{a} and {b} are not named alike, but both are taken as slices"));
        }
        let is_even = step(&pair[0], &pair[1]) == step(&paths[0], &paths[1]);
        (!is_even).then(|| format!("the numbering is uneven at {a} and {b}, so slices may be missing"))
    })
}

/// Names what the volume leaves out, when the first of `paths` has `gathered` its own files.
fn review_set(paths: &[PathBuf], gathered: &[PathBuf]) -> Option<String> {
    let gathered: HashSet<&PathBuf> = gathered.iter().collect();
    let others: Vec<_> = paths[1..].iter().filter(|path| !gathered.contains(path)).collect();
    let [first, other] = [&paths[0], *others.first()?].map(|path| path.file_name().unwrap_or_default().display());
    Some(format!("files outside the OME image of {first} are passed over: {}, such as {other}", others.len()))
}

fn open_folder(folder: &Path, hints: &Hints) -> Result<Opened> {
    let entries = visible_entries(folder)?;
    let kinds: Vec<Option<Kind>> = entries.par_iter().map(|path| Kind::of(path)).collect::<Result<_>>()?;
    if let Some((path, _)) =
        entries.iter().zip(&kinds).find(|(path, kind)| kind.is_none() && is_named_as_slice(path) && path.is_file())
    {
        return Err(Error::damaged("it is named as a slice, but is neither PNG nor TIFF").in_file(path));
    }
    let present: Vec<Kind> = [Kind::Png, Kind::Tiff].into_iter().filter(|&kind| kinds.contains(&Some(kind))).collect();
    let names: Vec<String> = present.iter().map(|kind| kind.name().into()).collect();
    let kind =
        if let [only] = present[..] { only } else { present[choose_variable(&names, hints.variable.as_deref())?] };
    let paths: Vec<PathBuf> =
        entries.iter().zip(kinds).filter(|(_, own)| *own == Some(kind)).map(|(path, _)| path.clone()).collect();
    check_links(&entries, &paths)?;

    let hints = if present.len() == 1 { hints.clone() } else { Hints { variable: None, ..hints.clone() } };
    let mut opened = kind.open(&paths[0], &hints)?;
    // As one file of an OME-TIFF set does.
    let gathers_others = !opened.companions.is_empty();
    if gathers_others {
        opened.notes.extend(review_set(&paths, &opened.companions));
    }
    opened.companions.extend_from_slice(&paths);
    if present.len() > 1 {
        (opened.variable, opened.variables) = (Some(kind.name().into()), names);
    }
    if gathers_others || paths.len() == 1 {
        return Ok(opened);
    }
    let one = opened.source.header().clone();
    let mut folder = Folder { header: one.clone(), one, kind, paths, hints, fills_differ: false };
    // Each file may bear its own name, and its own label where a channel's would be.
    folder.header.metadata.title = None;
    if folder.one.channels == 1 {
        folder.header.metadata.channels.clear();
    }
    folder.survey(&mut opened)?;
    match (folder.one.size.z, folder.one.frames) {
        (1, _) => folder.header.size.z = folder.paths.len(),
        (depth, 1) => {
            folder.header.frames = folder.paths.len();
            opened.notes.push(format!("each file holds {depth} slices, so the files are taken as frames"));
        }
        _ => return Err(Error::invalid("each file here holds several frames of several slices", "Open one of them")),
    }
    opened.notes.extend(review_names(&folder.paths));
    Ok(Opened { source: Box::new(folder), ..opened })
}

struct Folder {
    header: Header,
    /// The header of the first file, which every other must match.
    one: Header,
    kind: Kind,
    paths: Vec<PathBuf>,
    hints: Hints,
    /// A header has only one fill, so each file's own then becomes NaN.
    fills_differ: bool,
}

impl Folder {
    /// Checks every file against the `first`, and adds to it what the others have to say.
    fn survey(&mut self, first: &mut Opened) -> Result<()> {
        let fill = |header: &Header| header.fill.filter(|_| header.has_numeric_fill());
        // No source is kept, since there may be more files than a process may open.
        let look =
            |path: &PathBuf| self.open(path).map(|file| (fill(file.source.header()), file.notes, file.metadata_files));
        let files: Vec<_> = self.paths.par_iter().map(|path| without_panic(|| look(path))).collect();
        let (mut known, mut notes): (HashSet<String>, _) = (first.notes.iter().cloned().collect(), Vec::new());
        for (path, file) in self.paths.iter().zip(files) {
            let (own_fill, own_notes, metadata_files) = file?;
            let name = path.file_name().unwrap_or_default().display();
            let new = own_notes.into_iter().filter(|note| known.insert(note.clone()));
            notes.extend(new.map(|note| format!("{name}: {note}")));
            first.metadata_files.extend(metadata_files);
            self.fills_differ |= own_fill != fill(&self.one);
        }
        first.notes.extend(first_few(notes));
        if self.fills_differ {
            let dtype = match self.one.dtype {
                dtype if dtype.is_float() => dtype,
                dtype if dtype.bytes() <= 2 => DataType::F32,
                _ => DataType::F64,
            };
            (self.header.dtype, self.header.fill) = (dtype, None);
            first
                .notes
                .push(format!("the files differ in their no-data value, so each one's is read as NaN, in {dtype}"));
        }
        Ok(())
    }

    fn open(&self, path: &Path) -> Result<Opened> {
        let describe = |header: &Header| {
            let Header { size, channels, frames, dtype, scale, offset, .. } = header;
            let frames = if *frames > 1 { format!(" in {frames} frames") } else { String::new() };
            let scaled = if header.is_scaled() { format!(", times {scale} plus {offset}") } else { String::new() };
            format!("{size} texels of {channels} {dtype}{frames}{scaled}")
        };
        let opened = self.kind.open(path, &self.hints)?;
        let (found, expected) = (describe(opened.source.header()), describe(&self.one));
        if found != expected {
            let first = self.paths[0].file_name().unwrap_or_default().display();
            let cause = format!("this slice has {found}, but {first} has {expected}");
            return Err(Error::inconsistent(cause, "Move whichever does not belong out of the folder").in_file(path));
        }
        Ok(opened)
    }

    fn read(&self, file: usize, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let path = &self.paths[file];
        let source = self.open(path)?.source;
        if !self.fills_differ {
            return source.read_slices(frame, slices, out).map_err(|error| error.in_file(path));
        }
        let own = source.header();
        let (mut stored, mut values) = (Buffer::zeroed(own.slice_bytes())?, vec![0.0; own.size.x * own.channels]);
        for (z, out) in slices.zip(out.chunks_exact_mut(self.header.slice_bytes())) {
            source.read_slices(frame, z..z + 1, &mut stored).map_err(|error| error.in_file(path))?;
            for (row, out) in stored.chunks_exact(own.row_bytes()).zip(out.chunks_exact_mut(self.header.row_bytes())) {
                own.dtype.decode(row, &mut values);
                values.iter_mut().filter(|value| own.fill == Some(**value)).for_each(|value| *value = f64::NAN);
                self.header.dtype.encode(&values, out);
            }
        }
        Ok(())
    }
}

impl Source for Folder {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        if self.one.size.z > 1 {
            return self.read(frame, 0, slices, out);
        }
        out.par_chunks_mut(self.header.slice_bytes())
            .zip(slices)
            .try_for_each(|(out, z)| without_panic(|| self.read(z, frame, 0..1, out)))
    }

    /// Each slice was checked as it was read.
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}
