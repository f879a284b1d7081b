//! What the names in a line say about its numbers.

use super::lines::{COUNTERS, Field, REFERENCES};

/// Labels of what the texture returned.
const VALUES: &[&str] = &[
    "got", "value", "values", "val", "result", "res", "ret", "out", "output", "texel", "fetched", "sampled", "actual",
    "color", "colour", "gpu",
];
/// Labels of a whole coordinate, and stems of its parts.
const PLACES: &[&str] = &["at", "pos", "position", "coord", "coords", "texcoord", "tex", "tc", "uv", "uvw", "xyz", "p"];
/// Stems that make an x a count, as in `threadIdx.x` and `nx`.
const COUNT_STEMS: &[&str] =
    &["thread", "threadidx", "tid", "block", "blockidx", "bid", "gid", "blockdim", "griddim", "dim", "size", "n"];
const ARGUMENTS: [&str; 3] = ["layer", "lod", "level"];
const WORDS: [[&[&str]; 3]; 2] = [
    [&["lon", "long", "longitude"], &["lat", "latitude"], &["lev", "level", "depth", "height", "alt"]],
    [&["col", "column"], &["row"], &["slice", "depth"]],
];

fn bare(label: &str) -> String {
    label.chars().filter(char::is_ascii_alphanumeric).collect()
}

/// Whether it is one of `stems`, perhaps with a component or a number after it.
fn has_stem(label: &str, stems: &[&str]) -> bool {
    let label = bare(label);
    let is_part = |rest: &str| rest.len() <= 1 && rest.chars().all(|letter| "xyzwrgba0123".contains(letter));
    stems.iter().any(|stem| label.strip_prefix(stem).is_some_and(is_part))
}

fn is_value(field: &Field) -> bool {
    has_stem(&field.label, VALUES)
}

fn is_aside(field: &Field) -> bool {
    COUNTERS.contains(&&*field.label) || has_stem(&field.label, REFERENCES)
}

/// Labels that name axes alike, such as `pos.x` and `pos.y`.
struct Family {
    /// Where each axis's label is, for as many axes as are named.
    members: Vec<usize>,
    /// Whether only a texture's coordinate would be called this.
    is_telling: bool,
}

/// Those that name at least `axes` axes, in the order of the line.
fn families(labels: &[String], axes: usize) -> Vec<Family> {
    let labels: Vec<String> = labels.iter().map(|label| bare(label)).collect();
    let find = |wanted: &str| labels.iter().position(|label| label == wanted);
    let mut all = Vec::new();
    for label in &labels {
        for letters in ["xyz", "uvw", "str"] {
            let before = label.strip_suffix(&letters[..1]).map(|stem| (stem, ""));
            let Some((before, after)) = before.or(label.strip_prefix(&letters[..1]).map(|stem| ("", stem))) else {
                continue;
            };
            let stem = format!("{before}{after}");
            // One label alone, such as `max`, could be anything.
            let is_known = stem.is_empty() || PLACES.contains(&&*stem);
            if VALUES.contains(&&*stem) || REFERENCES.contains(&&*stem) || COUNT_STEMS.contains(&&*stem) {
                continue;
            }
            let members: Vec<_> = letters.chars().map_while(|axis| find(&format!("{before}{axis}{after}"))).collect();
            if is_known || members.len() > 1 {
                all.push(Family { members, is_telling: letters != "xyz" || PLACES.contains(&&*stem) });
            }
        }
    }
    for words in WORDS {
        let members = words.iter().map_while(|names| names.iter().find_map(|name| find(name))).collect();
        all.push(Family { members, is_telling: false });
    }
    all.retain(|family| family.members.len() >= axes);
    all.sort_by_key(|family| family.members[0]);
    all.dedup_by_key(|family| family.members[0]);
    all
}

/// Whether some of a heading's names are those of a coordinate.
pub(super) fn names_axes(names: &[String], axes: usize) -> bool {
    !families(names, axes).is_empty()
}

/// Puts the coordinate first, labelled x, y and z if it has labels, and drops the numbers that are named as something
/// else than a result. Returns false if labels stand between the first numbers and do not say which is which.
pub(super) fn settle(fields: &mut Vec<Field>, axes: usize) -> bool {
    fields.retain(|field| !has_stem(&field.label, COUNT_STEMS) || COUNTERS.contains(&&*field.label));
    let Some(at) = named(fields, axes).or_else(|| bracketed(fields, axes)).or_else(|| unnamed(fields, axes)) else {
        let rest: Vec<_> = fields.iter().filter(|field| !is_aside(field) && !is_argument(field)).collect();
        return rest.iter().take(axes).skip(1).all(|field| field.label.is_empty() || field.group.is_some());
    };
    let others = |i: &usize| !at.members.contains(i) && !at.rivals.contains(i) && !is_aside(&fields[*i]);
    let (arguments, mut values): (Vec<_>, Vec<_>) =
        (0..fields.len()).filter(others).partition(|&i| is_argument(&fields[i]));
    if values.iter().any(|&i| is_value(&fields[i])) {
        let results = results(fields);
        values.retain(|&i| results[i] || ["r", "g", "b", "a"].contains(&&*fields[i].label));
    } else if values.iter().any(|i| at.members.iter().all(|member| member < i)) {
        // Numbers before a coordinate say who printed it, unless there are none after it.
        values.retain(|i| at.members.iter().all(|member| member < i));
    }
    let mut settled: Vec<Field> =
        at.members.iter().chain(&arguments).chain(&values).map(|&i| fields[i].clone()).collect();
    if at.is_named {
        settled
            .iter_mut()
            .zip(["x", "y", "z"])
            .take(at.members.len())
            .for_each(|(field, name)| field.label = name.into());
        let shared = settled[0].group.filter(|_| axes == 1 || settled[1].group == settled[0].group);
        settled.iter_mut().filter(|field| field.group == shared).for_each(|field| field.group = None);
        settled[at.members.len() + arguments.len()..].iter_mut().for_each(|field| field.label.clear());
    }
    *fields = settled;
    true
}

/// If some of the numbers after a call are named as its result, the other named ones are not.
pub(super) fn keep_results(fields: &mut Vec<Field>) {
    if fields.iter().any(is_value) {
        let mut results = results(fields).into_iter();
        fields.retain(|field| results.next() == Some(true) || field.label.is_empty());
    }
}

fn is_argument(field: &Field) -> bool {
    ARGUMENTS.contains(&&*field.label)
}

/// For each number, whether it is named as a result, or follows one that is.
fn results(fields: &[Field]) -> Vec<bool> {
    let follow = |is_result: &mut bool, field: &Field| {
        *is_result = is_value(field) || (*is_result && field.label.is_empty());
        Some(*is_result)
    };
    fields.iter().scan(false, follow).collect()
}

/// Where a line's coordinate is.
struct Place {
    members: Vec<usize>,
    /// The numbers of other coordinates, such as a thread's x and y beside u and v.
    rivals: Vec<usize>,
    is_named: bool,
}

fn named(fields: &[Field], axes: usize) -> Option<Place> {
    let mut all = families(&fields.iter().map(|field| field.label.clone()).collect::<Vec<_>>(), axes);
    let is_in = |all: &[Family], i: usize| all.iter().any(|family| family.members[..axes].contains(&i));
    let has_more = (0..fields.len()).any(|i| !is_in(&all, i) && !is_aside(&fields[i]) && !is_argument(&fields[i]));
    let is_counted = all.first()?.members.iter().all(|&i| fields[i].printed.is_whole());
    // Otherwise a later family is the result, as in a table of x, y, z, u, v, w.
    let has_rivals = has_more && (is_counted || fields.iter().any(is_value));
    let chosen = all.iter().position(|family| family.is_telling).filter(|_| has_rivals).unwrap_or(0);
    let mut members = all.remove(chosen).members;
    // An axis too many is kept, for the reader to refuse, unless it is the result's own name, as in `u=1 v=7`.
    if fields.len() == members.len() && !fields[members[members.len() - 1]].label.ends_with(['y', 'z']) {
        members.truncate(axes);
    }
    let rivals = all.into_iter().filter(|_| has_rivals).flat_map(|family| family.members).collect();
    Some(Place { members, rivals, is_named: true })
}

/// A list in brackets that the order of the line alone would not make the coordinate.
fn bracketed(fields: &[Field], axes: usize) -> Option<Place> {
    let indices: Vec<usize> = (0..fields.len()).filter(|&i| !is_aside(&fields[i])).collect();
    let lists = indices.chunk_by(|&a, &b| fields[a].group == fields[b].group).filter(|list| {
        let first = &fields[list[0]];
        first.group.is_some() && list.len() == axes && axes > 1 && !is_value(first)
    });
    let [list] = lists.collect::<Vec<_>>()[..] else { return None };
    let is_after_table = indices.iter().take_while(|&&i| i < list[0] && fields[i].label.is_empty()).count() >= axes;
    let is_last = list.last() == indices.last();
    // `value(1, 2, 3) = (4, 5, 6)` has its result last.
    let is_after_call = fields[indices[0]].group.is_some() && fields[list[0]].label.is_empty() && list[0] != indices[0];
    let is_telling = is_last || indices.iter().any(|&i| is_value(&fields[i]));
    (is_telling && !is_after_table && !is_after_call).then(|| Place {
        members: list.into(),
        rivals: Vec::new(),
        is_named: false,
    })
}

/// The numbers after a word such as "at", or all that are not named as results.
fn unnamed(fields: &[Field], axes: usize) -> Option<Place> {
    let free: Vec<usize> = (0..fields.len()).filter(|&i| !is_aside(&fields[i]) && !is_argument(&fields[i])).collect();
    let is_placed = |run: &&[usize]| run.len() == axes && PLACES.contains(&&*fields[run[0]].label);
    let placed = free.chunk_by(|_, &next| fields[next].label.is_empty()).find(is_placed).map(Vec::from);
    let results = results(fields);
    let rest: Vec<usize> = free.iter().copied().filter(|&i| !results[i]).collect();
    let members = placed.or((rest.len() == axes && free.len() > axes).then_some(rest))?;
    let is_loose = members.iter().all(|&i| fields[i].group.is_none());
    is_loose.then(|| Place { members, rivals: Vec::new(), is_named: true })
}
