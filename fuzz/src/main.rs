//! Fuzzes the parser that `TEXELSCOPE_PARSER` names. `run.py` lists them, seeds them and keeps the time.

#![no_main]

mod allocator;
mod files;
mod wrappers;

use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_target};
use texelscope::{Coordinate, Dataset, Observation, OpenOptions, Transcript, fuzzing};

static PARSER: LazyLock<String> =
    LazyLock::new(|| std::env::var("TEXELSCOPE_PARSER").expect("TEXELSCOPE_PARSER should name a parser"));

fuzz_target!(init: start(), |data: &[u8]| -> Corpus {
    match PARSER.as_str() {
        "typed" => typed(data),
        "transcript" => transcript(data),
        "capture" => kept(fuzzing::capture, data),
        "ptx" => kept(fuzzing::ptx, data),
        "fat-binary" => kept(fuzzing::fat_binary, data),
        "dump" => volume("nrrd", data),
        "jpeg-ls" => volume("dicom", &wrappers::dicom_around(data)),
        "tiff-description" => volume("tiff", &wrappers::tiff_around(data)),
        "vtk-xml" | "vtk-legacy" => volume("vtk", data),
        format => volume(format, data),
    }
});

fn start() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    // A panic in another crate is meant to become an error, so it counts only if it gets out.
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("registry")) {
            abort(panic);
        }
    }));
}

fn kept(parse: fn(&[u8]), data: &[u8]) -> Corpus {
    parse(data);
    Corpus::Keep
}

fn volume(format: &str, data: &[u8]) -> Corpus {
    let Some(path) = files::unpack(data).filter(|path| fuzzing::format_of(path) == Some(format)) else {
        return Corpus::Reject;
    };
    let Ok(dataset) = Dataset::open(&path, &OpenOptions::default()) else { return Corpus::Keep };
    let header = dataset.header();
    assert!(header.frame_bytes() * header.frames < 1 << 40, "a small file passed for terabytes");
    if header.frame_bytes() <= 1 << 18 {
        (0..header.frames).rev().take(2).for_each(|frame| drop(dataset.read_frame(frame)));
    }
    Corpus::Keep
}

fn typed(data: &[u8]) -> Corpus {
    let text = String::from_utf8_lossy(data);
    // An @ names a file, and a long range is allowed but slow.
    let numbers: Vec<f64> = text.split([':', '=']).filter_map(fuzzing::number).collect();
    let is_long = matches!(numbers[..], [.., start, stop, step] if (1e4..1e8).contains(&((stop - start) / step)));
    if text.contains('@') || is_long {
        return Corpus::Reject;
    }
    fuzzing::parse_as_everything(&text, &files::single(data));
    Corpus::Keep
}

fn transcript(data: &[u8]) -> Corpus {
    drop(Transcript::read(files::single(data)));
    drop(Observation::new(Coordinate::default(), &String::from_utf8_lossy(data)));
    Corpus::Keep
}
