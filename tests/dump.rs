//! Textures saved by `texelscope_dump`.
//!
//! An H200 wrote version1.nrrd through the driver API, from 5 x 4 x 3 random texels of two f16. version1.fetches has
//! what that texture returned: rows of x, y, z and two results, as little-endian 32-bit words. Never regenerate them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use texelscope::AddressMode::{Border, Clamp, Mirror, Wrap};
use texelscope::{Backend, Coordinate, DataType, Dataset, Filter, ReadMode, Size, Texture};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/dump/version1.nrrd");

fn open(path: impl AsRef<Path>) -> texelscope::Result<Dataset> {
    Dataset::open(path, &Default::default())
}

fn fetches() -> Vec<(Coordinate, [u32; 2])> {
    let bytes = include_bytes!("fixtures/dump/version1.fetches");
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    words.as_chunks().0.iter().map(|&[x, y, z, a, b]| ([x, y, z].map(f32::from_bits).into(), [a, b])).collect()
}

/// The fixture with some of its header replaced. Its values are long enough for any type.
fn edited(changes: &[(&str, &str)]) -> tempfile::NamedTempFile {
    let (header, values) = fixture_parts();
    let change = |header: String, &(old, new): &(&str, &str)| {
        assert!(header.contains(old), "{old}");
        header.replace(old, new)
    };
    save(&changes.iter().fold(header, change), &values)
}

fn fixture_parts() -> (String, Vec<u8>) {
    let bytes = std::fs::read(FIXTURE).unwrap();
    let (header, values) = bytes.split_at(bytes.len() - 5 * 4 * 3 * 2 * 4);
    (String::from_utf8(header.to_vec()).unwrap(), values.to_vec())
}

fn save(header: &str, values: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [header.as_bytes(), values].concat()).unwrap();
    file
}

fn command(name: &str, file: impl AsRef<Path>, arguments: &str) -> String {
    command_in(Path::new("."), name, file, arguments)
}

fn command_in(folder: &Path, name: &str, file: impl AsRef<Path>, arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
    command.arg(name).arg(file.as_ref()).args(["--backend", "cpu"]).args(arguments.split(' '));
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn version_1_opens_with_the_same_settings_and_bits() {
    let dataset = open(FIXTURE).unwrap();
    let options = dataset.texture_options().unwrap();
    let texture = Texture::new(&Backend::cpu(), &dataset.read_frame(0).unwrap(), &options).unwrap();
    let (setup, sampler) = (texture.setup(), texture.setup().sampler);
    assert_eq!((dataset.header().size, setup.format, setup.channels), (Size::new(5, 4, 3), DataType::F16, 2));
    assert_eq!((sampler.normalized, sampler.filter, sampler.read), (true, Filter::Linear, ReadMode::Element));
    assert_eq!(sampler.address.to_array(), [Wrap, Mirror, Border]);
    assert!(dataset.findings().is_empty() && dataset.notes().is_empty());
    let (points, bits): (Vec<_>, Vec<_>) = fetches().into_iter().unzip();
    assert_eq!((points.len(), texture.fetch(&points).unwrap()), (200, bits.concat()));
}

#[test]
fn flags_override_the_settings_one_at_a_time() {
    let (at, bits) = fetches()[0];
    let json: Value = command("sample", FIXTURE, &format!("--json --at {},{},{}", at.x, at.y, at.z)).parse().unwrap();
    assert_eq!(json["samples"][0]["texture"]["bits"][1], format!("0x{:08X}", bits[1]));
    let program = command("code", FIXTURE, "--for cuda --filter point");
    assert!(["FilterModePoint", "[1] = cudaAddressModeMirror", "Coords = 1"].iter().all(|part| program.contains(part)));
    let program = command("code", FIXTURE, "--for cuda --no-normalized --border 0");
    assert!(["FilterModeLinear", "{0.0f, 0.0f, 0.0f, 0.0f}", "Coords = 0"].iter().all(|part| program.contains(part)));
}

#[test]
fn resample_samples_as_the_dumped_texture_did() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.npy");
    let resample = |grid: &str| command_in(folder.path(), "resample", FIXTURE, &format!("{grid}--force -o out.npy"));
    assert!(resample("").contains("converted"));
    assert!(resample("--size 10,8,6 --dtype fetched ").contains("texture method"));
    let dump = open(FIXTURE).unwrap();
    let texture =
        Texture::new(&Backend::cpu(), &dump.read_frame(0).unwrap(), &dump.texture_options().unwrap()).unwrap();
    let corner = texture.fetch(&[Coordinate::new(0.05, 0.0625, 1.0 / 12.0)]).unwrap();
    assert_eq!(open(&out).unwrap().read_frame(0).unwrap().values::<f32>().unwrap()[0].to_bits(), corner[0]);
}

#[test]
fn the_uploaded_array_is_summed_beside_the_host() {
    let info: Value = command("info", FIXTURE, "--uploaded --json").parse().unwrap();
    let uploaded = &info["uploaded"];
    assert_eq!((&uploaded["verdict"], &uploaded["device"]["count"]), (&"same".into(), &120.into()));
    assert_eq!((&uploaded["device"], &uploaded["device"]["max"]), (&uploaded["host"], &info["max"]));
}

#[test]
fn each_unmodelled_setting_is_a_finding() {
    let integers = [("type: float", "type: uint32"), ("=f16", "=u32")];
    let signalling = [("=f16", "=f32"), ("0x00000000\n", "0x7F800001\n")];
    for (changes, word) in [
        (&[("flags:=0x00000002", "flags:=0x00000012")][..], "sRGB"),
        (&[("flags:=0x00000002", "flags:=0x00000102")], "0x100"),
        (&[("anisotropy:=0", "anisotropy:=8")], "anisotropy of 8"),
        (&[("mipmapped:=false", "mipmapped:=true")], "mipmaps"),
        (&[("reinterpreted:=false", "reinterpreted:=true")], "resource view"),
        (&integers, "blend u32"),
        (&signalling, "signalling"),
    ] {
        let json: Value = command("sample", edited(changes), "--json --at 0.5,0.5,0.5").parse().unwrap();
        let findings = json["samples"][0]["findings"].as_array().unwrap();
        let found: Vec<_> = findings.iter().filter(|finding| finding["id"] == "unmodelled-setting").collect();
        assert!(found.len() == 1 && found[0]["message"].as_str().unwrap().contains(word), "{word}: {found:?}");
    }
}

#[test]
fn a_2d_texture_has_no_address_mode_for_z() {
    let options = open(edited(&[("dimensions:=3", "dimensions:=2")])).unwrap().texture_options().unwrap();
    assert_eq!(options.address.to_array(), [Wrap, Mirror, Clamp]);
}

#[test]
fn halves_keep_every_bit() {
    let (header, mut values) = fixture_parts();
    let singles = [0xFF80_2000u32, 0x7F80_0000, 0x8000_0000, 0x3380_0000];
    values[..16].copy_from_slice(singles.map(u32::to_le_bytes).as_flattened());
    let volume = open(save(&header, &values)).unwrap().read_frame(0).unwrap();
    assert_eq!(volume.bytes()[..8], *[0xFC01u16, 0x7C00, 0x8000, 1].map(u16::to_ne_bytes).as_flattened());
    values[..4].copy_from_slice(&0.1f32.to_le_bytes());
    assert!(open(save(&header, &values)).unwrap().read_frame(0).unwrap_err().to_string().contains("0.1 is not one"));
}

#[test]
fn settings_that_cannot_be_read_are_refused() {
    for (old, new, cause) in [
        ("version:=1", "version:=3", "newer Texelscope"),
        ("filter:=linear", "filter:=cubic", "texelscope_filter cannot be"),
        ("wrap mirror border", "wrap mirror", "texelscope_address cannot be"),
        ("texelscope_read", "other_read", "no texelscope_read"),
    ] {
        let error = open(edited(&[(old, new)])).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(open(edited(&[("texelscope_", "other_")])).unwrap().texture_options().is_none());
}
