//! Lines whose numbers the user has named, in place of whatever their labels and order suggest.

use super::calls::{Call, Fetched, whole};
use super::lines::{fields, refuse_gaps, words_in_any_locale};
use super::printed::Printed;
use crate::error::{Error, Result};
use crate::named::named_enum;
use crate::texture::{Lookup, TextureKind, padded};

named_enum! {
    /// What one number in a printed line is.
    #[non_exhaustive]
    Column, "a column" {
        /// The first coordinate.
        X = "x",
        /// The second.
        Y = "y",
        /// The third.
        Z = "z",
        /// The layer.
        Layer = "layer",
        /// The level of detail.
        Lod = "lod",
        /// The index of `tex1Dfetch`.
        Index = "index",
        /// One channel of the result.
        Got = "got",
        /// Anything else.
        Skip = "skip",
    }
}

/// The kind that has these arguments, which is `usual` if that has.
pub(super) fn kind(columns: &[Column], usual: TextureKind) -> Result<TextureKind> {
    use Column::*;
    let count = |wanted| columns.iter().filter(|&&column| column == wanted).count();
    let axes = match [X, Y, Z, Index].map(count) {
        [1, 0, 0, 0] | [0, 0, 0, 1] => 1,
        [1, 1, 0, 0] => 2,
        [1, 1, 1, 0] => 3,
        _ => 0,
    };
    if axes == 0 || !(1..=4).contains(&count(Got)) || count(Layer) > 1 || count(Lod) + count(Index) > 1 {
        let fix = "Name each argument once, starting from x, and 1 to 4 numbers as got, as in skip,x,y,z,got";
        return Err(Error::invalid("these columns are not those of a fetch", fix));
    }
    Ok(match (axes, count(Layer) == 1) {
        (_, is_layered) if usual.coordinates() == axes && (usual.is_layered() || !is_layered) => usual,
        (1, false) => TextureKind::OneD,
        (1, true) => TextureKind::OneDLayered,
        (2, false) => TextureKind::TwoD,
        (2, true) => TextureKind::TwoDLayered,
        (_, false) => TextureKind::ThreeD,
        (_, true) => TextureKind::CubeLayered,
    })
}

/// `None` for a line that has another count of numbers.
pub(super) fn read(line: &str, columns: &[Column], usual: Call) -> Result<Option<Fetched>> {
    let numbers = fields(&words_in_any_locale(line, columns.len())?);
    if numbers.len() != columns.len() {
        return Ok(None);
    }
    refuse_gaps(line)?;
    let all = |wanted: Column| {
        numbers.iter().zip(columns).filter(move |(_, column)| **column == wanted).map(|(field, _)| &field.printed)
    };
    let at: Vec<Printed> = [Column::X, Column::Y, Column::Z].into_iter().flat_map(all).cloned().collect();
    let Call { kind: called, like: mut request } = usual.as_named_in(line, None);
    request.at = padded(&at.iter().map(|printed| printed.value as f32).collect::<Vec<_>>());
    request.layer = all(Column::Layer).next().map(|layer| whole(layer, "a layer")).transpose()?.or(request.layer);
    if let Some(lod) = all(Column::Lod).next() {
        request.lookup = Lookup::Lod(lod.value as f32);
    }
    let is_indexed = matches!(request.lookup, Lookup::Index(_));
    if let Some(index) = all(Column::Index).next().or(at.first().filter(|_| is_indexed)) {
        (request.at, request.lookup) = (padded(&[]), Lookup::Index(whole(index, "an index")?));
    }
    let kind = Some(kind(columns, called)?).filter(|&kind| kind != usual.kind);
    Ok(Some(Fetched { kind, request, at, got: all(Column::Got).cloned().collect() }))
}
