//! One thread of a watched program, stopped in a call. Once the program has gone, every order just fails.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use texelscope_core::volume::Buffer;

use crate::image::number;
use crate::wire::{self, put_bytes, put_word, take_bytes, take_word};

/// `CUDA_ERROR_DEINITIALIZED`.
pub const GONE: u32 = 4;
const RELAXED: u32 = 2;
const MADV_HUGEPAGE: u64 = 14;

/// What the library announced.
pub struct Call {
    pub kind: u64,
    /// Its number and its birth.
    pub process: [u64; 2],
    pub thread: u64,
    /// Whether the runtime made this call for one that is announced too.
    pub is_nested: bool,
    pub context: u64,
    /// Unlike the context's address, it is never used again.
    pub context_number: u64,
    pub result: u32,
    pub name: String,
    parameters: Vec<u8>,
}

impl Call {
    pub fn base_name(&self) -> &str {
        wire::base_name(&self.name)
    }

    pub fn is_runtime(&self) -> bool {
        self.name.starts_with("cuda")
    }

    pub fn word(&self, index: usize) -> u64 {
        word(&self.parameters, index)
    }

    pub fn int(&self, index: usize) -> u32 {
        int(&self.parameters, index)
    }
}

pub fn word(bytes: &[u8], index: usize) -> u64 {
    number(bytes, 8 * index, 8)
}

pub fn int(bytes: &[u8], index: usize) -> u32 {
    number(bytes, 4 * index, 4) as u32
}

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Word(u64),
    In(&'a [u8]),
    /// So many zeros, which come back.
    Out(usize),
    InOut(&'a [u8]),
}

pub struct Peer<'a> {
    stream: BufReader<&'a UnixStream>,
    /// Orders that need no answer wait here for one that does.
    orders: Vec<u8>,
    /// The thread's own `CUstreamCaptureMode`, while it is relaxed.
    capture_mode: Option<Vec<u8>>,
}

impl<'a> Peer<'a> {
    pub fn new(stream: &'a UnixStream) -> Self {
        Self { stream: BufReader::new(stream), orders: Vec::new(), capture_mode: None }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.get_mut().write_all(&std::mem::take(&mut self.orders))
    }

    pub fn next_call(&mut self) -> Option<Call> {
        let mut next = || take_word(&mut self.stream).ok();
        Some(Call {
            kind: next()?,
            process: [next()?, next()?],
            thread: next()?,
            is_nested: next()? != 0,
            context: next()?,
            context_number: next()?,
            result: next()? as u32,
            name: String::from_utf8_lossy(&take_bytes(&mut self.stream).ok()?).into(),
            parameters: take_bytes(&mut self.stream).ok()?,
        })
    }

    pub fn resume(&mut self, way: u64) {
        if let Some(mode) = self.capture_mode.take() {
            self.tell("cuThreadExchangeStreamCaptureMode", &[Argument::In(&mode)]);
        }
        [wire::RESUME, way].into_iter().for_each(|word| put_word(&mut self.orders, word));
        self.flush().ok();
    }

    /// Waits until every order has been carried out.
    pub fn settle(&mut self) {
        if !self.orders.is_empty() {
            self.read(0, 0);
        }
    }

    /// Lets the announced call be made, and gives its result.
    pub fn proceed(&mut self) -> u32 {
        let was_relaxed = self.capture_mode.is_some();
        self.resume(wire::ANNOUNCE_EXIT);
        let result = self.next_call().map_or(GONE, |exit| exit.result);
        if was_relaxed {
            self.relax_capture_rules();
        }
        result
    }

    /// While any stream is being captured into a graph, waiting for another would spoil that graph.
    pub fn relax_capture_rules(&mut self) {
        let mode = RELAXED.to_le_bytes();
        self.capture_mode = self.driver("cuThreadExchangeStreamCaptureMode", &[Argument::InOut(&mode)]).ok();
    }

    /// Gives how many of the bytes could be read.
    fn read_into(&mut self, address: u64, bytes: &mut [u8]) -> Option<usize> {
        [wire::READ, address, bytes.len() as u64].into_iter().for_each(|word| put_word(&mut self.orders, word));
        self.flush().and_then(|()| self.stream.read_exact(bytes)).ok()?;
        take_word(&mut self.stream).ok().map(|count| count as usize)
    }

    /// As many of the bytes as can be read.
    pub fn read(&mut self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let count = self.read_into(address, &mut bytes);
        bytes.truncate(count.unwrap_or(0));
        bytes
    }

    pub fn read_word(&mut self, address: u64) -> u64 {
        word(&self.read(address, 8), 0)
    }

    /// A C string, or its first `most` bytes.
    pub fn read_text(&mut self, address: u64, most: usize) -> Vec<u8> {
        let mut text = Vec::new();
        while text.len() < most {
            let wanted = text.len().max(1024);
            let part = self.read(address.wrapping_add(text.len() as u64), wanted);
            let length = part.iter().position(|&byte| byte == 0).unwrap_or(part.len());
            text.extend(&part[..length]);
            if length < wanted {
                break;
            }
        }
        text
    }

    pub fn write_word(&mut self, address: u64, value: u64) {
        [wire::WRITE, address, value].into_iter().for_each(|word| put_word(&mut self.orders, word));
    }

    /// Gives the count of the bytes that will come back.
    fn order(&mut self, order: u64, name: &str, arguments: &[Argument]) -> usize {
        put_word(&mut self.orders, order);
        put_bytes(&mut self.orders, name.as_bytes());
        put_word(&mut self.orders, arguments.len() as u64);
        let mut length = 0;
        for argument in arguments {
            let (kind, bytes) = match *argument {
                Argument::Word(word) => {
                    [wire::WORD, word].into_iter().for_each(|word| put_word(&mut self.orders, word));
                    continue;
                }
                Argument::In(bytes) => (wire::BYTES, bytes),
                Argument::Out(length) => (wire::BUFFER, &vec![0; length][..]),
                Argument::InOut(bytes) => (wire::BUFFER, bytes),
            };
            put_word(&mut self.orders, kind);
            put_bytes(&mut self.orders, bytes);
            length += if kind == wire::BUFFER { bytes.len() } else { 0 };
        }
        length
    }

    /// Any function. Gives its result, and its buffers end to end.
    pub fn call(&mut self, name: &str, arguments: &[Argument]) -> Option<(u64, Vec<u8>)> {
        let mut buffers = vec![0; self.order(wire::CALL, name, arguments)];
        let result = self.flush().and_then(|()| take_word(&mut self.stream)).ok()?;
        self.stream.read_exact(&mut buffers).ok().map(|()| (result, buffers))
    }

    /// One of the driver's. Gives its buffers, or its error.
    pub fn driver(&mut self, name: &str, arguments: &[Argument]) -> Result<Vec<u8>, u32> {
        let (result, buffers) = self.call(name, arguments).ok_or(GONE)?;
        if result as u32 == 0 { Ok(buffers) } else { Err(result as u32) }
    }

    /// One of the driver's that stores a word through its first argument.
    pub fn get(&mut self, name: &str, others: &[Argument]) -> Result<u64, u32> {
        self.driver(name, &[&[Argument::Out(8)], others].concat()).map(|bytes| word(&bytes, 0))
    }

    /// A call whose result does not matter, which saves waiting for it.
    pub fn tell(&mut self, name: &str, arguments: &[Argument]) {
        self.order(wire::CALL_QUIETLY, name, arguments);
    }

    /// What `fill` leaves in a block of the program's memory, given its address.
    pub fn scratch(&mut self, length: usize, fill: impl FnOnce(&mut Self, u64) -> bool) -> Option<Buffer> {
        let mut bytes = Buffer::zeroed(length).ok()?;
        let (address, _) = self.call("calloc", &[Argument::Word(length as u64), Argument::Word(1)])?;
        // glibc maps so large a block by itself, and touching its small pages would take longer than the copy.
        if address != 0 && length > 32 << 20 {
            self.tell("madvise", &[address & !0xfff, length as u64, MADV_HUGEPAGE].map(Argument::Word));
        }
        let is_read = address != 0 && fill(self, address) && self.read_into(address, &mut bytes) == Some(length);
        self.tell("free", &[Argument::Word(address)]);
        is_read.then_some(bytes)
    }

    /// Copies bytes into the program's memory, to stay.
    pub fn keep(&mut self, bytes: &[u8]) -> Option<u64> {
        let length = Argument::Word(bytes.len() as u64);
        let (address, _) = self.call("malloc", &[length]).filter(|(address, _)| *address != 0)?;
        self.tell("memcpy", &[Argument::Word(address), Argument::In(bytes), length]);
        Some(address)
    }
}
