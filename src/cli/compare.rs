//! `texelscope compare`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde_json::{Value, json};

use super::arguments::Input;
use super::terminal;
use crate::error::Error;
use crate::present::json::number;
use crate::present::{numbers, parse, text};
use crate::{Backend, Combination, Comparison, Dataset, Export, OpenOptions, ResampleOptions, WorstSample};

#[derive(Args)]
pub(super) struct Compare {
    /// The first volume
    a: PathBuf,
    /// The second, of the same size
    b: PathBuf,
    /// Exit 1 if any physical values are further apart than this
    #[arg(long, value_name = "T", default_value = "0", value_parser = tolerance, allow_hyphen_values = true)]
    tolerance: f64,
    /// Write A + B
    #[arg(long, value_name = "OUT")]
    sum: Option<PathBuf>,
    /// Write A - B
    #[arg(long, value_name = "OUT")]
    difference: Option<PathBuf>,
    /// Replace an output if it exists
    #[arg(long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// B's variable, if it is not that of --var
    #[arg(long, value_name = "NAME")]
    var_b: Option<String>,
    #[command(flatten)]
    input: Input,
}

fn tolerance(text: &str) -> crate::error::Result<f64> {
    let is_usable = |value: &f64| value.is_finite() && *value >= 0.0;
    let unusable = || Error::invalid("a tolerance is a finite number from 0 up", "Write it as in 1e-3");
    Some(parse::number(text)?).filter(is_usable).ok_or_else(unusable)
}

pub(super) fn run(arguments: Compare) -> anyhow::Result<ExitCode> {
    let (options, frame) = (arguments.input.options(), arguments.input.frame);
    let a = open("A", &arguments.a, &options)?;
    let b = open(
        "B",
        &arguments.b,
        &OpenOptions { variable: arguments.var_b.clone().or(options.variable.clone()), ..options },
    )?;
    let exports = plan_exports(&arguments, &a, &b)?;
    let comparison = Comparison::of(&a, &b, frame)?;
    if !exports.is_empty() {
        terminal::with_progress(|progress| {
            exports.into_iter().try_for_each(|export| {
                let written = export.write(arguments.force, progress)?;
                terminal::note_all(&written.notes);
                written.paths.iter().for_each(|path| terminal::tell("wrote", path.display()));
                Ok::<_, Error>(())
            })
        })?;
    }
    let printed = match arguments.json {
        true => terminal::print_json(&to_json(&comparison, arguments.tolerance)),
        false => terminal::print(to_text(&comparison, arguments.tolerance, [&a, &b])),
    };
    if !comparison.is_within(arguments.tolerance) && !arguments.json {
        let offer = "if a kernel wrote B from a texture of A, `texelscope diagnose A --output B` looks for its mistake";
        terminal::tell("note", offer);
    }
    terminal::status(printed, comparison.is_within(arguments.tolerance))
}

/// A kernel's bare output is often compared with a file that has a header, so `--raw` leaves such a file alone.
fn open(side: &str, path: &Path, options: &OpenOptions) -> crate::error::Result<Dataset> {
    let by_header = OpenOptions { raw: None, endian: None, skip: None, ..options.clone() };
    let dataset = match options.raw.map(|_| Dataset::open(path, &by_header)) {
        Some(Ok(dataset)) if dataset.format() != "raw" => {
            terminal::tell("note", format!("{side}: --raw does not apply to this {} file", dataset.format()));
            dataset
        }
        // A sound header that needs another option must not be read as values.
        Some(Err(error)) if matches!(error.cause(), Error::Choice { .. } | Error::Unsupported { .. }) => {
            return Err(error);
        }
        Some(Err(error)) if !matches!(error.cause(), Error::Unrecognised { .. }) => {
            let dataset = Dataset::open(path, options)?;
            terminal::tell("note", format!("{side} is read by --raw, since without it: {}", error.cause()));
            dataset
        }
        _ => Dataset::open(path, options)?,
    };
    terminal::note_all(dataset.notes().iter().map(|note| format!("{side}: {note}")));
    Ok(dataset)
}

/// Checks both outputs before either is written.
fn plan_exports(arguments: &Compare, a: &Dataset, b: &Dataset) -> crate::error::Result<Vec<Export>> {
    if arguments.sum.is_some() && arguments.sum == arguments.difference {
        return Err(Error::invalid("--sum and --difference name one file", "Give each its own"));
    }
    let plan = |combination: Combination, path: &PathBuf| {
        let mut combined = combination.of(a, b, arguments.input.frame)?;
        combined.inputs.0 = [a, b].map(|dataset| dataset.inputs.0.clone()).concat();
        combined.inputs.check(path)?;
        if path.is_file() && !arguments.force {
            return Err(Error::Exists.in_file(path));
        }
        Export::plan(&Backend::cpu(), &combined, &ResampleOptions::default(), path)
            .inspect(|export| terminal::note_all(export.notes()))
    };
    let wanted = [(Combination::Sum, &arguments.sum), (Combination::Difference, &arguments.difference)];
    wanted.into_iter().filter_map(|(combination, path)| Some(plan(combination, path.as_ref()?))).collect()
}

/// A's and B's value, with every digit of a 64-bit integer.
fn values(worst: &WorstSample) -> [Value; 2] {
    [(worst.a, worst.remainders[0]), (worst.b, worst.remainders[1])].map(|(rounded, remainder)| {
        let is_long = rounded.abs() >= 9e15 && rounded.abs() <= u64::MAX as f64 && remainder.fract() == 0.0;
        let whole = is_long.then(|| serde_json::Number::from_i128(rounded as i128 + remainder as i128)).flatten();
        whole.map_or_else(|| number(rounded), Value::Number)
    })
}

fn to_json(comparison: &Comparison, tolerance: f64) -> Value {
    let worst = comparison.worst.map(|worst| {
        let [a, b] = values(&worst);
        json!({"index": worst.index.to_array(), "channel": worst.channel, "frame": worst.frame, "a": a, "b": b})
    });
    json!({
        "within_tolerance": comparison.is_within(tolerance),
        "tolerance": number(tolerance),
        "samples": comparison.samples,
        "differing": comparison.differing,
        "unmatched": comparison.unmatched,
        "largest": number(comparison.largest),
        "rms": number(comparison.rms),
        "worst": worst,
    })
}

fn to_text(comparison: &Comparison, tolerance: f64, datasets: [&Dataset; 2]) -> String {
    let worst = comparison.worst.map(|worst| {
        let mut place = format!("texel {}", numbers::index(worst.index));
        if datasets[0].header().channels > 1 {
            place += &format!(", channel {}", worst.channel);
        }
        if datasets.iter().any(|dataset| dataset.header().frames > 1) {
            place += &format!(", frame {}", worst.frame);
        }
        let [a, b] = values(&worst).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        format!("{place}: A is {a}, B is {b}")
    });
    let verdict = match comparison.is_within(tolerance) {
        _ if comparison.differing == 0 => "equal".to_owned(),
        true => format!("within the tolerance of {}", numbers::computed(tolerance)),
        false => format!("above the tolerance of {}", numbers::computed(tolerance)),
    };
    let unmatched = comparison.unmatched;
    let fields = [
        ("differing", Some(format!("{} of {} samples", comparison.differing, comparison.samples))),
        ("unmatched", (unmatched > 0).then(|| format!("{unmatched}, where NaN or infinity meets another value"))),
        ("largest error", Some(numbers::computed(comparison.largest))),
        ("RMS error", Some(numbers::rounded(comparison.rms, 7))),
        ("worst", worst),
        ("verdict", Some(verdict)),
    ];
    text::fields(fields)
}
