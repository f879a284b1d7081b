//! Where a texture's levels after the first come from.

use std::path::PathBuf;

use crate::TextureKind;
use crate::options::KindArguments;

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

    pub fn files(&self) -> &[PathBuf] {
        if let Self::Files(files) = self { files } else { &[] }
    }
}
