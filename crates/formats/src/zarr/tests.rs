use std::fs;

use super::*;
use crate::testing;
use crate::volume::{DataType, Header, Size};

fn store(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn plain_array(shape: &str, chunks: &str, more: &str) -> Vec<u8> {
    format!(r#"{{"zarr_format": 2, "shape": {shape}, "chunks": {chunks}, "compressor": null, {more}}}"#).into()
}

const BYTES: &str = r#""dtype": "|u1", "fill_value": 9, "order": "C""#;

#[test]
fn only_another_store_is_replaced() {
    let folder = store(&[("a.zarr/thesis.txt", b""), ("b.zarr/.zgroup", b"{}")]);
    let source = testing::counting(Header::new(Size::new(2, 2, 2), DataType::U8));
    assert!(WRITER.write(&source, &folder.path().join("a.zarr"), true).is_err());
    WRITER.write(&source, &folder.path().join("b.zarr"), true).unwrap();
}

#[test]
#[cfg(not(feature = "zarr"))]
fn a_build_without_the_feature_says_how_to_get_it() {
    let folder = store(&[(".zarray", &plain_array("[2]", "[2]", BYTES))]);
    assert!(testing::read(folder.path(), &Hints::default()).unwrap_err().to_string().contains("--features zarr"));
}

#[cfg(feature = "zarr")]
mod reading {
    use super::*;
    use crate::volume::{Geometry, PerAxis, Space, World};

    fn read(folder: &tempfile::TempDir, name: &str) -> Result<(Header, Vec<f64>)> {
        testing::read(&folder.path().join(name), &Hints::default())
    }

    /// Checks that the store reads the same from each kind of zip archive.
    fn check_zipped(folder: &tempfile::TempDir) {
        let expected = read(folder, "").unwrap();
        for (is_deflated, prefix) in [(false, ""), (true, ""), (false, "a b.zarr/"), (true, "./data/a.zarr/")] {
            let name = |path: &Path| format!("{prefix}{}", path.strip_prefix(folder.path()).unwrap().display());
            let paths = testing::files_under(folder.path());
            let files: Vec<_> = paths.iter().map(|path| (name(path), fs::read(path).unwrap())).collect();
            let mut files: Vec<_> = files.iter().map(|(name, content)| (&name[..], &content[..])).collect();
            files.push(("__MACOSX/.zgroup", b"not JSON"));
            assert_eq!(testing::read_bytes(&testing::zip(is_deflated, &files)).unwrap(), expected, "{prefix}");
        }
    }

    /// Checks that the store is refused, by name, while any one of its files or folders is a dead link.
    fn check_dead_links(folder: &tempfile::TempDir, names: &[&str]) {
        #[cfg(unix)]
        for name in names {
            let (path, annex) = (folder.path().join(name), tempfile::tempdir().unwrap());
            fs::rename(&path, annex.path().join("away")).unwrap();
            std::os::unix::fs::symlink(annex.path().join("content"), &path).unwrap();
            let said = read(folder, "").unwrap_err().to_string();
            assert!(said.contains(&format!("{name}: ")) && said.contains("is a link to"), "{name}: {said}");
            fs::rename(annex.path().join("away"), annex.path().join("content")).unwrap();
            read(folder, "").unwrap();
            fs::remove_file(&path).and_then(|()| fs::rename(annex.path().join("content"), &path)).unwrap();
        }
    }

    #[test]
    fn in_a_zip_the_last_entry_counts_and_its_checksum_is_checked() {
        let array = plain_array("[4]", "[2]", BYTES);
        let mut zip = testing::zip(false, &[(".zarray", &array), ("0", b"ab"), ("~", b"yz")]);
        assert_eq!(testing::read_bytes(&zip).unwrap().1, [97.0, 98.0, 9.0, 9.0]);
        // The writer refuses to repeat a name.
        for before in [&b"~yz"[..], b"~PK\x05\x06"] {
            let at = zip.windows(before.len()).position(|bytes| bytes == before).unwrap();
            zip[at] = b'0';
        }
        assert_eq!(testing::read_bytes(&zip).unwrap().1, [121.0, 122.0, 9.0, 9.0]);
        let at = zip.windows(3).position(|bytes| bytes == b"0yz").unwrap();
        zip[at + 1] = b'x';
        assert!(testing::read_bytes(&zip).unwrap_err().to_string().contains("checksum of 0 is wrong"));
        let two = testing::zip(true, &[("a/.zarray", &array), ("b/.zarray", &array)]);
        assert!(testing::read_bytes(&two).unwrap_err().to_string().contains("2 Zarr stores: a, b"));
    }

    #[test]
    fn every_type_is_written_and_read() {
        for &dtype in DataType::ALL {
            testing::round_trip(Header { channels: 2, frames: 3, ..Header::new(Size::new(5, 4, 3), dtype) }, "a.zarr");
        }
    }

    #[test]
    fn partial_chunks_and_geometry_are_written() {
        let steps = PerAxis::new(World::new(-2.0, 0.0, 0.0), World::new(0.0, 0.5, 0.0), World::new(0.0, 0.0, 3.0));
        let mut geometry = Geometry::from_steps(Some(World::new(1.0, 2.0, 3.0)), steps, Some(Space::Ras));
        geometry.set_unit("um");
        let header = Header { geometry, ..Header::new(Size::new(130, 129, 65), DataType::U8) };
        let found = testing::round_trip(header.clone(), "a.zarr").geometry;
        assert_eq!(found.index_to_world(), header.geometry.index_to_world());
        assert_eq!((found.space, found.axes.x.unit.as_deref()), (Some(Space::Ras), Some("um")));
    }

    #[test]
    fn an_absent_chunk_holds_the_fill_which_is_still_data() {
        let array = plain_array("[2, 3]", "[2, 2]", r#""dtype": ">i2", "fill_value": -2, "order": "F""#);
        let folder = store(&[(".zarray", &array), ("0.0", &[0, 1, 0, 2, 0, 3, 0, 4])]);
        let (header, values) = read(&folder, ".zarray").unwrap();
        assert_eq!((header.fill, values), (None, vec![1.0, 3.0, -2.0, 2.0, 4.0, -2.0]));
    }

    #[test]
    fn a_cut_chunk_says_so() {
        let folder = store(&[(".zarray", &plain_array("[4]", "[4]", BYTES)), ("0", &[1, 2, 3])]);
        assert!(read(&folder, "").unwrap_err().to_string().contains("cut short"));
    }

    #[test]
    fn a_chunk_larger_than_a_slab_is_streamed_and_its_length_checked() {
        let array = plain_array("[2, 3]", "[2, 5000000]", r#""dtype": ">i2", "fill_value": 0, "order": "C""#);
        let mut chunk = vec![0; 20_000_001];
        chunk[..6].copy_from_slice(&[0, 1, 0, 2, 0, 3]);
        chunk[10_000_000..][..6].copy_from_slice(&[1, 0, 0, 5, 0, 6]);
        let first = |length: usize| read(&store(&[(".zarray", &array), ("0.0", &chunk[..length])]), "");
        assert_eq!(first(20_000_000).unwrap().1, [1.0, 2.0, 3.0, 256.0, 5.0, 6.0]);
        assert!(first(19_999_999).unwrap_err().to_string().contains("cut short"));
        assert!(first(20_000_001).unwrap_err().to_string().contains("holds more"));
    }

    #[test]
    fn xarray_gives_names_coordinates_and_a_fill() {
        let folder = store(&[
            (".zgroup", br#"{"zarr_format": 2}"#),
            ("heat/.zarray", &plain_array("[1, 2]", "[1, 2]", BYTES)),
            ("heat/.zattrs", br#"{"_ARRAY_DIMENSIONS": ["lat", "lon"], "low": -Infinity, "units": "\"NaN"}"#),
            ("lon/.zarray", &plain_array("[2]", "[2]", BYTES)),
            ("lon/.zattrs", br#"{"_ARRAY_DIMENSIONS": ["lon"]}"#),
            ("lon/0", &[10, 30]),
        ]);
        for name in ["", "heat", "heat/.zattrs"] {
            let (header, _) = read(&folder, name).unwrap();
            assert_eq!((header.fill, header.value_unit.as_deref()), (Some(9.0), Some("\"NaN")));
            assert_eq!(header.geometry.axes.x.coordinates, Some(vec![10.0, 30.0]));
        }
        check_zipped(&folder);
        check_dead_links(&folder, &[".zgroup", "heat/.zarray", "heat/.zattrs", "lon", "lon/.zarray", "lon/0"]);
    }

    #[test]
    fn a_checksum_inside_a_shard_is_compared() {
        let array =
            br#"{"zarr_format": 3, "node_type": "array", "shape": [1, 27], "data_type": "uint8", "fill_value": 7,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [1, 18]}},
            "chunk_key_encoding": {"name": "default"},
            "codecs": [{"name": "sharding_indexed", "configuration": {"chunk_shape": [1, 9],
                "codecs": [{"name": "bytes"}, {"name": "crc32c"}],
                "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}]}}]}"#;
        let open = |chunk: &[u8]| {
            // The checksum is that of "123456789". The first chunk and the second shard were never written.
            let index = [u64::MAX, u64::MAX, 0, 13].map(u64::to_le_bytes);
            let shard = [chunk, &0xE306_9283u32.to_le_bytes(), index.as_flattened()].concat();
            read(&store(&[("zarr.json", array), ("c/0/0", &shard)]), "zarr.json").map(|(_, values)| values)
        };
        assert_eq!(
            open(b"123456789").unwrap(),
            [[7; 9], *b"123456789", [7; 9]].concat().into_iter().map(f64::from).collect::<Vec<_>>()
        );
        assert!(open(b"123456780").unwrap_err().to_string().contains("checksum"));
    }

    #[test]
    fn a_sharded_pyramid_opens_at_its_finest_level() {
        let group = br#"{"zarr_format": 3, "node_type": "group", "attributes": {"ome": {"multiscales": [{
            "axes": [{"name": "y", "type": "space"}, {"name": "x", "type": "space", "unit": "nanometer"}],
            "coordinateTransformations": [{"type": "scale", "scale": [1, 10]}],
            "datasets": [{"path": "fine", "coordinateTransformations": [
                {"type": "scale", "scale": [2, 3]}, {"type": "translation", "translation": [4, 5]}]},
                {"path": "coarse"}]}]}}}"#;
        let array = br#"{"zarr_format": 3, "node_type": "array", "shape": [1, 3], "data_type": "uint8", "fill_value": 0,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [1, 4]}},
            "chunk_key_encoding": {"name": "default"},
            "codecs": [{"name": "sharding_indexed", "configuration": {"chunk_shape": [1, 2], "codecs": [{"name": "bytes"}],
                "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}]}}]}"#;
        let shard = [&[3, 0, 1, 2], [2u64, 2, 0, 2].map(u64::to_le_bytes).as_flattened()].concat();
        let folder = store(&[
            ("zarr.json", group),
            ("coarse/zarr.json", array),
            ("fine/zarr.json", array),
            ("fine/c/0/0", &shard),
        ]);
        let (header, values) = read(&folder, "zarr.json").unwrap();
        assert_eq!(values, [1.0, 2.0, 3.0]);
        assert_eq!(header.geometry.world_at(PerAxis::new(1.0, 1.0, 0.0)), World::new(80.0, 6.0, 0.0));
        assert_eq!(header.geometry.axes.x.unit.as_deref(), Some("nm"));
        check_zipped(&folder);
        check_dead_links(&folder, &["fine/zarr.json", "fine/c", "fine/c/0", "fine/c/0/0"]);
    }
}
