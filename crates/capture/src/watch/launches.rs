//! Launches. Fetches are always counted on the card. Some launches are also recorded alone: the program is held until
//! one has ended, so that its fetches and its textures' contents are known exactly.

use std::collections::hash_map::Entry;
use std::time::Duration;

use super::kernels::argument_words;
use super::peer::{Argument::*, Call, Peer, int, word};
use super::process::{GRAPH, PATIENCE, Process, Run, Table};
use crate::model::{Launch, Sight};
use crate::{table, wire};

/// A kernel's first launches are recorded alone, up to so many or so much read from the card. After that, those whose
/// numbers are powers of two are, and one now and then.
const FIRST_LAUNCHES: u64 = 128;
const FIRST_BYTES: usize = 48 << 20;
const NOW_AND_THEN: Duration = Duration::from_secs(2);
/// Of a kernel without PTX.
const OPAQUE_LAUNCHES: u64 = 8;
const MOST_READ_AHEAD: usize = 32;
const PER_THREAD_STREAM: u64 = 2;

#[derive(Clone, Copy)]
struct Request {
    function: u64,
    stream: u64,
    grid: [u32; 3],
    block: [u32; 3],
    parameters: u64,
    extra: u64,
}

impl Request {
    fn of(peer: &mut Peer, call: &Call) -> Self {
        let mut request = if call.base_name() == "cuLaunchKernelEx" {
            let config = peer.read(call.word(0), 40);
            let [grid, block] = [0, 3].map(|first| [0, 1, 2].map(|axis| int(&config, first + axis)));
            Self {
                function: call.word(1),
                stream: word(&config, 4),
                grid,
                block,
                parameters: call.word(2),
                extra: call.word(3),
            }
        } else {
            // A graph's launch has only its handle and a stream, and what a call lacks reads as 0.
            let (is_graph, ints) =
                (call.base_name() == "cuGraphLaunch", |first: usize| [0, 1, 2].map(|axis| call.int(first + axis)));
            let ([grid, block], stream) =
                if is_graph { ([[0; 3]; 2], call.word(1)) } else { ([2, 5].map(ints), call.word(5)) };
            Self { function: call.word(0), stream, grid, block, parameters: call.word(6), extra: call.word(7) }
        };
        if request.stream == 0 && call.name.ends_with("_ptsz") {
            request.stream = PER_THREAD_STREAM;
        }
        request
    }
}

impl Process {
    /// Gives the way to go on.
    pub fn launch(&mut self, peer: &mut Peer, call: &Call) -> u64 {
        let request = Request::of(peer, call);
        let Some(kernel) = self.kernel_of(peer, request.function) else { return wire::IGNORE_FUNCTION };
        if self.kernels[kernel].image.is_none() {
            return self.launch_opaque(peer, call, &request, kernel);
        }
        if self.is_capturing(peer, request.stream) {
            self.kernels[kernel].is_in_graph = true;
        } else {
            self.launch_rewritten(peer, call, &request, kernel);
        }
        wire::CARRY_ON
    }

    /// What a graph holds can change in many ways, so any rewritten kernel is taken to be in it.
    pub fn launch_graph(&mut self, peer: &mut Peer, call: &Call) {
        let request = Request::of(peer, call);
        if self.is_capturing(peer, request.stream) || self.context(call).textures.is_empty() {
            return;
        }
        match self.images_of(GRAPH, call.context_number).is_empty() {
            true => drop(self.launch_opaque(peer, call, &request, GRAPH)),
            false => self.launch_rewritten(peer, call, &request, GRAPH),
        }
    }

    fn is_capturing(&self, peer: &mut Peer, stream: u64) -> bool {
        self.has_captured && peer.driver("cuStreamIsCapturing", &[Word(stream), Out(4)]) != Ok(vec![0; 4])
    }

    pub fn images_of(&self, kernel: usize, context_number: u64) -> Vec<usize> {
        let is_here = |&number: &usize| {
            let image = &self.images[number];
            image.handle.is_some() && (image.is_library || image.context_number == context_number)
        };
        if kernel == GRAPH {
            (0..self.images.len()).filter(is_here).collect()
        } else {
            self.kernels[kernel].image.into_iter().collect()
        }
    }

    fn new_launch(&mut self, kernel: usize, request: &Request) -> Launch {
        let (time, kernel) = (self.log().tick(), &self.kernels[kernel]);
        let (first, kernel, Request { grid, block, .. }) = (kernel.launches + 1, kernel.name.clone(), *request);
        Launch { process: self.number, kernel, first, count: 1, time, grid, block, ..Launch::default() }
    }

    /// Reads the textures that a launch may be about to use, once all that comes before it has ended.
    fn read_ahead(&mut self, peer: &mut Peer, call: &Call, request: &Request, handles: &[u64]) -> Vec<Sight> {
        let Some(event) = (!handles.is_empty()).then(|| self.context(call).event(peer)).flatten() else {
            return Vec::new();
        };
        peer.tell("cuEventRecord", &[Word(event), Word(request.stream)]);
        let is_ready = self.wait(peer, &[event], PATIENCE) == Some(0);
        self.context(call).spare_events.push(event);
        let handles = handles.iter().take(MOST_READ_AHEAD).filter(|_| is_ready);
        handles.filter_map(|&handle| self.sight(peer, call.context_number, handle, None)).collect()
    }

    fn handles_given(&mut self, peer: &mut Peer, call: &Call, request: &Request) -> Vec<u64> {
        let words = argument_words(peer, request.function, request.parameters, request.extra);
        let textures = &self.context(call).textures;
        words.into_iter().filter(|word| textures.get(word).is_some_and(|bound| !bound.is_destroyed)).collect()
    }

    /// Without PTX, only the textures can be recorded: those that it seems to be given, and any not yet seen.
    fn launch_opaque(&mut self, peer: &mut Peer, call: &Call, request: &Request, kernel: usize) -> u64 {
        let most = self.selection.launches.unwrap_or(OPAQUE_LAUNCHES);
        let is_wanted = self.kernels[kernel].launches < most && self.selection.matches(&self.kernels[kernel]);
        let live = self.context(call).textures.iter().filter(|(_, bound)| !bound.is_destroyed);
        let live: Vec<_> = live.filter_map(|(&handle, bound)| Some((handle, bound.number?))).collect();
        if live.is_empty() || !is_wanted {
            return wire::IGNORE_FUNCTION;
        }
        let given = if kernel == GRAPH { Vec::new() } else { self.handles_given(peer, call, request) };
        let unseen = live.into_iter().filter(|(handle, number)| !self.seen.contains(number) && !given.contains(handle));
        let handles: Vec<u64> = given.iter().copied().chain(unseen.map(|(handle, _)| handle)).collect();
        let sights = if self.is_capturing(peer, request.stream) {
            Vec::new()
        } else {
            self.read_ahead(peer, call, request, &handles)
        };
        let launch = Launch { sights, ..self.new_launch(kernel, request) };
        self.kernels[kernel].launches += 1;
        if !handles.is_empty() {
            let (reason, fix) = match self.refusals.get(&self.kernels[kernel].code.name) {
                Some(reason) => (&**reason, "Please report this, with the program's PTX."),
                None => (
                    "it has no PTX for this card",
                    "Build it with PTX, as nvcc does by default and with -arch=sm_90, but not with -arch=native.",
                ),
            };
            let message = format!("Any fetches of {} were not recorded: {reason}.", launch.kernel);
            self.log().gap("fetches-not-recorded", &message, fix);
            self.log().launch(launch);
        }
        wire::CARRY_ON
    }

    fn launch_rewritten(&mut self, peer: &mut Peer, call: &Call, request: &Request, kernel: usize) {
        let (number, context_number) = (self.kernels[kernel].launches + 1, call.context_number);
        let is_selected = kernel == GRAPH || self.selection.matches(&self.kernels[kernel]);
        let is_recorded = is_selected && self.selection.launches.is_none_or(|most| number <= most);
        let is_due = self.selection.launches.is_some()
            || number <= FIRST_LAUNCHES && self.kernels[kernel].bytes_read < FIRST_BYTES
            || number.is_power_of_two()
            || self.context(call).drained_at.is_some_and(|then| then.elapsed() > NOW_AND_THEN);
        let mut is_alone = is_recorded && (number == 1 || is_due && self.log().has_room_for_launches());
        self.context(call);
        // One table cannot tell apart two kernels that share an instruction.
        let clashes = |run: &Run| {
            if run.kernel == kernel { run.is_recorded != is_recorded } else { self.share_sites(run.kernel, kernel) }
        };
        if is_alone || self.contexts[&context_number].pending.runs.iter().any(clashes) {
            is_alone &= self.drain(peer, context_number, PATIENCE);
        }
        for image in self.images_of(kernel, context_number) {
            self.prepare_table(peer, call, image, kernel, is_recorded);
        }
        let handles = if is_alone && kernel != GRAPH { self.handles_given(peer, call, request) } else { Vec::new() };
        let (launch, bytes_before) = (self.new_launch(kernel, request), self.bytes_read);
        let sights = self.read_ahead(peer, call, request, &handles);

        if peer.proceed() != 0 {
            return;
        }
        self.kernels[kernel].launches = number;
        let (context, key) =
            (self.context(call), [request.stream, if request.stream == PER_THREAD_STREAM { call.thread } else { 0 }]);
        if let Some(event) = context.pending.events.get(&key).copied().or_else(|| context.event(peer)) {
            peer.tell("cuEventRecord", &[Word(event), Word(request.stream)]);
            context.pending.events.insert(key, event);
        }
        let pending = &mut context.pending;
        (pending.since, pending.alone) =
            (if pending.runs.is_empty() { launch.time } else { pending.since }, is_alone.then_some(sights));
        match pending.runs.iter_mut().find(|run| run.kernel == kernel) {
            Some(run) => run.launch = Launch { first: run.launch.first, count: run.launch.count + 1, ..launch },
            None => pending.runs.push(Run { kernel, launch, is_recorded }),
        }
        if is_alone {
            self.drain(peer, context_number, PATIENCE);
            self.kernels[kernel].bytes_read += self.bytes_read - bytes_before;
        }
    }

    fn share_sites(&self, a: usize, b: usize) -> bool {
        let (first, second) = (&self.kernels[a], &self.kernels[b]);
        let is_shared = |site| second.code.sites.binary_search(site).is_ok();
        a == GRAPH || b == GRAPH || first.image == second.image && first.code.sites.iter().any(is_shared)
    }

    /// Tells the table the size of each new texture, and whether to record this kernel's instructions.
    fn prepare_table(
        &mut self,
        peer: &mut Peer,
        call: &Call,
        number: usize,
        kernel: usize,
        is_recorded: bool,
    ) -> Option<()> {
        let (image, context) = (&self.images[number], self.contexts.get_mut(&call.context_number)?);
        let stream = Word(context.stream(peer)?);
        if let Entry::Vacant(place) = context.tables.entry(number) {
            let getter = if image.is_library { "cuLibraryGetGlobal" } else { "cuModuleGetGlobal_v2" };
            let address =
                peer.get(getter, &[Out(8), Word(image.handle?), In(&[table::NAME.as_bytes(), b"\0"].concat())]);
            let Ok(address) = address else {
                let message = format!("The fetches of {} could not be read from the card.", self.kernels[kernel].name);
                self.log().gap("fetches-not-recorded", &message, "Check that the card has 17 MB to spare.");
                return None;
            };
            place.insert(Table { address, muted: vec![0; image.sites.len()], bounds_for: 0 });
        }
        let (table, mut writes) = (context.tables.get_mut(&number)?, Vec::new());
        let mut muted = table.muted.clone();
        let kernels = if kernel == GRAPH { image.kernels.clone() } else { vec![kernel] };
        for is_on in [false, true] {
            let is_so = |kernel: &&super::process::Kernel| is_on == (is_recorded && self.selection.matches(kernel));
            let sites = kernels.iter().map(|&it| &self.kernels[it]).filter(is_so).flat_map(|it| &it.code.sites);
            sites.for_each(|&site| muted[site] = u8::from(!is_on));
        }
        if muted != table.muted {
            writes.push((table::MUTED, muted.clone()));
        }
        let made: std::collections::BTreeSet<u64> = context.textures_made[table.bounds_for..].iter().copied().collect();
        for handle in made.into_iter().filter(|&handle| handle < table::HANDLES as u64) {
            let bounds = table::bounds(&context.textures[&handle].texture);
            writes.push((table::BOUNDS + 16 * handle as usize, bytemuck::cast_slice(&bounds).to_vec()));
        }
        (table.muted, table.bounds_for) = (muted, context.textures_made.len());
        for (offset, bytes) in &writes {
            peer.tell(
                "cuMemcpyHtoDAsync_v2",
                &[Word(table.address + *offset as u64), In(bytes), Word(bytes.len() as u64), stream],
            );
        }
        if !writes.is_empty() {
            peer.tell("cuStreamSynchronize", &[stream]);
        }
        Some(())
    }
}
