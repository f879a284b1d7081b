//! The arguments of any fetch function, from a line that names it or from bare numbers.

use super::labels;
use super::lines::{
    COUNTERS, Field, REFERENCES, fields, names, refuse_broken, refuse_gaps, words, words_in_any_locale,
};
use super::printed::Printed;
use crate::error::{Error, Result};
use crate::texture::{Lookup, Request, TextureKind, padded};

const AXES: [[&str; 2]; 3] = [["x", "u"], ["y", "v"], ["z", "w"]];
const LOD: [&str; 2] = ["lod", "level"];

/// A function, and the arguments that hold where a line gives none.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub kind: TextureKind,
    pub like: Request,
}

/// What one line says.
pub(super) struct Fetched {
    /// If the line gives it.
    pub kind: Option<TextureKind>,
    pub request: Request,
    /// The request's coordinates, as they were printed.
    pub at: Vec<Printed>,
    pub got: Vec<Printed>,
}

/// The function that a line names, and where that name lies in it. A plain `tex3D` is left to the volume's reader.
fn find_call(line: &str) -> Option<(TextureKind, Lookup, std::ops::Range<usize>)> {
    use TextureKind::*;
    let lower = line.to_ascii_lowercase();
    let kinds = [
        ("1dlayered", OneDLayered),
        ("2dlayered", TwoDLayered),
        ("cubemaplayered", CubeLayered),
        ("1d", OneD),
        ("2d", TwoD),
        ("3d", ThreeD),
        ("cubemap", Cube),
    ];
    lower.match_indices("tex").find_map(|(start, _)| {
        let name = lower[start + 3..].split(|letter: char| !letter.is_ascii_alphanumeric()).next()?;
        let (kind, ending) = kinds.iter().find_map(|&(shape, kind)| Some((kind, name.strip_prefix(shape)?)))?;
        let lookup = match (ending, kind) {
            ("", ThreeD) => return None,
            ("", _) => Lookup::Plain,
            ("lod", _) => Lookup::Lod(0.0),
            ("grad", _) => Lookup::Grad(padded(&[]), padded(&[])),
            ("gather", TwoD) => Lookup::Gather(0),
            ("fetch", OneD) => Lookup::Index(0),
            _ => return None,
        };
        Some((kind, lookup, start..start + 3 + name.len()))
    })
}

/// What is in the brackets that follow a name and any template arguments, and what comes after them.
fn split_arguments(after_name: &str) -> Option<(&str, &str)> {
    let rest = after_name.trim_start();
    let rest = rest.strip_prefix('<').map_or(Some(rest), |rest| Some(rest.split_once('>')?.1))?;
    let (inside, mut depth) = (rest.trim_start().strip_prefix('(')?, 1);
    let closes = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    };
    Some(inside.split_once(closes).unwrap_or((inside, "")))
}

pub(super) fn whole(printed: &Printed, what: &str) -> Result<i32> {
    // %u prints -1 as 4294967295.
    let fits = printed.value.fract() == 0.0 && (f64::from(i32::MIN)..=f64::from(u32::MAX)).contains(&printed.value);
    let cause = || format!("{what} is a whole number, not {}", printed.text);
    fits.then_some(printed.value as i64 as i32).ok_or_else(|| Error::invalid(cause(), "Print it with %d"))
}

/// A line such as `tex2DLayered(1.5, 1.5, 2) = 37`, or `None` if it has no such call with numbers in it.
pub(super) fn read_named(line: &str, usual: Call) -> Result<Option<Fetched>> {
    let Some((kind, lookup, name)) = find_call(line) else { return Ok(None) };
    let Some((inside, after)) = split_arguments(&line[name.end..]) else { return Ok(None) };
    let (name, axes) = (&line[name], kind.coordinates());
    // Semicolons part the arguments only where commas are decimal marks.
    let split = |text: &str| words(&if inside.contains(';') { text.replace(',', ".") } else { text.into() }, false);
    let (arguments, values) = (split(inside), split(after));
    let given = fields(&arguments);
    if given.is_empty() {
        return Ok(None);
    }
    [inside, after].into_iter().try_for_each(refuse_gaps)?;
    [&arguments, &values].into_iter().try_for_each(|words| refuse_broken(words))?;
    let mut wanted: Vec<&str> =
        if matches!(lookup, Lookup::Index(_)) { vec!["index"] } else { ["x", "y", "z"][..axes].into() };
    wanted.extend(kind.is_layered().then_some("layer"));
    match lookup {
        Lookup::Lod(_) => wanted.push("lod"),
        Lookup::Grad(..) => wanted.extend(["dx", "dy"].into_iter().flat_map(|name| [name; 3].into_iter().take(axes))),
        Lookup::Gather(_) if given.len() > axes => wanted.push("component"),
        _ => {}
    }
    let is_misplaced = |(field, wanted): (&Field, &&str)| {
        ["x", "y", "z", "layer", "lod"].contains(&&*field.label) && field.label != *wanted && field.group.is_none()
    };
    if given.len() != wanted.len() || given.iter().zip(&wanted).any(is_misplaced) {
        let cause = format!("{name} takes ({}), and is given ({inside})", wanted.join(", "));
        return Err(Error::invalid(cause, "Print each argument, in the order of the call"));
    }
    let floats: Vec<f32> = given.iter().map(|field| field.printed.value as f32).collect();
    let (mut request, next) = (Request::from(padded(&floats[..axes])), axes + usize::from(kind.is_layered()));
    request.layer = kind.is_layered().then(|| whole(&given[axes].printed, "a layer")).transpose()?;
    request.lookup = match (lookup, given.get(next), usual.like.lookup) {
        (Lookup::Lod(_), ..) => Lookup::Lod(floats[next]),
        (Lookup::Grad(..), ..) => Lookup::Grad(padded(&floats[next..][..axes]), padded(&floats[next + axes..])),
        (Lookup::Gather(_), Some(field), _) => {
            Lookup::Gather(whole(&field.printed, "a component")?.cast_unsigned() as usize)
        }
        (Lookup::Gather(_), None, stated @ Lookup::Gather(_)) => stated,
        (Lookup::Index(_), ..) => Lookup::Index(whole(&given[0].printed, "an index")?),
        _ => lookup,
    };
    if matches!(lookup, Lookup::Index(_)) {
        request.at = padded(&[]);
    }
    let mut got = fields(&values);
    if let Some(field) = got.iter().find(|field| field.label == "layer" || LOD.contains(&&*field.label)) {
        let cause = format!("the {} stands outside the brackets of {name}", field.label);
        return Err(Error::invalid(cause, "Print the call that takes it, with every argument"));
    }
    got.retain(|field| !REFERENCES.contains(&&*field.label) && !COUNTERS.contains(&&*field.label));
    labels::keep_results(&mut got);
    let at = given.into_iter().take(axes).map(|field| field.printed).collect();
    Ok(Some(Fetched { kind: Some(kind), request, at, got: got.into_iter().map(|field| field.printed).collect() }))
}

fn has_name(line: &str, heading: Option<&[String]>, wanted: &[&str]) -> bool {
    names(&words(line, false)).iter().chain(heading.unwrap_or_default()).any(|name| wanted.contains(&&**name))
}

/// Whether a number in the line is, or may be, a LOD.
pub(super) fn has_lod(line: &str, heading: Option<&[String]>) -> bool {
    has_name(line, heading, &["lod"])
}

impl Call {
    /// Heeds a function that is named without its brackets, and a number that is called a layer.
    pub fn as_named_in(mut self, line: &str, heading: Option<&[String]>) -> Self {
        if let Some((kind, lookup, _)) = find_call(line) {
            self.kind = kind;
            if std::mem::discriminant(&lookup) != std::mem::discriminant(&self.like.lookup) {
                self.like.lookup =
                    if matches!(lookup, Lookup::Gather(_) | Lookup::Index(_)) { lookup } else { Lookup::Plain };
            }
        } else if self.kind == TextureKind::ThreeD
            && has_name(line, heading, &["layer"])
            && !has_name(line, heading, &["z"])
        {
            let has = |name| has_name(line, heading, &[name]);
            self.kind = if has("y") {
                TextureKind::TwoDLayered
            } else if has("x") {
                TextureKind::OneDLayered
            } else {
                self.kind
            };
        }
        self
    }
}

/// A line with no call in brackets: numbers that have names, stand in brackets or columns, or are in the call's order.
pub(super) fn read_bare(
    line: &str,
    Call { kind, like }: Call,
    heading: &mut Option<Vec<String>>,
) -> Result<Option<Fetched>> {
    let (axes, is_index) = (kind.coordinates(), matches!(like.lookup, Lookup::Index(_)));
    let words = words_in_any_locale(line, (axes + 1).max(3))?;
    let (mut all, names) = (fields(&words), names(&words));
    let first_names: &[&str] = if is_index { &["index", "idx", "i", "x"] } else { &AXES[0] };
    if all.is_empty() {
        if names.iter().any(|name| first_names.contains(&&**name)) || labels::names_axes(&names, axes) {
            *heading = Some(names);
        }
        return Ok(None);
    }
    let shape = format!("Print the whole call and its values, or name each argument of a {kind} texture");
    let unclear = |cause: &str| Err(Error::invalid(cause, shape.as_str()));
    let columns = heading.as_ref().filter(|columns| columns.len() == words.len() && all.len() > axes);
    match columns {
        Some(columns) => {
            let numeric = columns.iter().zip(&words).filter(|(_, word)| Printed::parse(&word.text).is_some());
            all.iter_mut().zip(numeric).for_each(|(field, (name, _))| field.label = name.clone());
        }
        None if heading.is_some() && names.is_empty() => return unclear("it does not have the heading's columns"),
        None => {}
    }
    if !is_index && !labels::settle(&mut all, axes) {
        return Ok(None);
    }
    let is_counter = |field: &Field| COUNTERS.contains(&&*field.label) && !first_names.contains(&&*field.label);
    all.retain(|field| !REFERENCES.contains(&&*field.label) && !is_counter(field));
    let is_named = all.iter().any(|field| first_names.contains(&&*field.label) && field.group.is_none());
    let bracketed = all.iter().take_while(|field| field.group.is_some() && field.group == all[0].group).count();
    let is_table = all.iter().take(axes).all(|field| field.label.is_empty());
    if !is_named && (all.len() <= axes.max(bracketed) || bracketed == 0 && !is_table) && !names.is_empty() {
        return Ok(None);
    }
    refuse_gaps(line)?;
    refuse_broken(&words)?;
    let mut take = |names: &[&str], is_next: bool| {
        let named = all.iter().position(|field| names.contains(&&*field.label) && field.group.is_none());
        named.or((is_next && !all.is_empty()).then_some(0)).map(|i| all.remove(i).printed)
    };
    let (mut layer, lod) = (take(&["layer"], false), take(&LOD, false));
    let names_of = |axis: usize| if axis == 0 { first_names } else { &AXES[axis] };
    let at: Option<Vec<Printed>> =
        (0..axes).map(|axis| take(if is_named { names_of(axis) } else { &[] }, !is_named)).collect();
    let Some(at) = at else { return unclear("it has too few coordinates") };
    let has_layer = kind.is_layered() && layer.is_none() && !is_named && (bracketed > axes || like.layer.is_none());
    if has_layer {
        layer = take(&[], true);
    }
    let has_more = (axes..3).any(|axis| take(&AXES[axis][..1], false).is_some());
    if has_more || !is_named && bracketed > 0 && bracketed != axes + usize::from(has_layer) {
        return unclear("it has another number of arguments than the fetch takes");
    }
    let mut request = like;
    request.at = padded(&at.iter().map(|printed| printed.value as f32).collect::<Vec<_>>());
    request.layer = layer.map(|layer| whole(&layer, "a layer")).transpose()?.or(like.layer);
    request.lookup = match (lod, like.lookup) {
        (Some(lod), Lookup::Plain | Lookup::Lod(_)) => Lookup::Lod(lod.value as f32),
        (Some(_), _) => return unclear("it has a LOD, which this fetch does not take"),
        (None, Lookup::Index(_)) => Lookup::Index(whole(&at[0], "an index")?),
        (None, lookup) => lookup,
    };
    let lacks =
        |(_, named, _): (_, Lookup, _)| std::mem::discriminant(&named) != std::mem::discriminant(&request.lookup);
    if find_call(line).is_some_and(lacks) || kind.is_layered() && request.layer.is_none() {
        return unclear("it lacks an argument of its call");
    }
    Ok(Some(Fetched { kind: None, request, at, got: all.into_iter().map(|field| field.printed).collect() }))
}
