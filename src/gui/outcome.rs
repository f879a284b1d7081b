//! What a capture's sampled fetches would return under the settings in force, a fix's or the user's own.

use super::app::Desk;
use super::recorded::{Focus, Visit};
use super::worker::{Question, SceneKey};
use crate::capture::counted;
use crate::error::Result;
use crate::present::numbers::rounded;

#[derive(Default)]
pub(super) struct Outcome {
    question: Question<(SceneKey, Focus), Result<Vec<[u32; 4]>>>,
}

/// Whether anything differs from the recording.
pub(super) fn is_altered(desk: &Desk, visit: &Visit) -> bool {
    let key = |options| super::identity::OptionsKey::from(options);
    let origin = &desk.document.origin;
    let is_copied_anew = origin.options != Default::default() || origin.levels != Default::default();
    visit.focus.is_mended || is_copied_anew || visit.options().is_some_and(|own| key(own) != key(desk.settings.options))
}

impl Outcome {
    /// One for each of the visit's fetches. `None` until they are known, and where the model cannot make the site's call.
    pub fn results(&mut self, desk: &Desk, visit: &Visit) -> Option<&[[u32; 4]]> {
        let is_modelled = visit.shown.is_ok() && visit.site()?.replay.fetches > 0;
        let (scene, document) =
            (Some(desk.scene()).filter(|_| is_modelled && is_altered(desk, visit))?, desk.document.clone());
        let answer = self.question.ask_current(desk.worker, &(scene.key(), visit.focus), move |workbench, _| {
            let requests: Vec<_> = document.visit.iter().flat_map(|it| &it.fetches).map(|it| it.request).collect();
            workbench.with_sampled(&scene, |texture| texture.fetch_each(&requests))
        });
        answer?.as_deref().ok()
    }
}

/// The least and the greatest of the components that the kernel uses.
pub(super) fn range(visit: &Visit, results: impl Iterator<Item = [u32; 4]>) -> String {
    let values =
        results.flat_map(|result| result.into_iter().take(visit.components())).filter_map(|word| visit.value(word));
    match values.filter(|value| !value.is_nan()).map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    {
        Some([least, most]) if least == most => format!("all {}", rounded(least, 6)),
        Some([least, most]) => format!("{} to {}", rounded(least, 6), rounded(most, 6)),
        None => "no numbers".into(),
    }
}

/// Such as "812 of the 1,024 sampled fetches change. Distinct results: 3 before, 790 after."
pub(super) fn changes(visit: &Visit, results: &[[u32; 4]]) -> String {
    let used = visit.components();
    let before: Vec<&[u32]> = visit.fetches.iter().map(|kept| &kept.fetch.result[..used]).collect();
    let after: Vec<&[u32]> = results.iter().map(|result| &result[..used]).collect();
    let changed = before.iter().zip(&after).filter(|(before, after)| before != after).count();
    let distinct = |all: &[&[u32]]| std::collections::HashSet::<_>::from_iter(all).len();
    let [changed, all, before, after] =
        [changed, results.len(), distinct(&before), distinct(&after)].map(|count| counted(count as u64));
    format!("{changed} of the {all} sampled fetches change. Distinct results: {before} before, {after} after.")
}
