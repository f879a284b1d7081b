//! Five questions that people have asked, each set up with its mistake.

use crate::error::Result;
use crate::named::named_enum;
use crate::{
    AddressMode, Axis, Coordinate, CopyOptions, Filter, Header, HostOrder, PerAxis, ReadMode, Scalar, Size,
    TextureOptions, Volume,
};

named_enum! {
    /// A built-in example.
    #[non_exhaustive]
    Example, "an example" {
        /// A latitude-longitude field whose resampled values are nonsense.
        Regrid = "regrid",
        /// Three channels, and an address mode that was never set.
        Channels = "channels",
        /// An array that reads correctly only as (z, y, x).
        AxisOrder = "axis-order",
        /// Two volumes in pitched memory.
        Pitched = "pitched",
        /// Bytes 1 to 16 that come back as 193, 145 and 129.
        Dither = "dither",
    }
}

/// An example's data, and the settings of the program that went wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// The host array, before the copy.
    pub volume: Volume,
    /// A second host array of the same layout, to compare or combine with the first.
    pub second: Option<Volume>,
    /// The program's copy.
    pub copy: CopyOptions,
    /// The program's texture.
    pub texture: TextureOptions,
    /// A coordinate at which the mistake shows.
    pub at: Coordinate,
    /// What the program printed, for [`Transcript::parse`](crate::Transcript::parse).
    pub printed: Option<String>,
}

impl Example {
    /// The symptom, in a few words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Regrid => "The regridding that returns nonsense",
            Self::Channels => "More than one channel",
            Self::AxisOrder => "It works only as (z, y, x)",
            Self::Pitched => "Add two volumes, and sum one",
            Self::Dither => "Values 1 to 16 come back as 193, 145, 129",
        }
    }

    /// What to look at, and what to try.
    pub fn guidance(self) -> &'static str {
        match self {
            Self::Regrid => {
                "This program has three mistakes, and each hides the next. The copy is given the depth as its slice \
                 height, the host array is declared [x][y][z], and the normalized sampler is given degrees. Apply each \
                 fix in turn, and the probe goes from an error to 800 to a value between its neighbours."
            }
            Self::Channels => {
                "The data have three channels, and CUDA has only 1, 2 or 4, so pad them to four. Then look past the \
                 last slice: border was set on x and y only, and z repeats its edge instead."
            }
            Self::AxisOrder => {
                "The array is indexed a[x][y][z], but a texture's x is the index that varies fastest, which in C is \
                 the last. Each value here spells its own indices, so the probe at (10, 20, 30) shows that it reads \
                 a[30][20][10]. Pass (z, y, x), or transpose the array."
            }
            Self::Pitched => {
                "A and B have rows of 6 values, padded to 8, and the copy was given the width of a row as its pitch. \
                 The rows shear, and the array's sum is not the host's. Mend the pitch, then add or subtract B."
            }
            Self::Dither => {
                "Turning on normalized coordinates replaced the flag that reads texels as integers. The fetch now \
                 returns the float v / 255, and the kernel keeps its low byte. The diagnosis finds this from the \
                 printed bytes alone."
            }
        }
    }

    /// Makes its volumes.
    pub fn scene(self) -> Result<Scene> {
        match self {
            Self::Regrid => regrid(),
            Self::Channels => channels(),
            Self::AxisOrder => axis_order(),
            Self::Pitched => pitched(),
            Self::Dither => dither(),
        }
    }
}

impl Scene {
    fn new(volume: Volume, texture: TextureOptions, at: [f32; 3]) -> Self {
        Self { volume, second: None, copy: CopyOptions::default(), texture, at: at.into(), printed: None }
    }
}

/// The C array `a[shape[0]][shape[1]][shape[2]]`, from a formula in its three indices.
fn array<T: Scalar, const CHANNELS: usize>(
    [slices, rows, columns]: [usize; 3],
    texel: impl Fn(usize, usize, usize) -> [T; CHANNELS],
) -> Result<Volume> {
    let size = Size::new(columns, rows, slices);
    let values: Vec<T> =
        (0..size.count()).flat_map(|n| texel(n / columns / rows, n / columns % rows, n % columns)).collect();
    Volume::from_values(size, CHANNELS, &values)
}

fn regrid() -> Result<Scene> {
    let field = array([5, 4, 2], |i, j, k| [(100 * (i + j + k)) as f32])?;
    let mut header = Header::clone(field.header());
    let axes = [
        (Axis::Z, "longitude", vec![0.0, 3.0, 6.0, 9.0, 12.0]),
        (Axis::Y, "latitude", vec![90.0, 87.0, 84.0, 81.0]),
        (Axis::X, "level", vec![1.0, 12.0]),
    ];
    for (axis, name, coordinates) in axes {
        header.geometry.axes[axis].name = Some(name.into());
        header.geometry.set_coordinates(axis, coordinates);
    }
    let copy = CopyOptions {
        extent: Some(Size::new(5, 4, 2)),
        pitch: Some(20),
        slice_height: Some(2),
        declared: HostOrder::Xyz,
        ..Default::default()
    };
    let texture = TextureOptions { normalized: true, ..Default::default() };
    Ok(Scene { copy, ..Scene::new(Volume::from_bytes(header, field.bytes())?, texture, [3.75, 86.25, 6.5]) })
}

fn channels() -> Result<Scene> {
    let colours = array([4, 8, 8], |z, y, x| [(x + 1) as f32 / 8.0, (y + 1) as f32 / 8.0, (z + 1) as f32 / 4.0])?;
    let address = PerAxis::new(AddressMode::Border, AddressMode::Border, AddressMode::Wrap);
    Ok(Scene::new(colours, TextureOptions { channels: Some(3), address, ..Default::default() }, [3.5, 5.5, 4.5]))
}

fn axis_order() -> Result<Scene> {
    let indices = array([128; 3], |x, y, z| [(1_000_000 * x + 1000 * y + z) as u32])?;
    let copy = CopyOptions { declared: HostOrder::Xyz, ..Default::default() };
    let texture = TextureOptions { filter: Filter::Point, ..Default::default() };
    Ok(Scene { copy, ..Scene::new(indices, texture, [10.5, 20.5, 30.5]) })
}

fn pitched() -> Result<Scene> {
    let padded = |value: fn(usize, usize, usize) -> usize| {
        array([3, 4, 8], |z, y, x| [if x < 6 { value(x, y, z) as f32 } else { 0.0 }])
    };
    let (a, b) = (padded(|x, y, z| 1 + x + 10 * y + 100 * z)?, padded(|x, y, z| 1 + (x + y + z) % 2)?);
    let copy = CopyOptions { extent: Some(Size::new(6, 4, 3)), pitch: Some(24), ..Default::default() };
    Ok(Scene { copy, second: Some(b), ..Scene::new(a, TextureOptions::default(), [2.5, 2.5, 1.5]) })
}

fn dither() -> Result<Scene> {
    let texture = TextureOptions {
        normalized: true,
        address: PerAxis::splat(AddressMode::Wrap),
        filter: Filter::Point,
        read: Some(ReadMode::NormalizedFloat),
        ..Default::default()
    };
    let line = |n: u8| {
        let low_byte = (f32::from(n + 1) / 255.0).to_bits() as u8;
        format!("tex3D({}, {}, 0) = {low_byte}\n", f32::from(n % 4) / 4.0, f32::from(n / 4) / 4.0)
    };
    let matrix = array([1, 4, 4], |_, y, x| [(1 + x + 4 * y) as u8])?;
    Ok(Scene { printed: Some((0..16).map(line).collect()), ..Scene::new(matrix, texture, [0.625, 0.125, 0.5]) })
}
