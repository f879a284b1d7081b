//! Takes the counted fetches from the card into the capture.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::peer::{Argument::*, GONE, Peer, int, word};
use super::process::{Context, GRAPH, Pending, Process};
use crate::model::{Fetch, Instruction, Launch, Sight, Tally, joined};
use crate::table;

const NOT_READY: u32 = 600;
const DISABLE_TIMING: u64 = 2;
/// Before a texture or a module goes, or the program ends. Few programs get that far with a kernel still running.
const LAST_PATIENCE: Duration = Duration::from_secs(10);
/// The fetches that are kept of a kernel's first launch, of its next few, and of any other.
const KEPT: [usize; 3] = [16384, 2048, 256];
const FEWEST_KEPT: usize = 8;
const MOST_TALLIES: usize = 2 * table::SLOTS;

impl Context {
    pub fn event(&mut self, peer: &mut Peer) -> Option<u64> {
        self.spare_events.pop().or_else(|| peer.get("cuEventCreate", &[Word(DISABLE_TIMING)]).ok())
    }
}

/// Cuts each sample to its share of `most`, and keeps an oddity only if the sample may lack one.
fn thin(tallies: &mut [Tally], most: usize) {
    let (total, mut random) = (tallies.iter().map(|it| it.sample.len()).sum::<usize>(), fastrand::Rng::with_seed(1));
    let share = if total <= most { most } else { (most / tallies.len()).max(FEWEST_KEPT) };
    for tally in tallies {
        random.shuffle(&mut tally.sample);
        tally.sample.truncate(share);
        tally.sample.sort_by_key(|fetch| (fetch.packed_block[1], fetch.packed_block[0], fetch.packed_thread));
        tally.oddities.retain(|oddity| !tally.sample.contains(oddity));
    }
}

/// A sample of both, to which each gives in proportion to its count.
fn merge_tally(all: &mut Tally, more: Tally, random: &mut fastrand::Rng) {
    let share = more.count as f64 / (all.count + more.count) as f64;
    let size = (all.sample.len() + more.sample.len()).min(KEPT[2]);
    let mut pools: [Vec<Fetch>; 2] = [std::mem::take(&mut all.sample), more.sample];
    while all.sample.len() < size {
        let pool = &mut pools[usize::from(random.f64() < share)];
        if pool.is_empty() {
            break;
        }
        all.sample.push(pool.swap_remove(random.usize(..pool.len())));
    }
    (all.count, all.not_finite) = (all.count + more.count, all.not_finite + more.not_finite);
    all.outside = all.outside.zip(more.outside).map(|(a, b)| a + b);
    all.ranges = std::array::from_fn(|axis| joined(all.ranges[axis], more.ranges[axis]));
    if all.oddities.is_empty() {
        all.oddities = more.oddities;
    }
}

fn merge(all: &mut Launch, more: Launch) {
    let identity = |sights: &[Sight], tally: &Tally| {
        let sight = tally.sight.map(|it| (sights[it].texture, sights[it].is_destroyed, sights[it].is_freed));
        (tally.instruction, tally.handle, sight)
    };
    let mut known: HashMap<_, _> =
        all.tallies.iter().enumerate().map(|(at, it)| (identity(&all.sights, it), at)).collect();
    let mut random = fastrand::Rng::with_seed(more.time);
    for mut tally in more.tallies {
        if !known.contains_key(&identity(&more.sights, &tally)) && all.tallies.len() >= MOST_TALLIES {
            tally = Tally { instruction: tally.instruction, count: tally.count, ..Tally::default() };
        }
        let sight = tally.sight.map(|sight| more.sights[sight]);
        let at = *known.entry(identity(&more.sights, &tally)).or_insert(all.tallies.len());
        if let Some(old) = all.tallies.get_mut(at) {
            if let Some((old, new)) = old.sight.map(|it| &mut all.sights[it]).zip(sight) {
                old.is_certain &= new.is_certain && old.content == new.content;
            }
            merge_tally(old, tally, &mut random);
        } else {
            all.tallies.push(Tally { sight: sight.map(|_| all.sights.len()), ..tally });
            all.sights.extend(sight);
        }
    }
    (all.count, all.time, all.grid, all.block) = (all.count + more.count, more.time, more.grid, more.block);
    all.error = all.error.max(more.error);
}

impl Process {
    /// Gives the error that the work before these events ended with, or `None` if it has not ended in time.
    pub fn wait(&mut self, peer: &mut Peer, events: &[u64], patience: Duration) -> Option<u32> {
        // A program whose kernels wait for it would otherwise be held up at every launch.
        let (start, patience) = (Instant::now(), patience / (1 << self.timeouts.min(10)));
        for &event in events {
            loop {
                match peer.driver("cuEventQuery", &[Word(event)]) {
                    Ok(_) => break,
                    Err(NOT_READY) if start.elapsed() > patience => {
                        self.timeouts += 1;
                        return None;
                    }
                    Err(NOT_READY) if start.elapsed() < Duration::from_millis(1) => {}
                    Err(NOT_READY) => std::thread::sleep(start.elapsed().min(Duration::from_millis(20)) / 16),
                    Err(error) => return Some(error),
                }
            }
        }
        Some(0)
    }

    pub fn drain_all(&mut self, peer: &mut Peer) {
        let busy = self.contexts.iter().filter(|(_, context)| !context.pending.runs.is_empty());
        for (number, handle) in busy.map(|(&number, context)| (number, context.handle)).collect::<Vec<_>>() {
            if peer.driver("cuCtxPushCurrent_v2", &[Word(handle)]).is_ok() {
                // Slow kernels must not have used up the patience that this needs.
                let timeouts = std::mem::replace(&mut self.timeouts, self.last_timeouts);
                self.drain(peer, number, LAST_PATIENCE);
                self.last_timeouts = std::mem::replace(&mut self.timeouts, timeouts);
                peer.tell("cuCtxPopCurrent_v2", &[Out(8)]);
            }
        }
    }

    /// Whether nothing is pending any more. The context is the thread's current one.
    pub fn drain(&mut self, peer: &mut Peer, context_number: u64, patience: Duration) -> bool {
        let events: Vec<u64> = self.contexts[&context_number].pending.events.values().copied().collect();
        let error = self.wait(peer, &events, patience).filter(|&error| error != GONE);
        let (Some(error), Some(context)) = (error, self.contexts.get_mut(&context_number)) else { return false };
        let mut pending = std::mem::take(&mut context.pending);
        context.spare_events.extend(events);
        context.drained_at = Some(Instant::now());
        let images: BTreeSet<usize> =
            pending.runs.iter().flat_map(|run| self.images_of(run.kernel, context_number)).collect();
        for image in images.into_iter().filter(|_| error == 0) {
            for (site, tally) in self.read_table(peer, context_number, image).unwrap_or_default() {
                self.assign(peer, context_number, &mut pending, (image, site), tally);
            }
        }
        let is_alone = pending.alone.is_some();
        for run in pending.runs.into_iter().filter(|run| run.is_recorded) {
            let mut launch = Launch { error, ..run.launch };
            if error != 0 {
                launch.sights = pending.alone.take().unwrap_or_default();
            } else if run.kernel == GRAPH && launch.tallies.is_empty() {
                continue;
            }
            let is_early = is_alone && launch.first <= 4;
            thin(&mut launch.tallies, KEPT[usize::from(launch.first > 1) + usize::from(!is_early)]);
            match self.merged.remove(&run.kernel) {
                earlier if is_alone => earlier.into_iter().chain([launch]).for_each(|launch| self.log().launch(launch)),
                Some(mut earlier) => {
                    merge(&mut earlier, launch);
                    self.merged.insert(run.kernel, earlier);
                }
                None => drop(self.merged.insert(run.kernel, launch)),
            }
        }
        true
    }

    /// Each tally with its site. It leaves the table empty.
    fn read_table(&mut self, peer: &mut Peer, context_number: u64, image: usize) -> Option<Vec<(usize, Tally)>> {
        let context = self.contexts.get_mut(&context_number)?;
        let (address, stream) = (context.tables.get(&image)?.address, context.stream(peer)?);
        let mut read =
            |offset: usize, length: usize| self.read_card(peer, stream, address + offset as u64, length, length);
        let header = read(0, 8)?;
        let used = (int(&header, 0) as usize).min(table::SLOTS);
        let slots = (used > 0).then(|| read(table::TALLIES, used * table::SLOT_BYTES))??;
        let slots = || slots.chunks_exact(table::SLOT_BYTES).enumerate();
        let length = slots().map(|(number, slot)| table::sample_range(number, slot).end).max()?;
        let samples = read(table::SAMPLES, length)?;
        let lost =
            if int(&header, 1) == 0 { Vec::new() } else { read(table::LOST, 8 * table::MOST_INSTRUCTIONS)?.to_vec() };
        let cleared = table::TALLIES + used * table::SLOT_BYTES;
        peer.tell("cuMemsetD8Async", &[Word(address), Word(0), Word(cleared as u64), Word(stream)]);
        peer.tell("cuStreamSynchronize", &[Word(stream)]);

        let sites = &self.images[image].sites;
        let tally = |(number, slot)| {
            let site = table::instruction(slot);
            Some((site, table::tally(slot, &samples[table::sample_range(number, slot)], &sites.get(site)?.form)))
        };
        let lost = (0..sites.len()).map(|site| (site, Tally { count: word(&lost, site), ..Tally::default() }));
        let mut tallies: Vec<_> = slots().filter_map(tally).chain(lost).filter(|(_, tally)| tally.count > 0).collect();
        tallies.sort_by_key(|(site, tally)| (*site, tally.handle));
        Some(tallies)
    }

    /// Gives a tally to the launch that made it, with its instruction and its texture.
    fn assign(
        &mut self,
        peer: &mut Peer,
        context_number: u64,
        pending: &mut Pending,
        at: (usize, usize),
        mut tally: Tally,
    ) {
        let ((image, site), kernels) = (at, &self.kernels);
        let reaches = |kernel: usize| {
            kernels[kernel].image == Some(image) && kernels[kernel].code.sites.binary_search(&site).is_ok()
        };
        let own = pending.runs.iter().position(|run| reaches(run.kernel));
        let run = own.or(pending.runs.iter().position(|run| run.kernel == GRAPH)).unwrap_or(0);
        let run = &mut pending.runs[run];
        let mut reaching: Vec<usize> = self.images[image].kernels.iter().copied().filter(|&it| reaches(it)).collect();
        if own.is_some() {
            reaching = vec![run.kernel];
        } else if reaching.iter().any(|&kernel| kernels[kernel].is_in_graph) {
            reaching.retain(|&kernel| kernels[kernel].is_in_graph);
        }
        let kernel = reaching.iter().map(|&kernel| &*kernels[kernel].name).collect::<Vec<_>>().join(" or ");
        let key = (site, kernel.clone());
        if !self.images[image].instructions.contains_key(&key) {
            let crate::ptx::Site { places, form } = self.images[image].sites[site].clone();
            let reversed_at = places.first().filter(|_| form.geometry == "3d").and_then(super::source::reversed_at);
            let number = self.log().instruction(Instruction { kernel, places, form, reversed_at });
            self.images[image].instructions.insert(key.clone(), number);
        }
        tally.instruction = self.images[image].instructions[&key];

        let bound = tally.handle.and_then(|handle| self.contexts[&context_number].textures.get(&handle)).cloned();
        let is_measured =
            |it: &super::process::Bound| !it.texture.has_view && it.texture.handle < table::HANDLES as u64;
        if !bound.as_ref().is_some_and(is_measured) {
            tally.outside = None;
        }
        if let Some(super::process::Bound { number: None, .. }) = bound {
            tally = Tally { instruction: tally.instruction, count: tally.count, ..Tally::default() };
        }
        let (texture, sights) = (bound.as_ref().and_then(|bound| bound.number), &mut run.launch.sights);
        tally.sight = sights.iter().position(|sight| Some(sight.texture) == texture).or_else(|| {
            let ahead = pending.alone.iter().flatten().find(|sight| Some(sight.texture) == texture).copied();
            let sight = ahead.or_else(|| self.sight(peer, context_number, tally.handle?, Some(pending.since)))?;
            self.remember(bound.as_ref()?, &sight, pending.since);
            sights.push(sight);
            Some(sights.len() - 1)
        });
        run.launch.tallies.push(tally);
    }

    /// After the process has gone.
    pub fn finish(&mut self) {
        for (_, launch) in std::mem::take(&mut self.merged) {
            self.log().launch(launch);
        }
        let runs = self.contexts.values().flat_map(|it| it.pending.runs.iter().map(|run| (run, &it.pending.alone)));
        for (run, sights) in runs.filter(|(run, _)| run.is_recorded) {
            self.log().launch(Launch { sights: sights.clone().unwrap_or_default(), ..run.launch.clone() });
            let Launch { kernel, count, .. } = &run.launch;
            let launches = if *count == 1 { "launch".into() } else { format!("{count} launches") };
            let message =
                format!("The program ended before the fetches of the last {launches} of {kernel} could be read.");
            self.log().gap("launches-lost", &message, "Every earlier launch is counted.");
        }
        let most = self.selection.launches.unwrap_or(u64::MAX);
        for kernel in self.kernels.iter().filter(|kernel| kernel.launches > most && self.selection.matches(kernel)) {
            let message =
                format!("Only {most} of the {} launches of {} were recorded, as asked.", kernel.launches, kernel.name);
            self.log().gap("launches-left-out", &message, "");
        }
    }
}
