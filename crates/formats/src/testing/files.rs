//! Writes and reads files for the formats' tests.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{NEXT_FILE, counting, values};
use crate::error::Result;
use crate::volume::{Block, Buffer, Header, Source};
use crate::{Hints, Writer};

/// A range within `0..length` that is not empty.
pub fn random_range(random: &mut fastrand::Rng, length: usize) -> Range<usize> {
    let start = random.usize(..length);
    start..random.usize(start..length) + 1
}

/// Checks that boxes, read in no order, hold their part of `all` the values.
fn check_boxes(source: &dyn Source, all: &[f64]) {
    let (header, mut random) = (source.header(), fastrand::Rng::with_seed(1));
    let Header { size, channels, .. } = *header;
    for _ in 0..6 {
        let (frame, block) =
            (random.usize(..header.frames), Block::from_fn(|axis| random_range(&mut random, size[axis])));
        let mut bytes = Buffer::zeroed(block.size().count() * header.texel_bytes()).unwrap();
        source.read_block(frame, &block, &mut bytes).unwrap();
        let mut found = vec![0.0; block.size().count() * channels];
        header.dtype.decode(&bytes, &mut found);
        let rows = block.z.clone().flat_map(|z| block.y.clone().map(move |y| (frame * size.z + z) * size.y + y));
        let expected =
            rows.flat_map(|row| &all[(row * size.x + block.x.start) * channels..][..block.x.len() * channels]);
        assert!(found.iter().map(|v| v.to_bits()).eq(expected.map(|v| v.to_bits())), "{block:?} of frame {frame}");
    }
}

/// The files at or below a path, in order.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files: Vec<_> = entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    files.sort();
    files
}

/// The fuzzer starts from what the tests read. `fuzz/run.py` names a folder for it.
pub fn keep_as_seed(path: &Path) {
    let Some(seeds) = std::env::var_os("TEXELSCOPE_FUZZ_SEEDS") else { return };
    let Some(format) = crate::format_of(path) else { return };
    let own = path.ancestors().find(|folder| folder.is_dir() && folder.parent() == Some(&std::env::temp_dir()));
    let own = own.filter(|_| !path.starts_with(env!("CARGO_MANIFEST_DIR")));
    let name = |file: &Path| file.strip_prefix(own.unwrap()).unwrap().as_os_str().as_encoded_bytes().to_vec();
    let seed = match &files_under(own.unwrap_or(path))[..] {
        [only] if only == path && format != "raw" => fs::read(path).unwrap(),
        files => files
            .iter()
            .filter_map(|file| Some((name(file), fs::read(file).ok()?)))
            .fold(name(path), |seed, (name, bytes)| [&seed, NEXT_FILE, &name, b"\n", &bytes].concat()),
    };
    if seed.len() <= 1 << 15 {
        let folder = Path::new(&seeds).join(format);
        fs::create_dir_all(&folder).and(fs::write(folder.join(fastrand::u64(..).to_string()), seed)).unwrap();
    }
}

/// The header and every value. Reading boxes is checked on the way, so that every format's tests cover it.
pub fn read(path: &Path, hints: &Hints) -> Result<(Header, Vec<f64>)> {
    keep_as_seed(path);
    let (_, opened) = crate::open(path, hints)?;
    let all = values(&*opened.source)?;
    check_boxes(&*opened.source, &all);
    Ok((opened.source.header().clone(), all))
}

/// Reads a file with this content, under a name that gives nothing away.
pub fn read_bytes(content: &[u8]) -> Result<(Header, Vec<f64>)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a file é.bin");
    fs::write(&path, content)?;
    read(&path, &Hints::default())
}

/// The notes on a file with this content.
pub fn notes_on(content: &[u8]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    crate::open(file.path(), &Hints::default()).unwrap().1.notes
}

/// Writes counting values under `name`, checks that they read back, and returns the header that was read.
pub fn round_trip(header: Header, name: &str) -> Header {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let source = counting(header);
    Writer::for_path(&path).unwrap().write(&source, &path, false).unwrap();
    let (found, read) = read(&path, &Hints::default()).unwrap();
    let shape = |header: &Header| (header.size, header.channels, header.frames, header.dtype);
    assert_eq!(shape(&found), shape(source.header()), "{name}");
    assert_eq!(read, values(&source).unwrap(), "{name}");
    found
}

/// The file that counting values make under `name`.
pub fn written(header: &Header, name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    Writer::for_path(&path).unwrap().write(&counting(header.clone()), &path, false).unwrap();
    fs::read(path).unwrap()
}

/// The notes on writing a header under `name`, one to a line.
pub fn notes_for(header: &Header, name: &str) -> String {
    Writer::for_path(Path::new(name)).unwrap().notes(header).unwrap().join("\n")
}

pub fn gzip(data: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data).and_then(|()| encoder.finish()).unwrap()
}

pub fn zlib(data: &[u8]) -> Vec<u8> {
    crate::common::compression::zlib(data).unwrap()
}

pub fn zip(is_deflated: bool, files: &[(&str, &[u8])]) -> Vec<u8> {
    let method = if is_deflated { zip::CompressionMethod::Deflated } else { zip::CompressionMethod::Stored };
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        writer.start_file(name, zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
