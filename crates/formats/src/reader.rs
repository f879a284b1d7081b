//! What every reader is given, and what it gives back.

use std::path::PathBuf;

use super::array::AxisOrder;
use super::bytes::Endian;
use super::common::texture_file::TextureFile;
use super::input::Input;
use super::raw_layout::RawLayout;
use crate::error::{Error, Result};
use crate::setting::{AXES, ENDIAN, SKIP, Setting, VARIABLE};
use crate::volume::Source;

pub(super) struct Reader {
    /// The `format` that `info` reports.
    pub(super) name: &'static str,
    /// "Not my format" is false here. Once this is true, any failure in `open` is reported as it is.
    pub(super) recognises: fn(&Input) -> bool,
    pub(super) open: fn(&Input, &Hints) -> Result<Opened>,
}

/// What the user said about a file that its reader may need.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub variable: Option<String>,
    pub axes: Option<AxisOrder>,
    pub raw: Option<RawLayout>,
    pub endian: Option<Endian>,
    pub skip: Option<u64>,
    /// Only the grid is wanted, so a file of nothing but coordinates will do.
    pub is_for_grid: bool,
}

/// A hint that only some files leave open.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hint {
    Axes,
    Endian,
    Skip,
}

pub struct Opened {
    pub source: Box<dyn Source>,
    /// Guesses that were made, and parts of the file that were passed over.
    pub notes: Vec<String>,
    /// Its kind, levels and blocks, if it declares them.
    pub texture: Option<std::sync::Arc<TextureFile>>,
    /// In a container, every name that `--var` accepts, and the one that was opened.
    pub variables: Vec<String>,
    pub variable: Option<String>,
    /// The other files that hold its values or describe them.
    pub companions: Vec<PathBuf>,
    /// Those that only describe them. They join `companions` last, which a folder takes as the sign of an OME set.
    pub(super) metadata_files: Vec<PathBuf>,
    /// The hints that its reader follows. Any other that was given gets a note.
    pub(super) heeded: Vec<Hint>,
}

impl Opened {
    pub(super) fn of_texture(mut file: TextureFile) -> Result<Self> {
        file.levels = file.levels.clamp(1, file.kind.full_chain(file.size));
        let (notes, opened) = (file.volume_notes(), Self::new(file.level(0, None)?));
        Ok(Self { notes, texture: Some(file.into()), ..opened })
    }

    pub(super) fn new(source: impl Source + 'static) -> Self {
        Self::boxed(Box::new(source))
    }

    pub(super) fn boxed(source: Box<dyn Source>) -> Self {
        Self {
            source,
            notes: Vec::new(),
            variables: Vec::new(),
            variable: None,
            texture: None,
            companions: Vec::new(),
            metadata_files: Vec::new(),
            heeded: Vec::new(),
        }
    }

    pub(super) fn heeding(mut self, hints: impl IntoIterator<Item = Hint>) -> Self {
        self.heeded.extend(hints);
        self
    }

    /// The options that were given, and changed nothing.
    pub(super) fn ignored(&self, hints: &Hints) -> impl Iterator<Item = Setting> + use<> {
        let passes = |hint| !self.heeded.contains(&hint);
        let options = [
            (VARIABLE, hints.variable.is_some() && self.variable.is_none()),
            (AXES, hints.axes.is_some() && passes(Hint::Axes)),
            (ENDIAN, hints.endian.is_some() && passes(Hint::Endian)),
            (SKIP, hints.skip.is_some() && passes(Hint::Skip)),
        ];
        options.into_iter().filter_map(|(option, is_ignored)| is_ignored.then_some(option))
    }
}

/// Shortens the notes on the parts of a volume, which may be thousands.
pub(super) fn first_few(mut notes: Vec<String>) -> Vec<String> {
    const SHOWN: usize = 4;
    if notes.len() > SHOWN + 1 {
        let rest = notes.drain(SHOWN..).count();
        notes.push(format!("{rest} more notes on other parts are left out"));
    }
    notes
}

/// Picks the wanted one of a container's volumes, or the only one.
pub(super) fn choose_variable(candidates: &[String], wanted: Option<&str>) -> Result<usize> {
    let cause = match (wanted, candidates) {
        (_, []) => return Err(Error::no_volume("it holds no array of numbers", "Open a file that holds a volume")),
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
