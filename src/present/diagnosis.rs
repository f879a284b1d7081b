//! A diagnosis in words.

use super::explain;
use super::numbers::{computed, index, list, rounded, single};
use super::text::{one_line, table};
use crate::diagnose::{Diagnosis, Evidence, Observation, PrintedLine, ReadAs, Status};
use crate::texture::{Descriptor, Lookup, Request};
use crate::volume::Coordinate;

/// The number of samples, if a whole output was given.
fn whole_output(diagnosis: &Diagnosis) -> Option<usize> {
    diagnosis.output_size.filter(|_| diagnosis.read_as.is_none()).map(|size| size.count())
}

/// The verdict, in a sentence or two.
pub(crate) fn headline(diagnosis: &Diagnosis) -> String {
    let whole = whole_output(diagnosis).map(|count| format!("all {count} samples of the output"));
    let values = whole.as_deref().unwrap_or("these values");
    let is_sure = diagnosis.evidence == Some(Evidence::Strong);
    match (diagnosis.status, diagnosis.causes.len()) {
        (Status::AsStated, _) if whole.is_some() => format!("The set-up as stated gives {values}."),
        (Status::AsStated, _) => "The set-up as stated gives these values, to the digits printed.".into(),
        (Status::Explained, 1) if is_sure => format!("One cause gives {values}."),
        (Status::Explained, 1) => format!("One cause may be behind {values}."),
        (Status::Explained, count) if is_sure => format!("{count} causes give {values}. The likeliest is first."),
        (Status::Explained, count) => format!("{count} causes may be behind {values}. The likeliest is first."),
        (Status::Unexplained, 0) => {
            let advice = match diagnosis.output_size {
                Some(_) => "and that each sample is one fetch on this grid",
                None => "and print coordinates and results straight from the fetch, with %.9g",
            };
            format!(
                "Nothing fits: no mistake that was tried, alone or with another, gives {values}. \
                 Check that this is the volume that was uploaded, {advice}."
            )
        }
        (Status::Unexplained, _) => {
            "Not explained: the set-up as stated does not give these values, and what does could be chance.".into()
        }
    }
}

/// How far the verdict can be trusted, as it follows "Evidence: strong".
pub(crate) fn evidence(diagnosis: &Diagnosis) -> Option<(Evidence, String)> {
    let (evidence, chance) = diagnosis.evidence.zip(diagnosis.chance)?;
    let odds = match chance {
        ..1e-6 => "less than once in a million times".into(),
        ..0.5 => format!("about once in {} times", rounded((1.0 / chance).round(), 2)),
        _ => "more often than not".to_owned(),
    };
    let advice = match evidence {
        Evidence::Strong => "",
        _ if whole_output(diagnosis).is_some() => " Try a texture with more varied values.",
        _ => " Print more values, from other places and with every digit.",
    };
    Some((evidence, format!("Unrelated values would fit as well {odds}.{advice}")))
}

/// What the lines were taken for.
pub(crate) fn reading(diagnosis: &Diagnosis) -> Option<String> {
    let used = diagnosis.lines.iter().filter(|line| !line.observations.is_empty()).count();
    let lines = if used == 1 { "1 line is".into() } else { format!("{used} lines are") };
    let first = diagnosis.observations.first()?;
    Some(match (diagnosis.read_as?, first.index.zip(diagnosis.output_size)) {
        (ReadAs::Block, Some((at, size))) => {
            format!("{lines} read as a block of an output of {size}, from sample {}.", index(at))
        }
        _ => {
            let what = if used == 1 { "a fetch" } else { "fetches" };
            format!("{lines} read as {what} by {}.", diagnosis.descriptor.call(first.lookup))
        }
    })
}

/// What one line was taken for, and what the stated set-up gives there. `None` if it was passed over.
pub(crate) fn line(diagnosis: &Diagnosis, line: &PrintedLine) -> Option<[String; 2]> {
    const MOST_VALUES: usize = 6;
    let observations = &diagnosis.observations[line.observations.clone()];
    let (first, last) = observations.first().zip(observations.last())?;
    let Some((start, end)) = first.index.zip(last.index) else {
        let read = format!("{} = {}", call(&diagnosis.descriptor, &first.request()), first.got().join(", "));
        return Some([read, expected(diagnosis, line.observations.start)]);
    };
    let stated: Vec<_> = line.observations.clone().take(MOST_VALUES).map(|i| expected(diagnosis, i)).collect();
    let stated = stated.join(" ") + if observations.len() > MOST_VALUES { " ..." } else { "" };
    let samples = if start == end {
        format!("sample {}", index(start))
    } else {
        format!("samples {} to {}", index(start), index(end))
    };
    Some([samples, stated])
}

fn expected(diagnosis: &Diagnosis, observation: usize) -> String {
    diagnosis.expected.get(observation).map_or("refused".into(), |values| list(values, computed))
}

/// A fetch as a kernel would write it.
fn call(descriptor: &Descriptor, request: &Request) -> String {
    let vector = |parts: Coordinate| list(&parts.to_array()[..descriptor.kind.coordinates()], single);
    let mut arguments = vec![vector(request.at)];
    arguments.extend(descriptor.kind.is_layered().then(|| request.layer.unwrap_or(0).to_string()));
    match request.lookup {
        Lookup::Lod(lod) => arguments.push(single(lod)),
        Lookup::Grad(dx, dy) => arguments.extend([dx, dy].map(|gradient| format!("({})", vector(gradient)))),
        Lookup::Gather(component) => arguments.push(component.to_string()),
        Lookup::Index(index) => arguments = vec![index.to_string()],
        _ => {}
    }
    format!("{}({})", descriptor.call(request.lookup), arguments.join(", "))
}

/// What to do when several causes fit.
pub(crate) fn next_step(diagnosis: &Diagnosis) -> Option<String> {
    let Some(request) = diagnosis.next_request else {
        return (diagnosis.causes.len() > 1).then(|| "No coordinate that was tried tells them apart.".into());
    };
    let outcomes = (1..).zip(&diagnosis.causes).map(|(n, cause)| {
        format!(
            "{} {n} gives {}",
            if diagnosis.status == Status::Explained { "cause" } else { "lead" },
            list(&cause.at_next, computed)
        )
    });
    let outcomes = outcomes.collect::<Vec<_>>().join("; ");
    let aim = if diagnosis.causes.len() > 1 { "tell them apart" } else { "test it" };
    Some(format!("To {aim}, fetch {}: {outcomes}.", call(&diagnosis.descriptor, &request)))
}

/// A row for each observation that is not from a printed line, and how many there are in all.
pub(crate) fn samples(diagnosis: &Diagnosis, most: usize) -> (Vec<[String; 3]>, usize) {
    let from_lines = diagnosis.lines.iter().map(|line| line.observations.len()).sum::<usize>();
    let own = &diagnosis.observations[..diagnosis.observations.len() - from_lines];
    let row = |(i, observation): (usize, &Observation)| {
        let place = observation.index.map_or_else(|| call(&diagnosis.descriptor, &observation.request()), index);
        [place, observation.got().join(", "), expected(diagnosis, i)]
    };
    let heading = if whole_output(diagnosis).is_some() { ["sample", "written"] } else { ["fetch", "printed"] };
    let heading = [heading[0], heading[1], "as stated"].map(String::from);
    let rows = own.iter().enumerate().take(most).map(row);
    ((!own.is_empty()).then_some(heading).into_iter().chain(rows).collect(), own.len())
}

fn shortened(text: &str) -> String {
    const WIDEST: usize = 44;
    let text = one_line(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    if text.chars().count() > WIDEST { text.chars().take(WIDEST - 3).chain("...".chars()).collect() } else { text }
}

/// `correction` tells how the lines can be read otherwise.
pub(crate) fn text(diagnosis: &Diagnosis, correction: &str) -> String {
    const MOST_ROWS: usize = 8;
    const MOST_LINES: usize = 24;
    let (rows, count) = samples(diagnosis, MOST_ROWS);
    let mut lines = table(&rows);
    lines.extend(
        (count > MOST_ROWS && whole_output(diagnosis).is_none()).then(|| format!("and {} more", count - MOST_ROWS)),
    );
    if let Some(reading) = reading(diagnosis) {
        let mut rows = vec![["line", "printed", "read as", "as stated"].map(String::from)];
        rows.extend(diagnosis.lines.iter().take(MOST_LINES).map(|printed| {
            let [read, stated] = line(diagnosis, printed).unwrap_or(["passed over".into(), String::new()]);
            [printed.number.to_string(), shortened(&printed.text), read, stated]
        }));
        lines.extend(table(&rows));
        if let Some(rest) = diagnosis.lines.get(MOST_LINES..).filter(|rest| !rest.is_empty()) {
            let passed = rest.iter().filter(|line| line.observations.is_empty()).count();
            lines.push(format!("and {} more, of which {passed} are passed over", rest.len()));
        }
        lines.push(format!("\n{reading} {correction}"));
    }
    lines.push(format!("\n{}", headline(diagnosis)));
    lines.extend(evidence(diagnosis).map(|(evidence, why)| format!("Evidence: {evidence}. {why}")));
    lines.extend(diagnosis.notes.iter().cloned());
    for (number, cause) in (1..).zip(&diagnosis.causes) {
        if diagnosis.status != Status::Explained {
            lines.push(format!(
                "{}lead {number}: {} [{}]",
                if number == 1 { "\n" } else { "" },
                cause.message,
                cause.id
            ));
            continue;
        }
        lines.push(format!("\n{number}. {} [{}]\n   fix: {}", cause.message, cause.id, cause.remedy));
        if !cause.reproduce.is_empty() {
            lines.push(format!("   sample with: {}", cause.reproduce.join(" ")));
        }
    }
    lines.extend(next_step(diagnosis).map(|step| format!("\n{step}")));
    lines.extend(diagnosis.findings.iter().map(|finding| format!("\n{}", explain::finding(finding))));
    lines.join("\n")
}
