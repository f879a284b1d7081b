//! Which descriptors CUDA refuses, and with which error. The sizes are Hopper's.

use super::descriptor::Descriptor;
use super::kind::{Api, TextureKind, TextureStorage};
use super::options::Setup;
use super::packing::Packing;
use super::sampler::{Filter, ReadMode};
use crate::error::{Error, Result};
use crate::setting::{API, AXES, FORMAT, KIND, PERMUTE, RESAMPLE, STORAGE};
use crate::volume::{Size, Volume};

const PITCH_ALIGNMENT: usize = 32;
const LONGEST_PITCH: usize = 2_097_120;

/// Both APIs refuse it with their error 1.
fn invalid_value(api: Api, cause: impl Into<String>, fix: impl Into<String>) -> Result<()> {
    let name = if api == Api::Driver { "CUDA_ERROR_INVALID_VALUE" } else { "cudaErrorInvalidValue" };
    Err(Error::Refused { name, cause: cause.into(), fix: fix.into() })
}

/// The only one that the runtime accepts for it.
pub(super) fn read_mode_of(packing: Packing) -> ReadMode {
    match packing {
        Packing::Bc6h | Packing::Bc6hSigned | Packing::Rgb10a2 => ReadMode::Element,
        _ => ReadMode::NormalizedFloat,
    }
}

pub(super) fn usual_pitch(row_bytes: usize) -> usize {
    row_bytes.next_multiple_of(512).min(LONGEST_PITCH.max(row_bytes))
}

pub(super) fn check(descriptor: &Descriptor) -> Result<()> {
    check_texels(descriptor)?;
    check_shape(descriptor)?;
    check_memory(descriptor)?;
    check_size(descriptor)
}

fn check_texels(&Descriptor { mut setup, packing, api, kind, .. }: &Descriptor) -> Result<()> {
    match (packing, api) {
        (Some(packing), Api::Runtime) if setup.sampler.read != read_mode_of(packing) => Err(Error::Refused {
            name: "cudaErrorInvalidNormSetting",
            cause: format!("the runtime does not read {packing} in the mode {}", setup.sampler.read),
            fix: format!("Read it as {}, or use {API} = driver", read_mode_of(packing)),
        }),
        (Some(_), _) => Ok(()),
        (None, Api::Runtime) if kind != TextureKind::ThreeD && setup.channels == 3 => Err(Error::Refused {
            name: "cudaErrorInvalidChannelDescriptor",
            cause: "a texel has 1, 2 or 4 channels, not 3".into(),
            fix: "Use 4 channels; the spare one reads as 0".into(),
        }),
        (None, Api::Runtime) => setup.check(),
        (None, Api::Driver) => {
            (setup.sampler.filter, setup.sampler.read) = (Filter::Point, ReadMode::Element);
            match Setup::check(&setup) {
                Err(Error::Refused { cause, fix, .. }) => invalid_value(api, cause, fix),
                other => other,
            }
        }
    }
}

fn check_shape(&Descriptor { kind, size, api, .. }: &Descriptor) -> Result<()> {
    let misfit = |has: &str, fix: &str| Err(Error::invalid(format!("a {kind} texture {has}, and this is {size}"), fix));
    match kind {
        TextureKind::OneD if size.y * size.z > 1 => misfit("is one row", "Use another kind, or one row of the data"),
        TextureKind::OneDLayered if size.y > 1 => {
            misfit("has one row in each layer, along z", &format!("Use {PERMUTE} = xzy to make each row a layer"))
        }
        TextureKind::TwoD if size.z > 1 => misfit(
            "is one slice",
            &format!(
                "Use {KIND} = 3d with three coordinates, {KIND} = 2d-layered, or {AXES} = yxc for an image with channels"
            ),
        ),
        _ if kind.is_cube() && size.x != size.y => {
            invalid_value(api, format!("a cube's faces are square, and this is {size}"), "Make them as high as wide")
        }
        TextureKind::Cube if size.z != 6 => invalid_value(
            api,
            format!("a cube has 6 faces, not {}", size.z),
            format!("Give 6 slices, or use {KIND} = cube-layered"),
        ),
        TextureKind::CubeLayered if !size.z.is_multiple_of(6) => {
            invalid_value(api, format!("{} faces are not whole cubes", size.z), "Give 6 slices for each layer")
        }
        _ => Ok(()),
    }
}

fn check_memory(descriptor: &Descriptor) -> Result<()> {
    let Descriptor { kind, storage, packing, api, .. } = *descriptor;
    let is_array = storage.only_kind().is_none();
    if let Some(only) = storage.only_kind().filter(|&only| only != kind) {
        let cause = format!("{storage} memory holds a {only} texture, not a {kind} one");
        return Err(Error::invalid(cause, format!("Use {STORAGE} = array")));
    }
    if descriptor.seamless && !kind.is_cube() {
        return invalid_value(api, format!("the seamless flag is for cubes, and this is {kind}"), "Clear the flag");
    }
    if descriptor.gather_flag && (kind != TextureKind::TwoD || !is_array) {
        return invalid_value(api, "the gather flag is for 2D arrays that have no layers", "Clear the flag");
    }
    if let Some(packing) = packing.filter(|packing| packing.has_blocks() && (!is_array || kind.coordinates() == 1)) {
        let cause = format!("{packing} blocks need an array of two or more dimensions");
        return invalid_value(api, cause, format!("Use a 2D array, or unpack them with {FORMAT}"));
    }
    match descriptor.pitch {
        Some(_) if storage != TextureStorage::Pitched => {
            Err(Error::invalid(format!("{storage} storage has no pitch"), format!("Use {STORAGE} = pitched")))
        }
        Some(pitch) if pitch > LONGEST_PITCH => {
            invalid_value(api, format!("a pitch is at most {LONGEST_PITCH} bytes, not {pitch}"), "Use shorter rows")
        }
        Some(pitch) if !pitch.is_multiple_of(PITCH_ALIGNMENT) => invalid_value(
            api,
            format!("a pitch is a multiple of {PITCH_ALIGNMENT} bytes, and this one is {pitch}"),
            format!("Pad each row to {} bytes, or use cudaMallocPitch", pitch.next_multiple_of(PITCH_ALIGNMENT)),
        ),
        _ => Ok(()),
    }
}

/// A volume's size is left to the back end's [`super::Limits`].
fn check_size(descriptor: &Descriptor) -> Result<()> {
    let Descriptor { kind, storage, size, setup, packing, api, .. } = *descriptor;
    let texel_bytes = if packing.is_some() { 4 } else { setup.channels * setup.format.bytes() };
    let largest = match (kind, storage) {
        (TextureKind::ThreeD, _) => return Ok(()),
        (_, TextureStorage::Linear) => Size::new(((1u64 << 32) / texel_bytes as u64).min(1 << 30) as usize, 1, 1),
        (_, TextureStorage::Pitched) => Size::new(131_072, 65000, 1),
        (TextureKind::OneD | TextureKind::TwoD, TextureStorage::Array) if !descriptor.gather_flag => {
            Size::new(131_072, 65536, 1)
        }
        _ => Size::new(32768, 32768, if kind.is_cube() { 2046 } else { 2048 }),
    };
    if size.x <= largest.x && size.y <= largest.y && size.z <= largest.z {
        return Ok(());
    }
    let cause = format!("a {kind} texture in {storage} storage must fit {largest}, and this is {size}");
    invalid_value(api, cause, format!("Make it smaller with {RESAMPLE}, which takes any size"))
}

pub(super) fn check_levels(descriptor: &Descriptor, levels: &[Volume]) -> Result<()> {
    let most = descriptor.kind.full_chain(descriptor.size);
    if descriptor.levels > most {
        let cause = format!("a texture of {} has at most {most} levels, not {}", descriptor.size, descriptor.levels);
        return Err(Error::invalid(cause, "End the chain at the level of one texel"));
    }
    for (number, level) in levels.iter().enumerate().take(descriptor.levels) {
        let (found, wanted) = (level.header().size, descriptor.level_size(number));
        if found != wanted {
            let cause = format!("level {number} of this {} texture is {wanted}, not {found}", descriptor.kind);
            return Err(Error::invalid(cause, "Halve each axis from one level to the next, rounding down"));
        }
    }
    Ok(())
}
