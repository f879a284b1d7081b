//! A texture's memory, format and flags, as a generated program spells them.

use super::Language;
use super::spelling::{channel_kind, driver_format};
use crate::cuda::format_of;
use crate::present::numbers;
use crate::texture::{Api, Descriptor, Packing, ReadMode, TextureKind, TextureStorage};

/// Whether its texels come a level at a time, in sizes other than the texture's.
pub(super) fn is_chain(descriptor: &Descriptor) -> bool {
    descriptor.storage == TextureStorage::Mipmapped || has_blocks(descriptor)
}

pub(super) fn has_blocks(descriptor: &Descriptor) -> bool {
    descriptor.packing.is_some_and(|packing| packing != Packing::Rgb10a2)
}

/// Answers a template's conditions.
pub(super) fn holds(descriptor: &Descriptor, condition: &str) -> bool {
    let Descriptor { kind, storage, packing, api, seamless, .. } = *descriptor;
    match condition {
        "memory" => storage.only_kind().is_some(),
        "chain" => is_chain(descriptor),
        "blocks" => has_blocks(descriptor),
        "high" => kind.coordinates() > 1,
        "deep" => !matches!(kind, TextureKind::OneD | TextureKind::TwoD),
        "driver" => api == Api::Driver,
        "srgb" => descriptor.srgb,
        "seamless" => seamless,
        // What CuPy has classes for.
        "wrapped" => {
            api == Api::Runtime
                && packing.is_none()
                && !is_chain(descriptor)
                && !seamless
                && kind != TextureKind::OneDLayered
        }
        _ => condition == storage.name(),
    }
}

/// The ends of its names in the runtime and in the driver, and the channel bits that the runtime wants with it.
fn packed_format(packing: Packing) -> (&'static str, &'static str, [usize; 4]) {
    match packing {
        Packing::Bc1 => ("UnsignedBlockCompressed1", "BC1_UNORM", [8; 4]),
        Packing::Bc2 => ("UnsignedBlockCompressed2", "BC2_UNORM", [8; 4]),
        Packing::Bc3 => ("UnsignedBlockCompressed3", "BC3_UNORM", [8; 4]),
        Packing::Bc4 => ("UnsignedBlockCompressed4", "BC4_UNORM", [8, 0, 0, 0]),
        Packing::Bc4Signed => ("SignedBlockCompressed4", "BC4_SNORM", [8, 0, 0, 0]),
        Packing::Bc5 => ("UnsignedBlockCompressed5", "BC5_UNORM", [8, 8, 0, 0]),
        Packing::Bc5Signed => ("SignedBlockCompressed5", "BC5_SNORM", [8, 8, 0, 0]),
        Packing::Bc6h => ("UnsignedBlockCompressed6H", "BC6H_UF16", [16, 16, 16, 0]),
        Packing::Bc6hSigned => ("SignedBlockCompressed6H", "BC6H_SF16", [16, 16, 16, 0]),
        Packing::Bc7 => ("UnsignedBlockCompressed7", "BC7_UNORM", [8; 4]),
        _ => ("UnsignedNormalized1010102", "UNORM_INT_101010_2", [10, 10, 10, 2]),
    }
}

/// Whether it is set, its value, and its name.
type Flag = (bool, u32, &'static str);

fn array_flags(descriptor: &Descriptor, [layered, cube, gather]: [&'static str; 3]) -> [Flag; 3] {
    [
        (descriptor.kind.is_layered(), 1, layered),
        (descriptor.kind.is_cube(), 4, cube),
        (descriptor.gather_flag, 8, gather),
    ]
}

fn sampler_flags(descriptor: &Descriptor) -> [Flag; 4] {
    let setup = &descriptor.setup;
    [
        (setup.sampler.normalized, 2, "CU_TRSF_NORMALIZED_COORDINATES"),
        (setup.sampler.read == ReadMode::Element && !setup.format.is_float(), 1, "CU_TRSF_READ_AS_INTEGER"),
        (descriptor.srgb, 0x10, "CU_TRSF_SRGB"),
        (descriptor.seamless, 0x40, "CU_TRSF_SEAMLESS_CUBEMAP"),
    ]
}

fn by_name(flags: &[Flag], none: &str, language: Language) -> String {
    let name = |&(_, value, name): &Flag| match language {
        // That one is newer than the bindings.
        Language::Rust if value == 0x40 => format!("{value:#X} /* {name} */"),
        Language::Rust => format!("sys::{name}"),
        _ => name.to_owned(),
    };
    flags.iter().filter(|flag| flag.0).map(name).reduce(|a, b| format!("{a} | {b}")).unwrap_or(none.into())
}

fn by_number(flags: &[Flag]) -> String {
    format!("{:#X}", flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum::<u32>())
}

/// `None` for a field that is not about the descriptor. `row_bytes` is the length of a row on the host.
pub(super) fn field(descriptor: &Descriptor, row_bytes: usize, name: &str, language: Language) -> Option<String> {
    let Descriptor { kind, storage, setup, size, pitch, .. } = *descriptor;
    let (sampler, packed) = (setup.sampler, descriptor.packing.map(packed_format));
    let (runtime_storage, driver_storage, storage_number) = match storage {
        TextureStorage::Mipmapped => ("MipmappedArray", "MIPMAPPED_ARRAY", 1),
        TextureStorage::Linear => ("Linear", "LINEAR", 2),
        TextureStorage::Pitched => ("Pitch2D", "PITCH2D", 3),
        _ => ("Array", "ARRAY", 0),
    };
    let of_runtime = array_flags(descriptor, ["cudaArrayLayered", "cudaArrayCubemap", "cudaArrayTextureGather"]);
    let of_driver =
        array_flags(descriptor, ["CUDA_ARRAY3D_LAYERED", "CUDA_ARRAY3D_CUBEMAP", "CUDA_ARRAY3D_TEXTURE_GATHER"]);
    let length = |condition, name| if holds(descriptor, condition) { name } else { "0" };
    // The end of a constant's name: cudaAddressModeWrap in the runtime, CU_TR_ADDRESS_MODE_WRAP in the driver.
    let constant = |value: &str| {
        let (first, rest) = value.split_at(if name.starts_with(char::is_uppercase) { value.len() } else { 1 });
        first.to_uppercase() + rest
    };
    Some(match &*name.to_lowercase() {
        "texture" if storage == TextureStorage::Array => format!("a {kind} texture"),
        "texture" => format!("a {kind} texture in {storage} storage"),
        // A chain has its own table, and the compiler warns of a length that is never used.
        "sizes" => {
            let all = [
                ("WIDTH", size.x, true),
                ("HEIGHT", size.y, holds(descriptor, "high")),
                ("DEPTH", size.z, holds(descriptor, "deep")),
            ];
            let used = all.into_iter().filter(|&(.., is_in_extent)| is_in_extent || !is_chain(descriptor));
            used.map(|(name, length, _)| format!("{name} = {length}")).collect::<Vec<_>>().join(", ")
        }
        "width" => size.x.to_string(),
        "height" => size.y.to_string(),
        "depth" => size.z.to_string(),
        "levels" => descriptor.levels.to_string(),
        "first_level" => if is_chain(descriptor) { "0" } else { "" }.into(),
        "units" => if has_blocks(descriptor) { "blocks of 4 x 4 texels" } else { "texels" }.into(),
        "z_meaning" if kind.is_cube() => " z is 6 * layer + face, of +x, -x, +y, -y, +z and -z.".into(),
        "z_meaning" => if kind.is_layered() { " z is the layer." } else { "" }.into(),
        "extent" => format!("WIDTH, {}, {}", length("high", "HEIGHT"), length("deep", "DEPTH")),
        "host_shape" => {
            let axes = [length("deep", "DEPTH"), length("high", "HEIGHT"), "WIDTH * CHANNELS"];
            axes.into_iter().filter(|&axis| axis != "0").collect::<Vec<_>>().join(", ")
        }
        "pitch" => pitch.unwrap_or(0).to_string(),
        // Under a short pitch the rows lie end to end, and the texture's rows overlap.
        "row_step" => pitch.unwrap_or(0).max(row_bytes).to_string(),
        "lengths" => pitch.map_or("memory.nbytes, 0, 0".into(), |pitch| format!("WIDTH, HEIGHT, {pitch}")),
        "storage" => runtime_storage.into(),
        "driver_storage" => driver_storage.into(),
        "storage_number" => storage_number.to_string(),
        "channel_bits" => {
            let plain = [0, 1, 2, 3].map(|channel| if channel < setup.channels { 8 * setup.format.bytes() } else { 0 });
            numbers::list(&packed.map_or(plain, |(.., bits)| bits), |bits| bits.to_string())
        }
        "kind" => packed.map_or(channel_kind(setup.format), |(name, ..)| name).into(),
        "driver_format" => packed.map_or(driver_format(setup.format), |(_, name, _)| name.into()),
        "format_number" => format!("{:#04X}", format_of(descriptor).0),
        "array_channels" => format_of(descriptor).1.to_string(),
        "array_flags" => by_name(&of_runtime, "cudaArrayDefault", language),
        "driver_array_flags" => {
            by_name(&of_driver, if language == Language::Cupy { "No flags." } else { "0" }, language)
        }
        "array_flags_number" => by_number(&of_driver),
        "driver_flags" => {
            by_name(&sampler_flags(descriptor), if language == Language::Cupy { "None." } else { "0" }, language)
        }
        "flags_number" => by_number(&sampler_flags(descriptor)),
        "address_x" => constant(sampler.address.x.name()),
        "address_y" => constant(sampler.address.y.name()),
        "address_z" => constant(sampler.address.z.name()),
        "filter" => constant(sampler.filter.name()),
        "mip_filter" => constant(descriptor.mip_filter.name()),
        // The runtime takes 10:10:10:2 only as its element type, and returns normalized floats all the same.
        "read" if sampler.read == ReadMode::Element || descriptor.packing == Some(Packing::Rgb10a2) => {
            "ElementType".into()
        }
        "read" => "NormalizedFloat".into(),
        "normalized" => u8::from(sampler.normalized).to_string(),
        "border" => numbers::list(&sampler.border, |value| language.float(value)),
        "lod_bias" => language.float(descriptor.lod_bias),
        "least_lod" => language.float(descriptor.lod_range[0]),
        "largest_lod" => language.float(descriptor.lod_range[1]),
        _ => return None,
    })
}
