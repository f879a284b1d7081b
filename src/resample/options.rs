//! What the user asks of a resampling.

use std::str::FromStr;

use crate::grid::{Grid, Target};
use crate::named::named_enum;
use crate::texture::TextureOptions;
use crate::volume::{DataType, Header};
use crate::{Error, Result};

named_enum! {
    /// How a sample is made from the texels around it.
    #[derive(Default)]
    #[non_exhaustive]
    Method, "a method" {
        /// Exactly what `tex3D` returns.
        Texture = "texture",
        /// Stored values, untouched.
        Nearest = "nearest",
        /// Trilinear, with full-precision weights.
        #[default]
        Linear = "linear",
        /// The cubic B-spline that passes through the texels.
        Cubic = "cubic",
        /// The mean over each output cell, weighted by area on a latitude axis.
        Area = "area",
    }
}

/// The type of the output's values. Parse it from `same`, `fetched` or a type's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputType {
    /// The source's stored type, with its scale and fill.
    #[default]
    Same,
    /// The fetch's own result, under [`Method::Texture`].
    Fetched,
    /// Physical values in this type.
    Physical(DataType),
}

impl FromStr for OutputType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "same" => Ok(Self::Same),
            "fetched" => Ok(Self::Fetched),
            name => name.parse().map(Self::Physical).map_err(|_| {
                let types: Vec<_> = DataType::ALL.iter().map(|dtype| dtype.name()).collect();
                Error::invalid(
                    format!("{text:?} is not an output type"),
                    format!("Use same, fetched, {}", types.join(", ")),
                )
            }),
        }
    }
}

impl std::fmt::Display for OutputType {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(match self {
            Self::Same => "same",
            Self::Fetched => "fetched",
            Self::Physical(dtype) => dtype.name(),
        })
    }
}

/// A grid, a method and an output type.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ResampleOptions {
    /// Where to sample.
    pub grid: Grid,
    /// How.
    pub method: Method,
    /// [`Method::Texture`] uses all of these. The others use only `address`, and `border` as physical values.
    pub texture: TextureOptions,
    /// The type of the output's values.
    pub dtype: OutputType,
    /// The one frame to take. By default, all of them.
    pub frame: Option<usize>,
    /// Leaves missing values out of the blend, and scales the other weights up to 1.
    pub skip_missing: bool,
    /// Samples outside the source are missing, whatever the address mode. An axis that wraps has no outside.
    pub missing_outside: bool,
    /// The physical value that is written for missing samples, in the place of NaN or the source's fill.
    pub fill: Option<f64>,
    /// Applies the address mode even to a longitude that goes all the way round, which otherwise wraps.
    pub no_longitude_wrap: bool,
    /// The host memory to work within, in bytes. By default, half of what is free.
    pub memory: Option<u64>,
}

impl ResampleOptions {
    pub(crate) fn target(&self, source: &Header) -> Result<Target> {
        if self.method == Method::Area {
            Target::with_cells(source, &self.grid)
        } else {
            Target::new(source, &self.grid)
        }
    }
}
