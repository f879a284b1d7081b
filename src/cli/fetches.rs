//! The fetches that a command line asks for.

use std::path::Path;

use clap::Args;

use super::terminal;
use crate::error::{Error, Result};
use crate::formats::{Table, read_tables};
use crate::present::parse;
use crate::texture::{Descriptor, Lookup, Request, TextureKind, TextureStorage, padded};
use crate::volume::DataType;

/// One to three numbers. Each is read twice, since an index has more digits than an f32.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Parts {
    singles: Vec<f32>,
    first: f64,
}

impl Parts {
    pub fn parse(text: &str) -> Result<Self> {
        match (parse::numbers(text)?, parse::numbers(text)?.first()) {
            (singles, Some(&first)) if singles.len() <= 3 => Ok(Self { singles, first }),
            (all, _) => {
                Err(Error::invalid(format!("1, 2 or 3 values are needed, not {}", all.len()), "Write it as in 2.5,1.5"))
            }
        }
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "The fetch's other arguments")]
pub(super) struct FetchArguments {
    /// The layer, as for tex2DLayered [default: 0]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    pub layer: Option<i32>,
    /// The level of detail, as for tex2DLod
    #[arg(long, value_name = "L", value_parser = parse::number::<f32>, allow_hyphen_values = true, conflicts_with_all = ["dx", "gather"])]
    lod: Option<f32>,
    /// dPdx, as for tex2DGrad, with a value for each coordinate
    #[arg(long, value_name = "D[,D,D]", value_parser = Parts::parse, allow_hyphen_values = true, requires = "dy", conflicts_with = "gather")]
    dx: Option<Parts>,
    /// dPdy
    #[arg(long, value_name = "D[,D,D]", value_parser = Parts::parse, allow_hyphen_values = true, requires = "dx")]
    dy: Option<Parts>,
    /// Call tex2Dgather for this component, from 0 to 3
    #[arg(long, value_name = "COMPONENT")]
    gather: Option<usize>,
}

fn check_count(what: &str, count: usize, kind: TextureKind) -> Result<()> {
    let needed = kind.coordinates();
    let values = if needed == 1 { "1 value is".into() } else { format!("{needed} values are") };
    let cause = format!("{values} needed in {what} of a {kind} texture, not {count}");
    if count == needed { Ok(()) } else { Err(Error::invalid(cause, "Give one for each axis, or another --kind")) }
}

impl FetchArguments {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// How many coordinates go with a gather or with gradients.
    pub fn width(&self) -> Option<usize> {
        self.gather.map(|_| 2).or(self.dx.as_ref().map(|dx| dx.singles.len()))
    }

    pub fn lookup(&self, descriptor: &Descriptor) -> Result<Lookup> {
        self.lookup_in(descriptor.kind)
    }

    /// The fetch that these arguments make, at no coordinate yet.
    pub fn like(&self, kind: TextureKind, storage: Option<TextureStorage>) -> Result<Request> {
        let mut like = Request::default();
        (like.layer, like.lookup) = (self.layer, self.lookup_in(kind)?);
        if storage == Some(TextureStorage::Linear) && like.lookup == Lookup::Plain {
            like.lookup = Lookup::Index(0);
        }
        Ok(like)
    }

    fn lookup_in(&self, kind: TextureKind) -> Result<Lookup> {
        Ok(match (self.lod, self.dx.as_ref().zip(self.dy.as_ref()), self.gather) {
            (Some(lod), ..) => Lookup::Lod(lod),
            (_, Some((dx, dy)), _) => {
                [dx, dy].iter().try_for_each(|parts| check_count("a gradient", parts.singles.len(), kind))?;
                Lookup::Grad(padded(&dx.singles), padded(&dy.singles))
            }
            (.., Some(component)) => Lookup::Gather(component),
            _ => Lookup::Plain,
        })
    }
}

/// The arguments that differ from one fetch to the next, as columns of the same length.
pub(super) struct Fetches(Vec<(String, Table)>);

const NAMES: [&str; 6] = ["points", "index", "layer", "lod", "dx", "dy"];

fn whole(value: f64) -> Result<i32> {
    let cause = || format!("an index or a layer is a whole number that fits 32 bits, not {value}");
    let fits = f64::from(value as i32) == value;
    fits.then_some(value as i32).ok_or_else(|| Error::invalid(cause(), "Give it as the kernel's int holds it"))
}

impl Fetches {
    pub fn at(all: &[Parts]) -> Result<Self> {
        let width = all.first().map_or(3, |parts| parts.singles.len());
        if all.iter().any(|parts| parts.singles.len() != width) {
            return Err(Error::invalid("the coordinates differ in length", "Give each --at as many values"));
        }
        // A lone whole number may be an index, and rounds to the same f32 either way.
        let exact = |parts: &Parts| match parts.singles[..] {
            [_] if whole(parts.first).is_ok() => vec![parts.first],
            _ => parts.singles.iter().map(|&part| part.into()).collect(),
        };
        Ok(Self::of_points(width, all.iter().flat_map(exact).collect()))
    }

    pub fn of_points(width: usize, values: Vec<f64>) -> Self {
        let table = Table { shape: vec![values.len() / width, width], dtype: DataType::F32, values };
        Self(vec![("points".into(), table)])
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::read_unnamed(path).map_err(|error| error.in_file(path))
    }

    fn read_unnamed(path: &Path) -> Result<Self> {
        let mut columns = Vec::new();
        for (name, mut table) in read_tables(path, &NAMES)? {
            // A bare array of three numbers is one point.
            if name.is_none() && table.shape == [3] {
                table.shape.insert(0, 1);
            }
            let name = name.unwrap_or("points".into());
            let is_vector = ["points", "dx", "dy"].contains(&name.as_str());
            table.shape = match table.shape[..] {
                [count] | [count, 1] => vec![count, 1],
                [count, width @ (2 | 3)] if is_vector => vec![count, width],
                _ => {
                    let wanted = if is_vector { "[n, 3], [n, 2] or [n, 1]" } else { "[n]" };
                    let cause = format!("{name} must be an {wanted} array, and this one's shape is {:?}", table.shape);
                    return Err(Error::invalid(cause, "Save one row for each fetch, with x first"));
                }
            };
            if table.dtype != DataType::F32 && (is_vector || name == "lod") {
                let dtype = table.dtype;
                terminal::tell(
                    "note",
                    format!("the {name} are {dtype}, and a fetch takes f32, so they are rounded to that"),
                );
            }
            columns.push((name, table));
        }
        let fetches = Self(columns);
        let has = |name| fetches.column(name).is_some();
        let cause = match () {
            () if has("points") == has("index") => "it needs either an array named points or one named index",
            () if has("dx") != has("dy") => "it has only one of dx and dy",
            () if has("dx") && has("lod") => "it has both lod and gradients",
            () if fetches.0.iter().any(|(_, table)| table.shape[0] != fetches.count()) => "its arrays differ in length",
            () => return Ok(fetches),
        };
        Err(Error::invalid(cause, "Save the arguments of one call, with a row for each fetch"))
    }

    fn column(&self, name: &str) -> Option<&Table> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, table)| table)
    }

    fn count(&self) -> usize {
        self.0[0].1.shape[0]
    }

    /// How many values each coordinate has.
    pub fn width(&self) -> usize {
        self.column("points").map_or(1, |points| points.shape[1])
    }

    pub fn has(&self, name: &str) -> bool {
        self.column(name).is_some()
    }

    /// Whether they differ in nothing but their coordinates.
    pub fn has_only_points(&self) -> bool {
        self.0.len() == 1 && self.has("points")
    }

    pub fn requests(&self, arguments: &FetchArguments, descriptor: &Descriptor) -> Result<Vec<Request>> {
        self.requests_in(arguments, descriptor.kind, Some(descriptor.storage))
    }

    pub fn requests_in(
        &self,
        arguments: &FetchArguments,
        kind: TextureKind,
        storage: Option<TextureStorage>,
    ) -> Result<Vec<Request>> {
        let lookup = arguments.lookup_in(kind)?;
        let [points, index, layer, lod, dx, dy] = NAMES.map(|name| self.column(name));
        check_count("a coordinate", self.width(), kind)?;
        [dx, dy].iter().flatten().try_for_each(|table| check_count("a gradient", table.shape[1], kind))?;
        let index = index.or(points.filter(|_| storage == Some(TextureStorage::Linear)));
        let functions = [index.is_some(), lod.is_some(), dx.is_some(), lookup != Lookup::Plain];
        if functions.iter().filter(|&&is_named| is_named).count() > 1 || layer.and(arguments.layer).is_some() {
            let fix = "Give one layer, and only one of an index, a LOD, gradients and a component";
            return Err(Error::invalid("no fetch takes all of these arguments", fix));
        }
        let request = |i: usize| {
            let row = |table: &Table| {
                let parts = &table.values[i * table.shape[1]..][..table.shape[1]];
                crate::Coordinate::from_fn(|axis| parts.get(axis as usize).map_or(0.0, |&part| part as f32))
            };
            let lookup = match (index, lod, dx.zip(dy)) {
                (Some(index), ..) => Lookup::Index(whole(index.values[i])?),
                (_, Some(lod), _) => Lookup::Lod(lod.values[i] as f32),
                (.., Some((dx, dy))) => Lookup::Grad(row(dx), row(dy)),
                _ => lookup,
            };
            let layer = layer.map(|layer| whole(layer.values[i])).transpose()?.or(arguments.layer);
            Ok(Request { at: points.map(row).unwrap_or_default(), layer, lookup, non_exhaustive: () })
        };
        (0..self.count()).map(request).collect()
    }
}
