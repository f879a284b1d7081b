//! Rewrites PTX so that every fetch is recorded. Text is only ever added, and nothing else of the program changes.

mod fetch;
mod reach;
mod tokens;
mod unit;

use std::collections::HashMap;

use texelscope_core::error::{Error, Result};
use unit::{Action, Function, Lines, Unit};

use crate::model::{Form, Place};
use crate::table;

pub const MOST_BYTES: usize = 256 << 20;

pub(crate) fn too_large() -> Error {
    Error::unsupported(format!("PTX of more than {} MiB", MOST_BYTES >> 20), "Put the kernels in a smaller file")
}

/// A fetch instruction. Its place in the list is its number in the table on the card.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub places: Vec<Place>,
    pub form: Form,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    /// As the PTX spells it.
    pub name: String,
    /// Those that it can reach, in order.
    pub sites: Vec<usize>,
    /// How many more it can reach that are not understood, and were left as they are.
    pub unrecorded: usize,
}

#[derive(Debug, Default)]
pub struct Rewritten {
    /// The new text of each unit that has a fetch.
    pub texts: Vec<Option<String>>,
    pub sites: Vec<Site>,
    pub kernels: Vec<Kernel>,
}

/// A quick look, which may say yes in vain.
pub fn may_fetch(text: &str) -> bool {
    text.contains("tex.") || text.contains("tld4.")
}

/// The kernels of a text that is not worth parsing.
pub fn kernel_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(".entry").skip(1).filter_map(|rest| rest.trim_start().split(['(', ' ', '\n', '\t', '{']).next())
}

/// Where `tex2D` and its kin are defined. The line that matters is the one that called them.
fn is_toolkit_header(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    ["texture_indirect_functions.h", "texture_fetch_functions.h", "__nv_", "__clang_cuda_"]
        .iter()
        .any(|start| name.starts_with(start))
}

fn recorder() -> String {
    let mut parts = include_str!("record.ptx").split("// AXIS:").flat_map(|part| part.split("// KEEP:"));
    let mut next = || parts.next().and_then(|part| part.split_once('\n')).unwrap_or_default().1;
    let (function, axis, keep) = (next(), next(), next());
    let one = |(number, name): (usize, &&str)| axis.replace("<AXIS>", &number.to_string()).replace("<VALUE>", name);
    let text = function.replace("<AXES>", &["%x", "%y", "%z"].iter().enumerate().map(one).collect::<String>());
    let fill = |text: String, (name, value): &(&str, usize)| text.replace(&format!("<{name}>"), &value.to_string());
    table::CONSTANTS.iter().fold(text.replace("<KEEP>", keep), fill)
}

/// Under `-G`, the toolkit's functions are not inlined, so one instruction serves many lines. Each such wrapper gets a
/// parameter through which its caller says where its sites start.
struct Wrapper {
    /// One that it calls has a lower rank.
    rank: usize,
    forms: Vec<Form>,
}

fn wrappers<'a>(unit: &Unit<'a>) -> HashMap<&'a str, Wrapper> {
    let is_header = |file| unit.files.get(file).is_some_and(|path| is_toolkit_header(path));
    let is_mentioned =
        |name| unit.mentions.contains(name) || unit.functions.iter().any(|it| it.mentions.contains(name));
    let candidates: Vec<&Function> = (unit.functions.iter())
        .filter(|it| !it.is_kernel && !it.is_shared && it.parameters_end.is_some() && !it.files.is_empty())
        .filter(|it| it.files.iter().all(is_header) && !is_mentioned(it.name))
        .collect();
    let mut wrappers = HashMap::<&str, Wrapper>::new();
    for rank in 0..4 {
        for function in &candidates {
            let forms = function.statements.iter().flat_map(|statement| match &statement.action {
                Action::Fetch(fetch) => fetch.as_ref().map_or(&[][..], |it| std::slice::from_ref(&it.form)),
                Action::Call { callee, .. } => {
                    wrappers.get(callee).filter(|it| it.rank < rank).map_or(&[][..], |it| &it.forms)
                }
            });
            let forms: Vec<Form> = forms.take(17).cloned().collect();
            if (1..=16).contains(&forms.len()) {
                wrappers.entry(function.name).or_insert(Wrapper { rank, forms });
            }
        }
    }
    wrappers
}

struct Rewriter<'r, 'a> {
    unit: &'r Unit<'a>,
    wrappers: HashMap<&'a str, Wrapper>,
    sites: &'r mut Vec<Site>,
    /// Text, and where it goes.
    insertions: Vec<(usize, String)>,
}

impl Rewriter<'_, '_> {
    fn places(&self, lines: &Lines) -> Vec<Place> {
        let place = |&(file, line): &(u32, u32)| Some(Place { file: self.unit.files.get(&file)?.clone(), line });
        lines.iter().filter_map(place).filter(|place| place.line > 0 && !is_toolkit_header(&place.file)).collect()
    }

    fn function(&mut self, function: &Function) {
        let rank = self.wrappers.get(function.name).map(|wrapper| wrapper.rank);
        let (mut relayed, mut prologue) = (0, String::new());
        for statement in &function.statements {
            let (forms, is_relayed) = match &statement.action {
                Action::Fetch(Some(fetch)) => (vec![fetch.form.clone()], rank.is_some()),
                Action::Call { callee, .. } if self.wrappers.contains_key(callee) => {
                    (self.wrappers[callee].forms.clone(), rank > Some(self.wrappers[callee].rank))
                }
                _ => continue,
            };
            let site = if is_relayed {
                let name = format!("%ts_site{relayed}");
                prologue +=
                    &format!(" .reg .b32 {name}; ld.param.u32 {name}, [__ts_site]; add.u32 {name}, {name}, {relayed};");
                relayed += forms.len();
                name
            } else {
                let (first, places) = (self.sites.len(), self.places(&statement.lines));
                self.sites.extend(forms.into_iter().map(|form| Site { places: places.clone(), form }));
                first.to_string()
            };
            match &statement.action {
                Action::Fetch(fetch) => {
                    let ends = [statement.span.start, statement.span.end];
                    self.insertions.extend(fetch.iter().flat_map(|it| ends.into_iter().zip(it.recording(&site))));
                }
                Action::Call { arguments_end, .. } => {
                    self.insertions.extend(arguments_end.map(|at| (at, format!(", {site}"))))
                }
            }
        }
        if rank.is_some() {
            self.insertions.extend(function.parameters_end.map(|at| (at, ", .param .b32 __ts_site".into())));
            self.insertions.extend(function.body.map(|at| (at + 1, prologue)));
        }
    }
}

/// Rewrites the units of one program, which share one table. With `limits_registers`, a kernel that fetches is kept to
/// as few registers as let it launch in any way that it could before.
pub fn rewrite(sources: &[&str], limits_registers: bool) -> Result<Rewritten> {
    if sources.iter().map(|source| source.len()).sum::<usize>() > MOST_BYTES {
        return Err(too_large());
    }
    let units = sources.iter().map(|source| Unit::parse(source)).collect::<Result<Vec<_>>>()?;
    let (mut rewritten, mut owned, mut all_insertions) = (Rewritten::default(), Vec::new(), Vec::new());
    for unit in &units {
        let mut rewriter =
            Rewriter { unit, wrappers: wrappers(unit), sites: &mut rewritten.sites, insertions: Vec::new() };
        for function in &unit.functions {
            let first = rewriter.sites.len();
            rewriter.function(function);
            owned.push(first..rewriter.sites.len());
            if rewriter.sites.len() > table::MOST_INSTRUCTIONS {
                let feature = format!("a module of more than {} fetch instructions", table::MOST_INSTRUCTIONS);
                return Err(Error::unsupported(feature, "Put the kernels in a smaller file"));
            }
        }
        all_insertions.push(rewriter.insertions);
    }
    let (graph, mut has_table) = (reach::Graph::new(&units), false);
    for ((unit, source), mut insertions) in units.iter().zip(sources).zip(all_insertions) {
        let fetches = !insertions.is_empty();
        for function in unit.functions.iter().filter(|function| function.is_kernel && function.body.is_some()) {
            let reached = graph.reached_from(function);
            let sites: Vec<usize> = reached.iter().flat_map(|(number, _)| owned[*number].clone()).collect();
            let statements = reached.iter().flat_map(|(_, function)| &function.statements);
            let unrecorded = statements.filter(|it| matches!(it.action, Action::Fetch(None))).count();
            if limits_registers && !sites.is_empty() && !function.limits_registers {
                // 64 allow the largest block, and 32 the most blocks at once, which a cooperative launch may need.
                let most = if reached.iter().any(|(_, function)| function.syncs_grid) { 32 } else { 64 };
                insertions.extend(function.body.map(|at| (at, format!(".maxnreg {most} "))));
            }
            rewritten.kernels.push(Kernel { name: function.name.into(), sites, unrecorded });
        }
        if fetches {
            let linkage = if std::mem::replace(&mut has_table, true) { ".extern" } else { ".visible" };
            let text = format!("\n{linkage} .global .align 256 .b8 {}[{}];\n{}", table::NAME, table::BYTES, recorder());
            insertions.extend(unit.preamble_end.map(|at| (at, text)));
        }
        rewritten.texts.push((!insertions.is_empty()).then(|| spliced(source, unit, insertions)));
    }
    Ok(rewritten)
}

fn spliced(source: &str, unit: &Unit, mut insertions: Vec<(usize, String)>) -> String {
    if let Some(version) = unit.version.filter(|version| version.text.parse().is_ok_and(|it: f32| it < 6.2)) {
        insertions.extend([(version.start, "6.2 /* ".into()), (version.end(), " */".into())]);
    }
    insertions.sort_by_key(|(at, _)| *at);
    let (mut text, mut done) = (String::new(), 0);
    for (at, inserted) in insertions {
        text.extend([&source[done..at], &inserted]);
        done = at;
    }
    text + &source[done..]
}
