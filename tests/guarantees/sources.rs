//! A result comes from one sound version of its source, or there is none.

use std::fs;
use std::io::Write;

use texelscope::{Dataset, Size, Volume};

use crate::folder::*;

const SIZE: Size = Size::new(128, 128, 32);

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).and_then(|()| encoder.finish()).unwrap()
}

fn zlib(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).and_then(|()| encoder.finish()).unwrap()
}

fn bzip2(content: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(content).and_then(|()| encoder.finish()).unwrap()
}

/// Checks that each command takes `name`, but not once a bit that is `back` bytes from the end of `file` is changed.
#[track_caller]
fn check_sum(folder: &Folder, name: &str, file: &str, mut content: Vec<u8>, back: usize) {
    // None of them needs the last value.
    let lines = [
        format!("resample {name} --frame 0 --matrix 1,0,0,0,0,1,0,0,0,0,1,0 --size 1,1,1 -o corner.npy --force"),
        format!("slice {name} --index 0 -o corner.png --force"),
        format!("sample {name} --at 0,0,0 -o corner.npy --force"),
        format!("compare {name} {name} --frame 0 --sum corner.npy --force"),
    ];
    fs::write(folder.path(file), &content).unwrap();
    folder.stdout(&lines[0]);
    let at = content.len() - back;
    content[at] ^= 1;
    fs::write(folder.path(file), content).unwrap();
    let before = folder.contents();
    for line in lines {
        let message = refusal(&mut folder.command(&line));
        assert!(message.contains("damaged") && folder.contents() == before, "{line}: {message}");
    }
}

#[test]
fn a_gzip_wrapper_is_checked_around_every_format() {
    for name in ["a.nii", "a.nrrd", "a.mha", "a.mrc", "a.nc", "a.tif", "a.vti", "a.npy", "a.dds", "a.ktx2"] {
        let folder = Folder::new();
        let content = fs::read(folder.save(noise(SIZE), name)).unwrap();
        check_sum(&folder, "a.gz", "a.gz", gzip(&content), 8);
    }
    let numbers = "1 ".repeat(8) + &" ".repeat(1 << 20);
    for header in [
        "a\nb\n0 0 0 0\n2 1 0 0\n2 0 1 0\n2 0 0 1\n",
        "object 1 class gridpositions counts 2 2 2\nobject 2 class array type float rank 0 items 8 data follows\n",
        "NRRD0004\ntype: float\ndimension: 3\nsizes: 2 2 2\nencoding: text\n\n",
    ] {
        check_sum(&Folder::new(), "a.gz", "a.gz", gzip((header.to_owned() + &numbers).as_bytes()), 8);
    }
}

#[test]
fn a_checksum_is_checked_whatever_the_grid_or_frame() {
    let (folder, values) = (Folder::new(), noise(SIZE).bytes().to_vec());
    let nrrd = |more: &str| {
        format!("NRRD0004\ntype: uchar\ndimension: 4\nsizes: 128 128 16 2\nkinds: space space space time\n{more}\n\n")
    };
    let meta =
        "NDims = 3\nDimSize = 128 128 32\nElementType = MET_UCHAR\nCompressedData = True\nElementDataFile = LOCAL\n";
    for (header, data, back) in [
        (nrrd("encoding: gzip"), gzip(&values), 8),
        (nrrd("encoding: bzip2"), bzip2(&values), 3),
        (meta.to_owned(), zlib(&values), 1),
    ] {
        let content = [header.as_bytes(), &data].concat();
        check_sum(&folder, "a.bin", "a.bin", content.clone(), back);
        check_sum(&folder, "a.bin", "a.bin", gzip(&content), 8);
    }
    fs::write(folder.path("a.nhdr"), nrrd("encoding: gzip\ndata file: a.bin")).unwrap();
    check_sum(&folder, "a.nhdr", "a.bin", gzip(&values), 8);

    let array = fs::read(folder.save(noise(SIZE), "a.npy")).unwrap();
    for method in [zip::CompressionMethod::Stored, zip::CompressionMethod::Deflated] {
        let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        writer.start_file("a.npy", zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(&array).unwrap();
        check_sum(&folder, "a.npz", "a.npz", writer.finish().unwrap().into_inner(), 1000);
    }
}

/// Opens a volume of ones in each format, lets `change` turn it into the twos at another path, and tries to read it.
fn check_change(change: impl Fn(&Folder, &Folder, &str)) {
    let volume = |value: u8| Volume::from_values(Size::new(8, 8, 4), 1, &[value; 256]).unwrap();
    for name in output_names().filter(|name| can_be_read(name)) {
        let (old, new, outputs) = (Folder::new(), Folder::new(), Folder::new());
        let dataset = Dataset::open(old.save(volume(1), &name), &Default::default()).unwrap();
        new.save(volume(2), &name);
        change(&old, &new, &name);
        let errors = [export(&dataset, &outputs.path("copy.npy")).err(), dataset.read_frame(0).err()];
        assert!(errors.iter().all(Option::is_some) && !outputs.path("copy.npy").exists(), "{name}");
        let said = errors[0].as_ref().unwrap().to_string();
        // A compressed stream may no longer make sense from where its reader was.
        assert!(said.contains("changed or replaced") || name.ends_with("gz") || name.ends_with("vti"), "{said}");
    }
}

#[test]
fn a_source_that_is_rewritten_in_place_is_an_error() {
    check_change(|old, new, _| {
        for path in entries_under(new.root()) {
            let twin = old.root().join(path.strip_prefix(new.root()).unwrap());
            // Only the files that hold values are touched.
            if let Some(content) = fs::read(&path).ok().filter(|content| *content != fs::read(&twin).unwrap()) {
                let mut file = fs::File::create(twin).unwrap();
                file.write_all(&content).and_then(|()| file.set_modified(std::time::UNIX_EPOCH)).unwrap();
            }
        }
    });
}

#[cfg(unix)]
#[test]
fn a_source_that_is_replaced_is_an_error() {
    check_change(|old, new, _| {
        for entry in fs::read_dir(new.root()).unwrap().map(Result::unwrap) {
            let twin = old.root().join(entry.file_name());
            fs::rename(&twin, twin.with_added_extension("old")).and_then(|()| fs::rename(entry.path(), twin)).unwrap();
        }
    });
}

#[cfg(feature = "zarr")]
#[test]
fn a_store_that_loses_a_chunk_is_an_error_but_one_that_gains_a_picture_is_not() {
    let folder = Folder::new();
    let store = folder.save(noise(SIZE), "a.zarr");
    let dataset = Dataset::open(&store, &Default::default()).unwrap();
    folder.stdout("slice a.zarr -o a.zarr/0/view.png");
    dataset.read_frame(0).unwrap();
    let is_chunk = |path: &std::path::Path| path.is_file() && path.ends_with("0");
    fs::remove_file(entries_under(&store).into_iter().find(|path| is_chunk(path)).unwrap()).unwrap();
    assert!(dataset.read_frame(0).unwrap_err().to_string().contains("changed or replaced"));
}
