//! Which kernel a launch is of, and what it is given.

use std::collections::BTreeSet;

use super::modules::{demangled, function};
use super::peer::{Argument::*, Peer, word};
use super::process::{Kernel, Process};
use crate::ptx;

const MOST_PARAMETERS: u64 = 256;
const MOST_PARAMETER_BYTES: usize = 32768;

/// A `CUfunction` and a `CUkernel` are launched alike, and each has its own twin of every question.
fn ask(peer: &mut Peer, question: &str, arguments: &[super::peer::Argument]) -> Option<Vec<u8>> {
    peer.driver(&format!("cuFunc{question}"), arguments)
        .or_else(|_| peer.driver(&format!("cuKernel{question}"), arguments))
        .ok()
}

/// Every aligned word among a launch's arguments. Handles are small numbers, so one that equals a word is only likely.
pub fn argument_words(peer: &mut Peer, function: u64, parameters: u64, extra: u64) -> BTreeSet<u64> {
    let mut words = BTreeSet::new();
    let mut add = |bytes: Vec<u8>| words.extend(bytes.chunks_exact(8).map(|bytes| word(bytes, 0)));
    if parameters == 0 {
        // CU_LAUNCH_PARAM_BUFFER_POINTER and CU_LAUNCH_PARAM_BUFFER_SIZE, each before its value.
        let list = peer.read(extra, 32);
        let value = |key| (0..2).find(|pair| word(&list, 2 * pair) == key).map_or(0, |pair| word(&list, 2 * pair + 1));
        let length = peer.read_word(value(2)) as usize;
        add(peer.read(value(1), length.min(MOST_PARAMETER_BYTES)));
        return words;
    }
    for index in 0..MOST_PARAMETERS {
        let Some(place) = ask(peer, "GetParamInfo", &[Word(function), Word(index), Out(8), Out(8)]) else { break };
        if word(&place, 1) >= 8 {
            let address = peer.read_word(parameters.wrapping_add(8 * index));
            add(peer.read(address, (word(&place, 1) as usize).min(MOST_PARAMETER_BYTES)));
        }
    }
    words
}

impl Process {
    /// `None` if it is known not to fetch.
    pub fn kernel_of(&mut self, peer: &mut Peer, handle: u64) -> Option<usize> {
        if let Some(&known) = self.functions.get(&handle) {
            return known;
        }
        let name =
            ask(peer, "GetName", &[Out(8), Word(handle)]).map(|pointer| peer.read_text(word(&pointer, 0), 1 << 16));
        let name = name.map_or("a kernel".into(), |name| String::from_utf8_lossy(&name).into_owned());
        // A library's kernel has another handle in each context.
        let is_its_function = |kernel: &Kernel| {
            let library =
                kernel.image.map(|image| &self.images[image]).filter(|it| it.is_library && kernel.code.name == name);
            let own = library.and_then(|it| function(peer, true, it.handle?, &name).ok());
            own.is_some_and(|own| peer.get("cuKernelGetFunction", &[Word(own)]) == Ok(handle))
        };
        let mut kernel = self.kernels.iter().position(is_its_function);
        if kernel.is_none() && (!self.plain_kernels.contains(&name) || self.refusals.contains_key(&name)) {
            let is_same = |kernel: &Kernel| kernel.image.is_none() && kernel.code.name == name;
            kernel = self.kernels.iter().position(is_same).or_else(|| {
                let code = ptx::Kernel { name: name.clone(), ..Default::default() };
                self.kernels.push(Kernel { name: demangled(&name), code, ..Kernel::default() });
                Some(self.kernels.len() - 1)
            });
        }
        self.functions.insert(handle, kernel);
        kernel
    }
}
