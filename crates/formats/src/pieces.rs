//! How a volume lies in its file, for a reader that takes small parts of it.

use crate::cf::{Catalogue, Variable};
use crate::error::Result;
use crate::volume::{DataType, Size};
use crate::{AxisOrder, Layout};

/// A volume, or one of the coarser copies of it that its file holds.
pub struct StoredLevel {
    pub variable: String,
    pub size: Size,
    /// `None` if it is stored in one piece.
    pub chunk: Option<Size>,
}

/// The named variables, as far as they exist.
pub(super) fn describe_all(
    catalogue: &Catalogue,
    names: &[String],
    axes: Option<&AxisOrder>,
) -> Result<Vec<StoredLevel>> {
    names.iter().map_while(|name| catalogue.get(name)).map(|level| describe(catalogue, level, axes)).collect()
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
