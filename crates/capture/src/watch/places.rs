//! The source line of a call on the host, from the program's own debug information.

use std::collections::HashMap;
use std::fs;
use std::io::Read;

use addr2line::Loader;

use super::peer::{Argument::*, Peer, word};
use crate::model::Place;

const DEEPEST: usize = 40;
const ELF_EXECUTABLE: u8 = 2;

#[derive(Clone)]
enum Frame {
    At(Place),
    /// It is ours, CUDA's or a header's, or has no line.
    Unknown,
    /// An interpreter's own lines say nothing about the script.
    Interpreter,
}

pub struct Places {
    process: u64,
    frames: HashMap<u64, Frame>,
    loaders: HashMap<String, Option<Loader>>,
}

fn is_users(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    let is_system = ["/usr/include/", "/usr/lib/", "/rustc/"].iter().any(|start| file.starts_with(start));
    !is_system && !["cuda_runtime.h", "cuda_runtime_api.h"].contains(&name) && !name.ends_with(".stub.c")
}

impl Places {
    pub fn new(process: u64) -> Self {
        Self { process, frames: HashMap::new(), loaders: HashMap::new() }
    }

    pub fn caller(&mut self, peer: &mut Peer) -> Option<Place> {
        let (count, addresses) = peer.call("backtrace", &[Out(8 * DEEPEST), Word(DEEPEST as u64)])?;
        let mut maps = None;
        // A return address lies just after its call.
        for address in (0..DEEPEST.min(count as u32 as usize)).map(|frame| word(&addresses, frame).wrapping_sub(1)) {
            if !self.frames.contains_key(&address) {
                let read = || fs::read(format!("/proc/{}/maps", self.process)).unwrap_or_default();
                let frame = self.resolve(address, &String::from_utf8_lossy(maps.get_or_insert_with(read)));
                self.frames.insert(address, frame.unwrap_or(Frame::Unknown));
            }
            match &self.frames[&address] {
                Frame::At(place) => return Some(place.clone()),
                Frame::Interpreter => return None,
                Frame::Unknown => {}
            }
        }
        None
    }

    fn resolve(&mut self, address: u64, maps: &str) -> Option<Frame> {
        let mappings = maps.lines().filter_map(|line| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            Some((u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?, &line[line.find('/')?..]))
        });
        let (_, path) = mappings.clone().find(|(range, _)| range.contains(&address))?;
        let name = path.rsplit('/').next()?;
        if name.contains("python") || name.contains("julia") {
            return Some(Frame::Interpreter);
        } else if ["inject.so", "libcuda.", "libcudart.", "libcupti.", "libc."].iter().any(|it| name.starts_with(it)) {
            return None;
        }
        let mut header = [0; 17];
        fs::File::open(path).and_then(|mut file| file.read_exact(&mut header)).ok()?;
        let base = if header[16] == ELF_EXECUTABLE { 0 } else { mappings.clone().find(|it| it.1 == path)?.0.start };
        let loader = self.loaders.entry(path.into()).or_insert_with(|| Loader::new(path).ok()).as_ref()?;
        let mut frames = loader.find_frames(address - base).ok()?;
        while let Some(frame) = frames.next().ok()? {
            if let Some((file, line)) = frame.location.and_then(|it| it.file.zip(it.line)).filter(|it| is_users(it.0)) {
                return Some(Frame::At(Place { file: file.into(), line }));
            }
        }
        None
    }
}
