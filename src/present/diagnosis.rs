//! A diagnosis in words.

use super::explain;
use super::numbers::{computed, list, single};
use super::text::table;
use crate::diagnose::{Diagnosis, Question, Status};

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

/// What to do when several causes fit.
pub(crate) fn next_step(diagnosis: &Diagnosis) -> Option<String> {
    let Some(at) = diagnosis.next else {
        return (diagnosis.causes.len() > 1).then(|| "No coordinate that was tried tells them apart.".into());
    };
    let outcomes =
        (1..).zip(&diagnosis.causes).map(|(n, cause)| format!("cause {n} gives {}", list(&cause.at_next, computed)));
    let outcomes = outcomes.collect::<Vec<_>>().join("; ");
    Some(format!("To tell them apart, fetch at ({}): {outcomes}.", list(&at.to_array(), single)))
}

pub(crate) fn text(question: &Question, diagnosis: &Diagnosis) -> String {
    const MOST_ROWS: usize = 8;
    let mut rows = vec![["at", "printed", "as stated"].map(String::from)];
    rows.extend(question.observations.iter().enumerate().take(MOST_ROWS).map(|(i, observation)| {
        let expected = diagnosis.expected.get(i).map_or("refused".into(), |values| list(values, computed));
        [format!("({})", list(&observation.at.to_array(), single)), observation.got().join(", "), expected]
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
