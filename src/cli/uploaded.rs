//! `texelscope info --uploaded`.

use serde_json::{Value, json};

use super::arguments::Info;
use super::opening::with_backend;
use super::{Subject, terminal};
use crate::present::json::number;
use crate::{Readback, Texture, Totals};

pub(super) fn read_back(subject: &Subject, arguments: &Info) -> crate::error::Result<Readback> {
    let (dataset, copy) = subject.open_host(&arguments.input)?;
    let (options, frame) = (arguments.texture.over(subject.texture(&dataset)), arguments.input.frame.unwrap_or(0));
    let (backend, host) = with_backend(&arguments.texture.backend, || dataset.read_frame(frame))?;
    let texture = Texture::new(&backend, &copy.apply(&host)?, &options).map_err(|error| dataset.blame(error))?;
    terminal::note_all(texture.notes());
    texture.read_back(&copy.intended(&host)?)
}

pub(super) fn to_json(readback: &Readback) -> Value {
    let totals = |totals: Totals| {
        json!({
            "count": totals.count,
            "not_finite": totals.not_finite,
            "sum": number(totals.sum),
            "min": totals.range.map(|[least, _]| number(least)),
            "max": totals.range.map(|[_, greatest]| number(greatest)),
        })
    };
    json!({
        "backend": if readback.is_from_gpu { "cuda" } else { "cpu" },
        "host": totals(readback.host),
        "device": totals(readback.device),
        "verdict": readback.verdict.name(),
        "message": readback.verdict.message(),
    })
}
