//! Replaces code as it is loaded. The program's own load comes first and is left alone, so its errors are its own. A
//! rewritten copy is then loaded and compiled, and only if all that works does the program get its handle instead.

use std::fs;

use super::peer::{Argument, Argument::*, Call, Peer, int, word};
use super::process::{Image, Kernel, LinkInputs, Process};
use crate::image::{self, Entry};
use crate::ptx::{self, MOST_BYTES, Rewritten};

const ELF: &[u8] = b"\x7fELF";
const UNSUPPORTED_PTX_VERSION: u32 = 222;
const MAX_THREADS_PER_BLOCK: u64 = 0;
const LINK_PTX: u32 = 1;
/// For a function that is compiled apart from the kernels that call it.
const MOST_REGISTERS: u64 = 64;
const MOST_PARTS: u64 = 4096;
const MOST_LINKED: usize = 16;

/// Code that has PTX, in one of the shapes that the driver takes.
enum Code {
    Text(Vec<u8>),
    Fat {
        entry: Entry,
        is_wrapped: bool,
    },
    /// From `-rdc`: the linked machine code, and the address of each part with its PTX.
    Parts {
        linked: u64,
        parts: Vec<(u64, Option<Entry>)>,
    },
    Inputs(LinkInputs),
}

impl Code {
    fn texts(&self) -> Vec<&[u8]> {
        match self {
            Self::Text(text) | Self::Fat { entry: Entry { text, .. }, .. } => vec![text],
            Self::Parts { parts, .. } => parts.iter().flat_map(|(_, entry)| entry).map(|it| &*it.text).collect(),
            Self::Inputs(inputs) => {
                inputs.iter().filter(|(kind, _)| *kind == LINK_PTX).map(|(_, text)| &**text).collect()
            }
        }
    }

    /// The same with new texts, in the program's memory. The driver may read it at any later time.
    fn place(&self, peer: &mut Peer, texts: &[Option<String>]) -> Option<u64> {
        let mut texts = texts.iter().map(|text| text.as_deref().map(str::as_bytes));
        let wrap = |peer: &mut Peer, version: u64, data: u64, parts: u64| {
            peer.keep(bytemuck::cast_slice(&[u64::from(image::WRAPPER_MAGIC) | version << 32, data, parts]))
        };
        match self {
            Self::Text(_) => peer.keep(&[texts.next()??, b"\0"].concat()),
            Self::Fat { entry, is_wrapped } => {
                let data = peer.keep(&entry.rebuilt(texts.next()??))?;
                if *is_wrapped { wrap(peer, 1, data, 0) } else { Some(data) }
            }
            Self::Parts { linked, parts } => {
                let mut addresses = Vec::new();
                for (address, entry) in parts {
                    addresses.push(match entry.as_ref().and_then(|entry| Some((entry, texts.next()??))) {
                        Some((entry, text)) => peer.keep(&entry.limiting_registers(MOST_REGISTERS).rebuilt(text))?,
                        None => *address,
                    });
                }
                addresses.push(0);
                let disowned = image::disowned(|at, length| peer.read(linked.wrapping_add(at), length))?;
                let (data, parts) = (peer.keep(&disowned)?, peer.keep(bytemuck::cast_slice(&addresses))?);
                wrap(peer, 2, data, parts)
            }
            Self::Inputs(inputs) => {
                // Option 0 is CU_JIT_MAX_REGISTERS.
                let most = MOST_REGISTERS.to_le_bytes();
                let state = peer.driver("cuLinkCreate_v2", &[Word(1), In(&[0; 4]), In(&most), Out(8)]).ok()?;
                let state = Word(word(&state, 0));
                let mut add = |(kind, bytes): &(u32, Vec<u8>)| {
                    let bytes = match *kind {
                        LINK_PTX => &[texts.next().flatten().unwrap_or(bytes), b"\0"].concat(),
                        _ => bytes,
                    };
                    let arguments = [state, Word((*kind).into()), In(bytes), Word(bytes.len() as u64), In(b"part\0")];
                    peer.driver("cuLinkAddData_v2", &arguments).is_ok()
                };
                let linked =
                    inputs.iter().all(&mut add).then(|| peer.driver("cuLinkComplete", &[state, Out(8), Out(8)]));
                let linked = linked.and_then(Result::ok).map(|it| peer.read(word(&it, 0), word(&it, 1) as usize));
                peer.tell("cuLinkDestroy", &[state]);
                peer.keep(&linked?)
            }
        }
    }
}

fn read_file(peer: &mut Peer, name: u64) -> Option<Vec<u8>> {
    // The program may have changed its working folder.
    let (path, _) = peer.call("realpath", &[Word(name), Word(0)]).filter(|(path, _)| *path != 0)?;
    let text = String::from_utf8(peer.read_text(path, 4096)).ok();
    peer.tell("free", &[Word(path)]);
    text.filter(|path| fs::metadata(path).is_ok_and(|it| it.len() <= MOST_BYTES as u64))
        .and_then(|path| fs::read(path).ok())
}

/// The handle of a kernel in a module or a library.
pub fn function(peer: &mut Peer, is_library: bool, handle: u64, name: &str) -> Result<u64, u32> {
    let name = [name.as_bytes(), b"\0"].concat();
    peer.get(if is_library { "cuLibraryGetKernel" } else { "cuModuleGetFunction" }, &[Word(handle), In(&name)])
}

/// Asking also makes the driver compile the kernel, which it would otherwise put off until the launch.
fn largest_block(peer: &mut Peer, is_library: bool, handle: u64, name: &str) -> Result<u64, u32> {
    let arguments = [Word(MAX_THREADS_PER_BLOCK), Word(function(peer, is_library, handle, name)?)];
    if !is_library {
        return peer.get("cuFuncGetAttribute", &arguments);
    }
    let device = peer.get("cuCtxGetDevice", &[]).unwrap_or(0);
    peer.get("cuKernelGetAttribute", &[arguments[0], arguments[1], Word(device)])
}

fn unload(peer: &mut Peer, is_library: bool, handle: u64) {
    peer.tell(if is_library { "cuLibraryUnload" } else { "cuModuleUnload" }, &[Word(handle)]);
}

/// Without its parameters, as in `scale<float>`.
pub fn demangled(name: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    cpp_demangle::Symbol::new(name).ok().and_then(|it| it.demangle_with_options(&options).ok()).unwrap_or(name.into())
}

impl Process {
    /// That of the oldest card, such as 90.
    pub fn architecture(&mut self, peer: &mut Peer) -> u32 {
        if self.architecture.is_none() {
            for device in (0..peer.get("cuDeviceGetCount", &[]).unwrap_or(0)).map(Word) {
                let mut part =
                    |attribute| peer.get("cuDeviceGetAttribute", &[Word(attribute), device]).unwrap_or(0) as u32;
                let architecture = 10 * part(75) + part(76);
                self.architecture = Some(self.architecture.unwrap_or(u32::MAX).min(architecture));
                let name = peer.driver("cuDeviceGetName", &[Out(256), Word(255), device]).unwrap_or_default();
                self.log().device(String::from_utf8_lossy(&name).split('\0').next().unwrap_or_default().into());
            }
        }
        self.architecture.unwrap_or(0)
    }

    fn code(&mut self, peer: &mut Peer, call: &Call) -> texelscope_core::Result<Option<Code>> {
        let (address, architecture) = (call.word(1), self.architecture(peer));
        let fat = |entry: Option<Entry>, is_wrapped| entry.map(|entry| Code::Fat { entry, is_wrapped });
        if matches!(call.base_name(), "cuModuleLoad" | "cuLibraryLoadFromFile") {
            return Ok(match read_file(peer, address).filter(|bytes| !bytes.starts_with(ELF)) {
                Some(bytes) if int(&bytes, 0) == image::MAGIC => {
                    fat(image::ptx_of(image::reader(&bytes), architecture)?, false)
                }
                text => text.map(Code::Text),
            });
        }
        let ptx_at = |peer: &mut Peer, start: u64| {
            image::ptx_of(|at, length| peer.read(start.wrapping_add(at), length), architecture)
        };
        let start = peer.read(address, 24);
        Ok(match [int(&start, 0), int(&start, 1)] {
            [image::WRAPPER_MAGIC, 2] => {
                let mut parts = Vec::new();
                for slot in (0..MOST_PARTS).map(|part| word(&start, 2).wrapping_add(8 * part)) {
                    match peer.read_word(slot) {
                        0 => break,
                        part => parts.push((part, ptx_at(peer, part)?)),
                    }
                }
                Some(Code::Parts { linked: word(&start, 1), parts })
            }
            [image::WRAPPER_MAGIC, _] => fat(ptx_at(peer, word(&start, 1))?, true),
            [image::MAGIC, _] => fat(ptx_at(peer, address)?, false),
            _ if start.starts_with(ELF) => {
                let linked = self.linked.iter().rfind(|(linked, _)| peer.read(address, linked.len()) == *linked);
                linked.map(|(_, inputs)| Code::Inputs(inputs.clone()))
            }
            _ => Some(Code::Text(peer.read_text(address, MOST_BYTES + 1))),
        })
    }

    pub fn load(&mut self, peer: &mut Peer, call: &Call) {
        if call.result == UNSUPPORTED_PTX_VERSION {
            let message = "The program loaded PTX that is too new for this driver, which refused it.";
            let fix = "Update the driver. For CuPy, set CUPY_COMPILE_WITH_PTX=0, which records all but the fetches.";
            self.log().gap("ptx-too-new", message, fix);
        }
        let code = match (call.result == 0).then(|| self.code(peer, call)) {
            Some(Ok(Some(code))) => code,
            Some(Err(error)) => {
                return self.log().gap("ptx-unreadable", &format!("A module was left as it is: {error}."), "");
            }
            _ => return,
        };
        let texts: Vec<_> = code.texts().into_iter().map(String::from_utf8_lossy).collect();
        let texts: Vec<&str> = texts.iter().map(|text| &**text).collect();
        let names = || texts.iter().flat_map(|text| ptx::kernel_names(text)).map(String::from);
        match texts.iter().any(|text| ptx::may_fetch(text)).then(|| self.replace(peer, call, &code, &texts)) {
            Some(Err(reason)) => self.refusals.extend(names().map(|name| (name, reason.clone()))),
            // A part without PTX may fetch for any kernel.
            _ if matches!(&code, Code::Parts { parts, .. } if parts.iter().any(|part| part.1.is_none())) => {}
            _ => self.plain_kernels.extend(names()),
        }
    }

    /// Gives the reason if the original must stay.
    fn replace(&mut self, peer: &mut Peer, call: &Call, code: &Code, texts: &[&str]) -> Result<(), String> {
        let (is_library, original) = (call.name.starts_with("cuLibrary"), peer.read_word(call.word(0)));
        let mut error = 0;
        // A function of another unit may need more registers than its caller is allowed.
        for limits_registers in [true, false] {
            let Rewritten { texts, sites, kernels } =
                ptx::rewrite(texts, limits_registers).map_err(|it| it.to_string())?;
            let image = Some(self.images.len());
            let kernel = |code: ptx::Kernel| Kernel { name: demangled(&code.name), image, code, ..Kernel::default() };
            let kernels: Vec<Kernel> = kernels.into_iter().map(kernel).collect();
            for kernel in kernels.iter().filter(|kernel| kernel.code.unrecorded > 0 && self.selection.matches(kernel)) {
                let message = format!(
                    "{} has {} fetch instructions that are not recorded, such as those of a texture reference.",
                    kernel.name, kernel.code.unrecorded
                );
                self.log().gap("fetch-not-understood", &message, "Use texture objects.");
            }
            let kernels: Vec<Kernel> = kernels.into_iter().filter(|kernel| !kernel.code.sites.is_empty()).collect();
            if !kernels.iter().any(|kernel| self.selection.matches(kernel)) {
                return Ok(());
            }
            let Some(address) = code.place(peer, &texts) else { continue };
            let options: Vec<Argument> = (2..8).map(|index| Word(call.word(index))).collect();
            let loaded = match is_library {
                true => peer.get("cuLibraryLoadData", &[&[Word(address)], &options[..]].concat()),
                false => peer.get("cuModuleLoadData", &[Word(address)]),
            };
            let checked = loaded.and_then(|handle| {
                let mut check = |Kernel { code, .. }: &Kernel| {
                    let largest = largest_block(peer, is_library, handle, &code.name)?;
                    // CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES is what the program could meet.
                    match limits_registers || largest >= largest_block(peer, is_library, original, &code.name)? {
                        true => function(peer, is_library, handle, &code.name),
                        false => Err(701),
                    }
                };
                // The linker drops a kernel that nothing launches.
                let functions = kernels.iter().map(|kernel| match check(kernel) {
                    Err(code) if u64::from(code) == crate::wire::NOT_FOUND => Ok(None),
                    function => function.map(Some),
                });
                let functions = functions.collect::<Result<Vec<_>, u32>>();
                let functions = functions.and_then(|all| all.iter().any(Option::is_some).then_some(all).ok_or(500));
                functions.map(|functions| (handle, functions)).inspect_err(|_| unload(peer, is_library, handle))
            });
            let Ok((handle, functions)) = checked.inspect_err(|code| error = *code) else { continue };
            peer.write_word(call.word(0), handle);
            unload(peer, is_library, original);
            let numbers: Vec<usize> = (self.kernels.len()..).take(kernels.len()).collect();
            self.functions
                .extend(functions.into_iter().zip(&numbers).filter_map(|(it, &number)| Some((it?, Some(number)))));
            self.kernels.extend(kernels);
            let (handle, context_number, instructions) = (Some(handle), call.context_number, Default::default());
            self.images.push(Image { handle, is_library, context_number, sites, kernels: numbers, instructions });
            return Ok(());
        }
        Err(format!("the driver did not take the rewritten code (error {error})"))
    }

    /// Remembers what went into the machine code that a link gives, since the program will load that.
    pub fn link(&mut self, peer: &mut Peer, call: &Call) {
        let (state, kind) = (call.word(0), call.int(2));
        let input = match call.base_name() {
            _ if call.result != 0 => return,
            "cuLinkAddData" => Some(peer.read(call.word(2), (call.word(3) as usize).min(MOST_BYTES))),
            "cuLinkAddFile" => read_file(peer, call.word(2)),
            "cuLinkComplete" => {
                let (address, length) = (peer.read_word(call.word(1)), peer.read_word(call.word(2)));
                let linked = peer.read(address, (length as usize).min(MOST_BYTES));
                self.linked
                    .extend(self.links.remove(&state).filter(|_| !linked.is_empty()).map(|inputs| (linked, inputs)));
                return drop(self.linked.drain(..self.linked.len().saturating_sub(MOST_LINKED)));
            }
            _ => return drop(self.links.remove(&state)),
        };
        let mut input = input.unwrap_or_default();
        if kind == LINK_PTX {
            input.truncate(input.iter().position(|&byte| byte == 0).unwrap_or(input.len()));
        }
        self.links.entry(state).or_default().push((kind, input));
    }

    pub fn unload(&mut self, handle: u64) {
        self.images.iter_mut().filter(|image| image.handle == Some(handle)).for_each(|image| image.handle = None);
        // Its functions' handles may now be used for others.
        let (images, kernels) = (&self.images, &self.kernels);
        self.functions
            .retain(|_, kernel| kernel.and_then(|it| kernels[it].image).is_some_and(|it| images[it].handle.is_some()));
    }
}
