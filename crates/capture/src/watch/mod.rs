//! The recorder. It runs in `texelscope`, and works in each watched process through the injected library.

mod arrays;
mod content;
mod copies;
pub mod cupti;
mod drain;
mod kernels;
mod launches;
mod log;
mod modules;
mod peer;
mod places;
mod process;
mod source;

use std::collections::HashMap;
use std::fs::{self, File};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::{env, io};

use log::{Log, lock};
use peer::{Call, Peer};
use process::Process;
pub use process::Selection;
use tempfile::TempDir;
use texelscope_core::error::{Error, Result};

use crate::file::Record;
use crate::model::Ending;
use crate::wire;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/inject.so"));
/// `sockaddr_un` has room for 107 bytes.
const LONGEST_FOLDER: usize = 70;

/// By their numbers and their births.
type Processes = HashMap<[u64; 2], Arc<Mutex<Process>>>;

struct Shared {
    log: Arc<Mutex<Log>>,
    selection: Selection,
    processes: Mutex<Processes>,
    is_ending: AtomicBool,
}

/// One recording, of a program and all that it starts.
pub struct Session {
    /// Only its owner can enter it, so nobody else can reach the socket.
    folder: TempDir,
    shared: Arc<Shared>,
    listener: JoinHandle<()>,
}

impl Session {
    /// `command` is what the capture says was run.
    pub fn start(capture: File, command: Vec<String>, selection: Selection) -> Result<Self> {
        if LIBRARY.is_empty() {
            return Err(Error::unsupported("recording in this build", "Use one for 64-bit Linux with glibc"));
        }
        let parent = std::path::absolute(env::temp_dir()).ok().filter(|it| it.as_os_str().len() <= LONGEST_FOLDER);
        let (parent, private) = (parent.unwrap_or("/tmp".into()), std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = tempfile::Builder::new().prefix("texelscope-").permissions(private).tempdir_in(&parent);
        let in_parent = |error: io::Error| Error::from(error).in_file(&parent);
        let folder = folder.map_err(in_parent)?;
        fs::write(folder.path().join("inject.so"), LIBRARY).map_err(in_parent)?;
        let socket = UnixListener::bind(folder.path().join("socket")).map_err(in_parent)?;
        let mut log = Log::new(capture)?;
        log.write(&Record::Command(command));
        let (log, processes, is_ending) = (Arc::new(log.into()), Mutex::default(), false.into());
        let shared = Arc::new(Shared { log, selection, processes, is_ending });
        let listener = thread::Builder::new().spawn({
            let shared = shared.clone();
            move || listen(&socket, &shared)
        })?;
        Ok(Self { folder, shared, listener })
    }

    /// Sets the variables that make a program load the library. `cupti` are the libraries that it will try.
    pub fn prepare(&self, program: &mut Command, cupti: &[PathBuf]) {
        let candidates: Vec<_> = cupti.iter().map(|path| path.to_string_lossy()).collect();
        program.env("CUDA_INJECTION64_PATH", self.folder.path().join("inject.so"));
        program.env(wire::SOCKET_VARIABLE, self.folder.path().join("socket"));
        program.env(wire::CANDIDATES_VARIABLE, candidates.join("\n"));
        // Otherwise CuPy loads only machine code, which is also what its usual cache holds.
        if !cupti.is_empty() && env::var_os("CUPY_COMPILE_WITH_PTX").is_none() {
            program.env("CUPY_COMPILE_WITH_PTX", "1").env("CUPY_CACHE_DIR", self.folder.path().join("cupy"));
        }
    }

    /// Whether CUPTI has worked in any process. A program may bring its own.
    pub fn has_watched(&self) -> bool {
        let processes: Vec<_> = lock(&self.shared.processes).values().cloned().collect();
        processes.iter().any(|process| lock(process).is_watched)
    }

    /// Records something that the capture lacks.
    pub fn gap(&self, id: &str, message: &str, fix: &str) {
        lock(&self.shared.log).gap(id, message, fix);
    }

    /// Lets go of any process that is still running, and completes the file.
    pub fn finish(self, ending: Option<Ending>) -> Result<()> {
        self.shared.is_ending.store(true, SeqCst);
        if UnixStream::connect(self.folder.path().join("socket")).is_ok() {
            self.listener.join().ok();
        }
        let mut processes: Vec<_> = lock(&self.shared.processes).drain().map(|(_, process)| process).collect();
        processes.sort_by_key(|process| lock(process).number);
        processes.iter().for_each(|process| lock(process).finish());
        lock(&self.shared.log).finish(ending)
    }
}

fn listen(socket: &UnixListener, shared: &Shared) {
    thread::scope(|scope| {
        let mut served = Vec::new();
        for stream in socket.incoming().take_while(|_| !shared.is_ending.load(SeqCst)).map_while(io::Result::ok) {
            let stream = Arc::new(stream);
            served.retain(|stream: &std::sync::Weak<UnixStream>| stream.strong_count() > 0);
            served.push(Arc::downgrade(&stream));
            // A connection that cannot be served is closed, and its process runs on unwatched.
            thread::Builder::new().spawn_scoped(scope, move || serve(&stream, shared)).ok();
        }
        served.iter().filter_map(|stream| stream.upgrade()).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    });
}

fn serve(stream: &UnixStream, shared: &Shared) {
    let mut peer = Peer::new(stream);
    while let Some(call) = peer.next_call() {
        let process = {
            let mut processes = lock(&shared.processes);
            let number = processes.len();
            let new = || Process::new(number, call.process[0], shared.log.clone(), shared.selection.clone());
            processes.entry(call.process).or_insert_with(|| Arc::new(new().into())).clone()
        };
        let mut process = lock(&process);
        let way = handle(&mut process, &mut peer, &call);
        // Another thread must find the card as this one's orders leave it.
        peer.settle();
        drop(process);
        peer.resume(way);
    }
}

/// Gives the way for the program to go on.
fn handle(process: &mut Process, peer: &mut Peer, call: &Call) -> u64 {
    if process.has_captured {
        peer.relax_capture_rules();
    }
    let is_load = |name: &str| name.starts_with("cuModuleLoad") || name.starts_with("cuLibraryLoad");
    match (call.kind, call.base_name()) {
        (wire::HELLO, _) => process.greet(&call.name),
        (wire::GOODBYE, _) | (_, "cuCtxDestroy" | "cuDevicePrimaryCtxReset" | "cuDevicePrimaryCtxRelease") => {
            process.drain_all(peer);
        }
        (_, "cuLaunchKernel" | "cuLaunchKernelEx" | "cuLaunchCooperativeKernel") => return process.launch(peer, call),
        (_, "cuGraphLaunch") => process.launch_graph(peer, call),
        (_, "cuStreamBeginCapture" | "cuStreamBeginCaptureToGraph") => process.has_captured = true,
        (_, name) if is_load(name) => process.load(peer, call),
        (_, name) if name.starts_with("cuLink") => process.link(peer, call),
        (_, "cuModuleUnload" | "cuLibraryUnload") => {
            process.drain_all(peer);
            process.unload(call.word(0));
            return wire::FORGET_IGNORED;
        }
        (_, "cuTexObjectDestroy" | "cuArrayDestroy" | "cuMipmappedArrayDestroy" | "cuMemFree") => {
            if call.base_name() != "cuMemFree" || process.is_under_texture(call.word(0)) {
                process.drain_all(peer);
            }
            process.destroy(call);
        }
        (_, name) if name.contains("Memcpy") => process.copy(peer, call),
        _ if call.result != 0 => process.failure(peer, call),
        (_, "cuTexObjectCreate") => {
            process.create_texture(peer, call);
            // A kernel without PTX may be given this one.
            return wire::FORGET_IGNORED;
        }
        _ => process.create(peer, call),
    }
    wire::CARRY_ON
}
