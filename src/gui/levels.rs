//! Where a texture's levels after the first come from.

use std::path::PathBuf;

use super::origin::DocumentOrigin;
use super::room;
use crate::options::KindArguments;
use crate::{Dataset, Result, TextureData, TextureKind};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Levels {
    /// The file's, if it has any.
    #[default]
    Own,
    /// By a box filter, which halves z only in a volume. `None` is the kind that the file opens as.
    Made(Option<TextureKind>),
    /// One file for each.
    Files(Vec<PathBuf>),
}

impl Levels {
    /// Those that a command line asks for, or else these. A made chain is for `kind`.
    pub fn under(self, given: &KindArguments, kind: Option<TextureKind>) -> Self {
        match self {
            _ if !given.mip.is_empty() => Self::Files(given.mip.clone()),
            _ if given.make_mips => Self::Made(kind),
            levels => levels.for_kind(kind),
        }
    }

    pub fn for_kind(self, kind: Option<TextureKind>) -> Self {
        if let Self::Made(_) = self { Self::Made(kind) } else { self }
    }

    /// Any files that are read join the dataset's inputs.
    pub fn added_to(
        &self,
        data: TextureData,
        usual_kind: TextureKind,
        origin: &DocumentOrigin,
        dataset: &mut Dataset,
    ) -> Result<TextureData> {
        let with_levels = match self {
            Self::Made(kind) => {
                let (kind, header) = (kind.unwrap_or(usual_kind), data.header());
                let texels = (1..kind.full_chain(header.size)).map(|level| kind.level_size(header.size, level).count());
                room::require("making its levels", texels.sum::<usize>() * header.texel_bytes())?;
                data.with_box_mips(kind)
            }
            Self::Files(paths) if !paths.is_empty() => {
                let mut mips = Vec::new();
                for path in paths {
                    let level = Dataset::open(path, &origin.options)?;
                    room::require("this level", level.header().frame_bytes()).map_err(|error| level.blame(error))?;
                    mips.push(level.read_texture(origin.frame)?);
                    dataset.inputs.0.extend(level.inputs.0);
                }
                data.with_mips(&mips)
            }
            _ => return Ok(data),
        };
        with_levels.map_err(|error| dataset.blame(error))
    }

    pub fn files(&self) -> &[PathBuf] {
        if let Self::Files(files) = self { files } else { &[] }
    }
}
