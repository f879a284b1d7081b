//! A resampling's options, as the package hands them over. Whatever has a part for each axis has x first.

use serde::Deserialize;

use crate::options::{Input, KindArguments, TextureArguments, Words};
use crate::{Align, Grid, Method, PerAxis, ResampleOptions, Result, World};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Asked {
    Size([usize; 3]),
    Zoom(f64),
    Scale([f64; 3]),
    Isotropic(f64),
    Spacing([f64; 3]),
    Rotate([f64; 3], f64, Option<[usize; 3]>),
    Matrix([[f64; 4]; 3], Option<[usize; 3]>),
    Axes(Vec<(String, Vec<f64>)>),
}

#[derive(Deserialize)]
pub struct Options {
    grid: Option<Asked>,
    align: Option<String>,
    method: Option<String>,
    dtype: String,
    skip_missing: bool,
    nan_outside: bool,
    fill: Option<f64>,
    /// The input and texture options.
    words: Vec<String>,
}

pub(super) fn parse(words: &[String]) -> Result<(Input, TextureArguments, KindArguments)> {
    Words(words.to_vec()).parse()
}

impl Options {
    pub(super) fn words(&self) -> &[String] {
        &self.words
    }

    pub(super) fn resample(&self) -> Result<ResampleOptions> {
        let align: Option<Align> = self.align.as_deref().map(str::parse).transpose()?;
        let grid = self.grid.as_ref().map_or(Grid::Same, |asked| match *asked {
            Asked::Size(size) => Grid::Size { size: size.into(), align },
            Asked::Zoom(factor) => Grid::Zoom { factor, align },
            Asked::Scale(factors) => Grid::Scale { factors: PerAxis::from(factors), align },
            Asked::Isotropic(spacing) => Grid::Isotropic(spacing),
            Asked::Spacing(spacing) => Grid::Spacing(spacing.into()),
            Asked::Rotate(about, degrees, size) => {
                Grid::Rotate { about: World::from(about), degrees, size: size.map(Into::into) }
            }
            Asked::Matrix(rows, size) => Grid::Matrix { rows, size: size.map(Into::into) },
            Asked::Axes(ref axes) => Grid::Axes(axes.clone()),
        });
        let texture = parse(&self.words)?.1;
        let usual = if texture.is_about_texture() { Method::Texture } else { Method::Linear };
        let method = self.method.as_deref().map_or(Ok(usual), str::parse)?;
        if method != Method::Texture && texture.is_about_texture() {
            let cause = format!("format, normalized, filter and read do not apply to the {method} method");
            return Err(crate::Error::invalid(
                cause,
                format!("Leave them out, or use {} = texture", crate::setting::METHOD),
            ));
        }
        Ok(ResampleOptions {
            grid,
            method,
            texture: texture.over(None),
            dtype: self.dtype.parse()?,
            frame: None,
            skip_missing: self.skip_missing,
            missing_outside: self.nan_outside,
            fill: self.fill,
            no_longitude_wrap: texture.address.is_some(),
            memory: None,
        })
    }
}
