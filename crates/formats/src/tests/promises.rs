//! A header that promises terabytes is refused on opening, before anything is allocated for it.

use std::fs;
use std::io::Write;
use std::ops::Range;

use super::allocator::{frugally, on_one_thread};
use super::*;

/// Stops a writer as soon as it has written its header.
struct Hollow(Header);

impl Source for Hollow {
    fn header(&self) -> &Header {
        &self.0
    }

    fn read_slices(&self, _: usize, _: Range<usize>, _: &mut [u8]) -> Result<()> {
        Err(Error::Cancelled)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

fn assert_refused(path: &Path) {
    testing::keep_as_seed(path);
    on_one_thread(|| {
        let opened = frugally(&path.to_string_lossy(), || open(path, &Hints::default()));
        let message = opened.err().unwrap_or_else(|| panic!("{path:?} was believed")).to_string();
        let reasons = ["cut short", "promises", "too short", "but the image needs"];
        assert!(reasons.iter().any(|reason| message.contains(reason)), "{path:?}: {message}");
    });
}

#[test]
fn the_header_of_every_writer_needs_its_values() {
    let source = Hollow(Header::new(Size::new(4096, 4096, 1 << 16), DataType::F32));
    // A PNG holds one slice, and gzip has written nothing yet. They are below.
    for (writer, name) in names().filter(|(_, name)| !name.ends_with(".png") && !name.ends_with(".gz")) {
        let [staged, kept] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let output = Output::begin(&staged.path().join(&name), false).unwrap();
        assert!(matches!((writer.write)(&source, &output), Err(Error::Cancelled)), "{name}");
        fs::rename(output.stage(&name).unwrap().parent().unwrap(), kept.path().join("files")).unwrap();
        let path = kept.path().join("files").join(&name);
        if name.ends_with(".vti") {
            // Its table of blocks is written last.
            let table = [1u64, 1 << 42, 0, 1, 0].map(u64::to_le_bytes);
            fs::File::options().append(true).open(&path).unwrap().write_all(table.as_flattened()).unwrap();
        }
        assert_refused(&path);
    }
}

#[test]
fn so_does_every_other_header() {
    let nrrd = |encoding| {
        format!("NRRD0004\ntype: uchar\nsizes: 16384 16384 16384\nencoding: {encoding}\n\n{}", "1 ".repeat(50_000))
    };
    let texts = [
        "a\nb\n0 0 0 0\n9999 1 0 0\n9999 0 1 0\n9999 0 0 1\n1 2 3".into(),
        "object 1 class gridpositions counts 9999 9999 9999\nobject 2 class array data follows\n1 2 3".into(),
        "# vtk DataFile Version 3.0\na\nASCII\nDIMENSIONS 10000 10000 10000\nPOINT_DATA 1e12\nVECTORS a float\n1"
            .into(),
        "NDims = 3\nDimSize = 9999 9999 9999\nElementType = MET_INT\nCompressedData = 1\nElementDataFile = LOCAL\nx"
            .into(),
    ];
    let mut files =
        texts.into_iter().chain(["text", "hex", "gzip", "bzip2"].map(nrrd)).map(String::into_bytes).collect::<Vec<_>>();
    let mut png = Vec::new();
    let mut picture = ::png::Encoder::new(&mut png, 1 << 21, 1 << 21).write_header().unwrap();
    picture.write_chunk(::png::chunk::IDAT, &[0; 9]).unwrap();
    drop(picture);
    files.extend([testing::gzip(nrrd("raw").as_bytes()), png, npz::tests::terabytes(), dicom::tests::terabytes()]);
    files.push(include_bytes!("../../tests/fixtures/hdf5/terabytes.h5").to_vec());
    let folder = tempfile::tempdir().unwrap();
    for (number, content) in files.iter().enumerate() {
        let path = folder.path().join(number.to_string());
        fs::write(&path, content).unwrap();
        assert_refused(&path);
        fs::remove_file(path).unwrap();
    }
}
