//! `texelscope info --uploaded`.

use serde_json::{Value, json};

use super::arguments::Info;
use super::{terminal, with_backend};
use crate::present::explain;
use crate::present::json::number;
use crate::present::numbers::computed;
use crate::{Dataset, Readback, Texture, Totals};

pub(super) fn read_back(dataset: &Dataset, arguments: &Info) -> crate::Result<Readback> {
    let options = arguments.texture.over(dataset.texture_options());
    let frame = arguments.input.frame.unwrap_or(0);
    let (backend, volume) = with_backend(&arguments.texture.backend, || dataset.read_frame(frame))?;
    let texture = Texture::new(&backend, &volume, &options).map_err(|error| dataset.blame(error))?;
    terminal::note_all(texture.notes());
    texture.read_back(&volume)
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

pub(super) fn to_text(readback: &Readback) -> String {
    let row = |name: &str, cell: fn(Totals) -> String| [name.to_owned(), cell(readback.host), cell(readback.device)];
    let rows = [
        ["", "host", if readback.is_from_gpu { "device" } else { "array (on the CPU)" }].map(str::to_owned),
        row("count", |totals| totals.count.to_string()),
        row("not finite", |totals| totals.not_finite.to_string()),
        row("sum", |totals| computed(totals.sum)),
        row("least", |totals| totals.range.map_or("none".into(), |[least, _]| computed(least))),
        row("greatest", |totals| totals.range.map_or("none".into(), |[_, greatest]| computed(greatest))),
    ];
    format!("{}\n{}", explain::table(rows.iter().map(|row| &row[..])).join("\n"), readback.verdict.message())
}
