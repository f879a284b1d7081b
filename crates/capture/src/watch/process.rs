//! What is known of one watched process. The files beside this one each handle a group of its calls.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::log::{Log, lock};
use super::peer::{Argument::*, Call, Peer};
use super::places::Places;
use crate::model::{Launch, Layout, Place, Shape, Sight, Texture};
use crate::ptx;

/// How long a program is held up for one launch. A kernel may be waiting for the very thread that waits for it.
pub const PATIENCE: Duration = Duration::from_secs(1);
const NON_BLOCKING: u64 = 1;

/// The `CUjitInputType` and the bytes of each input to `cuLinkComplete`.
pub type LinkInputs = Vec<(u32, Vec<u8>)>;

/// Which launches to record.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Part of a kernel's name, in which `*` stands for anything.
    pub kernel: Option<String>,
    /// So many of each kernel, each by itself, and no later one.
    pub launches: Option<u64>,
}

impl Selection {
    pub fn matches(&self, kernel: &Kernel) -> bool {
        let has = |name: &str, pattern: &str| {
            pattern.split('*').try_fold(name, |rest, part| Some(rest.split_once(part)?.1)).is_some()
        };
        self.kernel.as_deref().is_none_or(|pattern| has(&kernel.name, pattern) || kernel.code.name == pattern)
    }
}

#[derive(Default)]
pub struct Kernel {
    /// As the source spells it.
    pub name: String,
    /// `None` without PTX, and for the one that stands for every graph.
    pub image: Option<usize>,
    pub code: ptx::Kernel,
    pub launches: u64,
    /// What recording its launches one by one has taken from the card.
    pub bytes_read: usize,
    pub is_in_graph: bool,
}

/// A module or a library whose code has been rewritten.
pub struct Image {
    /// `None` once it has been unloaded.
    pub handle: Option<u64>,
    pub is_library: bool,
    /// A module's.
    pub context_number: u64,
    pub sites: Vec<ptx::Site>,
    pub kernels: Vec<usize>,
    /// Its fetches in the capture, by their sites and their kernels' names.
    pub instructions: HashMap<(usize, String), usize>,
}

pub struct ArrayState {
    pub number: Option<usize>,
    pub handle: u64,
    pub shape: Shape,
    pub written_at: u64,
    /// Whether it can change without a call that is seen.
    pub is_volatile: bool,
    pub is_foreign: bool,
    pub is_freed: bool,
    /// By the shape that a texture sees: when it was read, and its content.
    pub contents: HashMap<Shape, (u64, Option<usize>)>,
}

/// What a handle stands for, or last stood for.
#[derive(Clone)]
pub struct Bound {
    pub number: Option<usize>,
    pub texture: Arc<Texture>,
    /// Among the process's arrays.
    pub array: Option<usize>,
    pub is_destroyed: bool,
    pub is_freed: bool,
}

/// Memory from `cudaMallocPitch` or `cudaMalloc3D`.
pub struct Pitched {
    pub bytes: u64,
    pub row: u64,
    pub rows: u64,
    pub layout: Layout,
}

/// An image's table in one context.
pub struct Table {
    pub address: u64,
    pub muted: Vec<u8>,
    /// The context's `textures_made` when the bounds were written.
    pub bounds_for: usize,
}

/// Launches of one kernel whose fetches are still on the card.
pub struct Run {
    pub kernel: usize,
    pub launch: Launch,
    pub is_recorded: bool,
}

#[derive(Default)]
pub struct Pending {
    pub runs: Vec<Run>,
    /// The last launch on each stream, by the stream and, for a per-thread stream, its thread.
    pub events: HashMap<[u64; 2], u64>,
    pub since: u64,
    /// If it is one launch that is recorded by itself: the textures among its arguments, read before it ran.
    pub alone: Option<Vec<Sight>>,
}

#[derive(Default)]
pub struct Context {
    pub handle: u64,
    /// Our own, which no other waits for.
    stream: Option<u64>,
    pub spare_events: Vec<u64>,
    pub textures: BTreeMap<u64, Bound>,
    /// The handle of each texture that has been made, in order.
    pub textures_made: Vec<u64>,
    pub tables: HashMap<usize, Table>,
    pub pending: Pending,
    pub drained_at: Option<Instant>,
}

impl Context {
    pub fn stream(&mut self, peer: &mut Peer) -> Option<u64> {
        self.stream = self.stream.or_else(|| peer.get("cuStreamCreate", &[Word(NON_BLOCKING)]).ok());
        self.stream
    }
}

pub struct Process {
    pub number: usize,
    log: Arc<Mutex<Log>>,
    pub selection: Selection,
    places: Places,
    pub contexts: HashMap<u64, Context>,
    pub images: Vec<Image>,
    pub kernels: Vec<Kernel>,
    /// By the handles that are launched. `None` is one that cannot fetch.
    pub functions: HashMap<u64, Option<usize>>,
    /// The kernels whose PTX has been seen, and does not fetch or is not selected.
    pub plain_kernels: HashSet<String>,
    /// Why a kernel's PTX could not be rewritten.
    pub refusals: HashMap<String, String>,
    /// What has been added to each link in progress, and what each finished one was made of, with its machine code.
    pub links: HashMap<u64, LinkInputs>,
    pub linked: Vec<(Vec<u8>, LinkInputs)>,
    pub arrays: Vec<ArrayState>,
    /// Among `arrays`, with the level that it names of a mipmapped one.
    pub array_handles: HashMap<u64, (usize, Option<u32>)>,
    pub pitched: BTreeMap<u64, Pitched>,
    /// The textures that have a content in the capture.
    pub seen: HashSet<usize>,
    /// Launches that are counted together, by their kernels, until something else is recorded of those.
    pub merged: BTreeMap<usize, Launch>,
    pub is_watched: bool,
    pub has_captured: bool,
    pub has_unseen_writers: bool,
    /// How often a launch, and how often the last chance to read one, was waited for in vain.
    pub timeouts: u32,
    pub last_timeouts: u32,
    /// From the card, in all.
    pub bytes_read: usize,
    pub architecture: Option<u32>,
}

impl Process {
    pub fn new(number: usize, id: u64, log: Arc<Mutex<Log>>, selection: Selection) -> Self {
        Self {
            number,
            log,
            selection,
            places: Places::new(id),
            contexts: HashMap::new(),
            images: Vec::new(),
            kernels: vec![Kernel { name: "a CUDA graph".into(), ..Kernel::default() }],
            functions: HashMap::new(),
            plain_kernels: HashSet::new(),
            refusals: HashMap::new(),
            links: HashMap::new(),
            linked: Vec::new(),
            arrays: Vec::new(),
            array_handles: HashMap::new(),
            pitched: BTreeMap::new(),
            seen: HashSet::new(),
            merged: BTreeMap::new(),
            is_watched: false,
            has_captured: false,
            has_unseen_writers: false,
            timeouts: 0,
            last_timeouts: 0,
            bytes_read: 0,
            architecture: None,
        }
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }

    /// The line of the program that made the call.
    pub fn place(&mut self, peer: &mut Peer) -> Option<Place> {
        self.places.caller(peer)
    }

    pub fn context(&mut self, call: &Call) -> &mut Context {
        let context = self.contexts.entry(call.context_number).or_default();
        context.handle = call.context;
        context
    }

    pub fn greet(&mut self, trouble: &str) {
        // An empty name says that CUDA was started, even if no card is ever used.
        self.log().device(String::new());
        self.is_watched = trouble.is_empty();
        if !self.is_watched && trouble != crate::wire::NO_CUPTI {
            let message = format!("The program started CUDA, but could not be watched through CUPTI: {trouble}.");
            self.log().gap("cupti-failed", &message, super::cupti::INSTALL);
        }
    }
}

/// The kernel that stands for every graph.
pub const GRAPH: usize = 0;
