//! A diagnosis in words.

use super::explain;
use super::numbers::{computed, list, single};
use super::text::table;
use crate::diagnose::{Diagnosis, Question, Status};
use crate::texture::{Descriptor, Lookup, Request};
use crate::volume::Coordinate;

/// The verdict, in a sentence or two.
pub(crate) fn headline(diagnosis: &Diagnosis) -> String {
    match (diagnosis.status, diagnosis.causes.len()) {
        (Status::AsStated, _) => "The set-up as stated gives these values, to the digits printed.".into(),
        (Status::Explained, 1) => "One cause gives exactly these values.".into(),
        (Status::Explained, count) => format!("{count} causes give exactly these values. The simplest is first."),
        (Status::Unexplained, _) => {
            "Nothing fits: no mistake that was tried, alone or with another, gives these values. \
            Check that this is the volume that was uploaded, and print coordinates and results straight from the \
            fetch, with %.9g."
                .into()
        }
    }
}

/// A fetch as a kernel would write it, but a plain `tex3D` as its coordinate alone.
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
    let name = Some(descriptor.call(request.lookup)).filter(|name| name != "tex3D");
    format!("{}({})", name.unwrap_or_default(), arguments.join(", "))
}

/// What to do when several causes fit.
pub(crate) fn next_step(diagnosis: &Diagnosis) -> Option<String> {
    let Some(request) = diagnosis.next_request else {
        return (diagnosis.causes.len() > 1).then(|| "No coordinate that was tried tells them apart.".into());
    };
    let outcomes =
        (1..).zip(&diagnosis.causes).map(|(n, cause)| format!("cause {n} gives {}", list(&cause.at_next, computed)));
    let outcomes = outcomes.collect::<Vec<_>>().join("; ");
    Some(format!("To tell them apart, fetch at {}: {outcomes}.", call(&diagnosis.descriptor, &request)))
}

pub(crate) fn text(question: &Question, diagnosis: &Diagnosis) -> String {
    const MOST_ROWS: usize = 8;
    let mut rows = vec![["at", "printed", "as stated"].map(String::from)];
    rows.extend(question.observations.iter().enumerate().take(MOST_ROWS).map(|(i, observation)| {
        let expected = diagnosis.expected.get(i).map_or("refused".into(), |values| list(values, computed));
        [call(&diagnosis.descriptor, &observation.request()), observation.got().join(", "), expected]
    }));
    let mut lines = table(&rows);
    if question.observations.len() > MOST_ROWS {
        lines.push(format!("and {} more", question.observations.len() - MOST_ROWS));
    }
    lines.push(format!("\n{}", headline(diagnosis)));
    for (number, cause) in (1..).zip(&diagnosis.causes) {
        lines.push(format!("\n{number}. {} [{}]\n   fix: {}", cause.message, cause.id, cause.remedy));
        if !cause.reproduce.is_empty() {
            lines.push(format!("   sample with: {}", cause.reproduce.join(" ")));
        }
    }
    lines.extend(next_step(diagnosis).map(|step| format!("\n{step}")));
    lines.extend(diagnosis.findings.iter().map(|finding| format!("\n{}", explain::finding(finding))));
    lines.join("\n")
}
