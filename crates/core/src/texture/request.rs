//! The arguments of one fetch.

use super::descriptor::Descriptor;
use super::kind::{TextureKind, TextureStorage};
use crate::error::{Error, Result};
use crate::setting::STORAGE;
use crate::volume::Coordinate;

/// Which of a kind's functions is called, with the arguments that only it has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Lookup {
    /// Such as `tex2D`.
    #[default]
    Plain,
    /// Such as `tex2DLod`.
    Lod(f32),
    /// Such as `tex2DGrad`, with `dPdx` and `dPdy`.
    Grad(Coordinate, Coordinate),
    /// `tex2Dgather` of one component, from 0 to 3.
    Gather(usize),
    /// `tex1Dfetch`, which has no coordinate.
    Index(i32),
}

/// One fetch, such as `Request::at([0.5, 0.25]).layer(2).lod(1.5)`. The texture's kind says which function it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Request {
    /// The coordinates, or a cube's direction. Parts that the kind does not take are ignored.
    pub at: Coordinate,
    /// The layer of a layered texture, which is 0 if this is `None`.
    pub layer: Option<i32>,
    /// The function.
    pub lookup: Lookup,
    #[doc(hidden)]
    pub non_exhaustive: (),
}

/// Takes up to three parts, and makes the others 0.
pub fn padded(parts: &[f32]) -> Coordinate {
    Coordinate::from_fn(|axis| parts.get(axis as usize).copied().unwrap_or(0.0))
}

impl From<Coordinate> for Request {
    fn from(at: Coordinate) -> Self {
        Self { at, ..Self::default() }
    }
}

impl Request {
    /// A plain fetch at one, two or three coordinates.
    pub fn at<const N: usize>(coordinates: [f32; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a fetch takes 1 to 3 coordinates") };
        padded(&coordinates).into()
    }

    /// `tex1Dfetch`.
    pub fn index(index: i32) -> Self {
        Self { lookup: Lookup::Index(index), ..Self::default() }
    }

    /// In this layer.
    pub fn layer(self, layer: i32) -> Self {
        Self { layer: Some(layer), ..self }
    }

    /// At this level of detail.
    pub fn lod(self, lod: f32) -> Self {
        Self { lookup: Lookup::Lod(lod), ..self }
    }

    /// At the level of detail that these gradients give.
    pub fn grad<const N: usize>(self, dx: [f32; N], dy: [f32; N]) -> Self {
        Self { lookup: Lookup::Grad(Self::at(dx).at, Self::at(dy).at), ..self }
    }

    /// One component of the four texels that the linear filter would blend.
    pub fn gather(self, component: usize) -> Self {
        Self { lookup: Lookup::Gather(component), ..self }
    }
}

impl Descriptor {
    /// The name of the CUDA function, such as "tex2DLayeredLod".
    pub fn call(&self, lookup: Lookup) -> String {
        let shape = match self.kind {
            kind if kind.is_cube() => "Cubemap".to_owned(),
            kind => format!("{}D", kind.coordinates()),
        };
        let ending = match lookup {
            Lookup::Plain => "",
            Lookup::Lod(_) => "Lod",
            Lookup::Grad(..) => "Grad",
            Lookup::Gather(_) => "gather",
            Lookup::Index(_) => "fetch",
        };
        format!("tex{shape}{}{ending}", if self.kind.is_layered() { "Layered" } else { "" })
    }

    /// How many values of a result mean something: the channels, or a gather's four texels.
    pub fn result_channels(&self, lookup: Lookup) -> usize {
        if matches!(lookup, Lookup::Gather(_)) { 4 } else { self.setup.channels }
    }

    /// Refuses a fetch that CUDA has no function for.
    #[doc(hidden)]
    pub fn check_request(&self, request: &Request) -> Result<()> {
        let (kind, is_linear) = (self.kind, self.storage == TextureStorage::Linear);
        let (cause, fix) = match request.lookup {
            _ if request.layer.is_some() && !kind.is_layered() => {
                (format!("a {kind} texture has no layers"), "Leave the layer out, or use a layered kind")
            }
            Lookup::Index(_) if is_linear => return Ok(()),
            Lookup::Index(_) => {
                return Err(Error::invalid("tex1Dfetch reads only linear memory", format!("Use {STORAGE} = linear")));
            }
            _ if is_linear => ("only tex1Dfetch reads linear memory".into(), "Give an index alone, or use an array"),
            Lookup::Gather(_) if kind != TextureKind::TwoD => {
                (format!("tex2Dgather does not read a {kind} texture"), "Use a 2d texture")
            }
            Lookup::Gather(component @ 4..) => (format!("there is no component {component}"), "Gather 0, 1, 2 or 3"),
            _ => return Ok(()),
        };
        Err(Error::invalid(cause, fix))
    }
}
