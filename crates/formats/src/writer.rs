//! What every writer declares, and what is done around it.

use std::path::{Path, PathBuf};

use super::adapted::{Adapted, adapt};
use super::common::paths::has_extension;
use super::keeping::Part;
use super::output::Output;
use crate::error::Result;
use crate::volume::{DataType, Header, Source};

pub struct Writer {
    /// Its name for people.
    pub title: &'static str,
    /// Lower-case endings without the first dot, the usual one first. `nii.gz` must be listed to be allowed.
    pub extensions: &'static [&'static str],
    /// Whether it compresses even without a `.gz`.
    pub(super) is_compressed: bool,
    /// How the format can store these values.
    pub storage: fn(&Header) -> Storage,
    /// What else of this header would be lost, a phrase each, or an error if it cannot be written at all.
    /// The header already fits `storage`.
    pub losses: fn(&Header) -> Result<Vec<String>>,
    /// The parts that it writes. A note lists any others.
    pub(super) keeps: &'static [Part],
    /// Reads the source once and in order, for it may be computed on demand. Its header has passed `losses`.
    pub(super) write: fn(&dyn Source, &Output) -> Result<()>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storage {
    /// The header's type, or else the format's nearest one.
    pub dtype: DataType,
    /// Whether it keeps this scale and offset in a way that other programs apply.
    pub scale: bool,
    /// Whether it keeps this fill in a way that other programs apply.
    pub fill: bool,
}

impl Storage {
    /// Bare values of one type.
    pub(super) fn plain(dtype: DataType) -> Self {
        Self { dtype, scale: false, fill: false }
    }

    /// The same in a format that has every type but f16.
    pub(super) fn plain_without_f16(header: &Header) -> Self {
        Self::plain(if header.dtype == DataType::F16 { DataType::F32 } else { header.dtype })
    }
}

impl Writer {
    /// Whether readers tell its axes apart by their names, so that they may come in any order.
    pub fn names_axes(&self) -> bool {
        self.keeps.contains(&Part::Attributes)
    }

    /// A note on each thing of this header that would be lost, or an error if it cannot be written at all.
    pub fn notes(&self, header: &Header) -> Result<Vec<String>> {
        let (header, turns_displacements) = &adapt(header, self.keeps);
        let mut losses = (self.losses)(header)?;
        if *turns_displacements {
            losses.push("the intent of displacements in RAS; x and y are negated, since ITK takes them as LPS".into());
        }
        let keeps_kind = header.is_complex() && self.keeps.contains(&Part::Complex);
        let unkept = Part::ALL.iter().filter(|&part| !(self.keeps.contains(part) || *part == Part::Kind && keeps_kind));
        let phrases: Vec<String> = unkept.filter_map(|part| part.phrase(header)).collect();
        losses.extend(phrases.split_last().map(|(last, others)| match others {
            [] => last.clone(),
            _ => format!("{} or {last}", others.join(", ")),
        }));
        let dropped = header.metadata.dropped.iter().map(|part| format!("the output lacks the source's {part}"));
        Ok(losses.into_iter().map(|loss| format!("{} cannot hold {loss}", self.title)).chain(dropped).collect())
    }

    /// Whether what it writes under this name can be smaller than the values.
    pub fn compresses(&self, path: &Path) -> bool {
        self.is_compressed || has_extension(path, "gz")
    }

    /// Writes all or nothing, and returns the paths that were written and what turned up on the way.
    pub fn write_to(&self, source: &dyn Source, output: Output) -> Result<(Vec<PathBuf>, Vec<String>)> {
        (self.write)(&Adapted::new(source, self.keeps), &output)?;
        source.finish()?;
        let notes = output.take_notes();
        Ok((output.commit()?, notes))
    }
}
