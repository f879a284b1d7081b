//! How a volume lies in its file, for a reader that takes small parts of it.

use std::path::Path;

use crate::cf::{Catalogue, Variable};
use crate::error::Result;
use crate::volume::{DataType, Size};
use crate::{AxisOrder, Input, Layout, zarr};

/// A volume, or one of the coarser copies of it that its file holds.
pub struct StoredLevel {
    pub variable: String,
    pub size: Size,
    /// `None` if it is stored in one piece.
    pub chunk: Option<Size>,
}

/// A container's variable, and after it the coarser levels of its OME pyramid. It is empty for other files.
pub fn stored_levels(path: &Path, variable: Option<&str>, axes: Option<&AxisOrder>) -> Result<Vec<StoredLevel>> {
    let input = Input::open(path)?;
    let (catalogue, coarser) = match (zarr::READER.recognises)(&input) {
        true => {
            zarr::with_coarser_levels(&input, variable.unwrap_or_default()).map(|(all, names)| (Some(all), names))?
        }
        false => (crate::catalogue(path)?, Vec::new()),
    };
    let Some(catalogue) = catalogue else { return Ok(Vec::new()) };
    let Some(finest) = catalogue.get(variable.unwrap_or_default()) else { return Ok(Vec::new()) };
    let levels = [finest].into_iter().chain(coarser.iter().filter_map(|name| catalogue.get(name)));
    levels.map(|level| describe(&catalogue, level, axes)).collect()
}

fn describe(catalogue: &Catalogue, variable: &Variable, axes: Option<&AxisOrder>) -> Result<StoredLevel> {
    let layout = catalogue.layout(variable, axes, &mut Vec::new())?;
    let size_of = |shape: &[usize]| {
        Layout(layout.0.iter().zip(shape).map(|(&(role, _), &length)| (role, length)).collect())
            .header(DataType::U8)
            .size
    };
    let chunk = variable.chunking.as_ref().map(|chunking| size_of(&chunking.shape));
    Ok(StoredLevel { variable: variable.name.clone(), size: size_of(&layout.shape()), chunk })
}
