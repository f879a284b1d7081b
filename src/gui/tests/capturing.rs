//! A capture: its list, its fetches, its source and its fixes, and running a program.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::Launch;
use crate::capture::EXAMPLE_SOURCE;
use crate::gui::app::Action;
use crate::gui::document::DocumentOrigin;
use crate::gui::panels::inspector::Tab;
use crate::gui::recorded::{Focus, Kept, Visit};

const RECORDING: &[u8] = include_bytes!("../../../assets/example/regrid.capture");

impl Window {
    fn on_capture() -> Self {
        Self::launch(Launch { is_example_capture: true, ..Launch::default() })
    }

    fn visit(&self) -> &Visit {
        self.app().document.as_ref().unwrap().visit.as_ref().unwrap()
    }

    fn click_first(&mut self, label: &str) {
        self.harness.get_all_by_label_contains(label).next().unwrap().click_accesskit();
        self.settle();
    }
}

#[test]
fn the_list_drives_the_source_the_fetches_and_the_probe() {
    let mut window = Window::on_capture();
    assert!(window.shows("3 mistakes") && window.shows("tex2D<float>(field, x, y)"));
    window.click("Launch advect");
    assert!(window.shows("u - east, v - north") && window.shows("kept of 2,592"));
    let kept = window.visit().fetches[7];
    window.type_in("Find a block", &kept.fetch.block()[0].to_string());
    window.type_in("Find a thread", &format!("({}, 0)", kept.fetch.thread()[0]));
    assert_eq!((window.probe().at.x, window.probe().bits[0]), (kept.request.at.x, kept.fetch.result[0]));
    assert!(window.app().inspector.tab == Tab::Probe && window.shows("from the card"));
    window.type_in("Find a thread", "500");
    assert!(window.shows("No such thread"));
    window.click_first("Texture 1  2d, 72 x 36");
    assert!(window.visit().site().is_none() && window.shows("Profile along x"));
}

#[test]
fn a_click_near_a_point_chooses_its_fetch_even_outside() {
    let mut window = Window::on_capture();
    window.click("Launch advect");
    let kept = *window.visit().fetches.iter().min_by(|a, b| a.request.at.x.total_cmp(&b.request.at.x)).unwrap();
    let (pane, viewport) = (window.place_of("Texture xy"), window.app().pictures()[0].viewport);
    let texels = [72.0 * f64::from(kept.request.at.x), 36.0 * f64::from(kept.request.at.y)];
    let point =
        pane.min + [0, 1].map(|side| ((texels[side] - viewport.corner[side]) / viewport.step[side]) as f32).into();
    assert!(texels[0] < 0.0 && pane.contains(point));
    window.click_at(point - egui::vec2(1.0, 0.0));
    assert_eq!((window.probe().at.y, window.probe().bits[0]), (kept.request.at.y, kept.fetch.result[0]));
}

#[test]
fn a_fix_shows_what_the_same_fetches_would_return_and_is_undone() {
    let mut window = Window::on_capture();
    let (site, recorded) = (window.visit().focus.site.unwrap(), window.probe().clone());
    window.click_first("Try it: ");
    let visit = window.visit();
    let replayed = visit.capture().replay(&visit.capture().sites[site], visit.mending().unwrap()).unwrap();
    let same = replayed.iter().find(|it| it.sampled.request.at.to_array()[..2] == recorded.at.to_array()[..2]).unwrap();
    assert!(window.probe().bits[0] == same.result.unwrap()[0] && window.probe().bits != recorded.bits);
    let changed = replayed.iter().filter(|it| it.result.unwrap()[0] != it.sampled.fetch.result[0]).count();
    assert!(window.shows(&format!("{} of the", crate::capture::counted(changed as u64))));
    assert!(window.shows(&format!("then {}", visit.spell(same.result.unwrap()))));

    let path = window.folder.path().join("mended.texelscope");
    window.press(Modifiers::COMMAND, Key::S);
    window.enter("Save as", path.to_str().unwrap());
    let reopened = Window::launch(Launch { file: Some(path), ..Launch::default() });
    assert_eq!((reopened.visit().focus, &reopened.probe().bits), (window.visit().focus, &window.probe().bits));
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(!window.visit().focus.is_mended && window.probe().bits == recorded.bits);
}

#[test]
fn a_file_finds_its_source_beside_it_and_a_damaged_one_is_named() {
    let mut window = Window::launch(Launch::default());
    let [path, damaged] = ["run.bin", "damaged.capture"].map(|name| window.folder.path().join(name));
    std::fs::write(&path, RECORDING).unwrap();
    window.open(&path);
    assert!(window.shows("is not at hand"));
    std::fs::write(window.folder.path().join("regrid.cu"), EXAMPLE_SOURCE).unwrap();
    window.click_first("Finding at regrid.cu:19");
    assert!(window.shows("(field, u, v) - mean"));
    std::fs::write(&damaged, [&RECORDING[..200], &[0xFF; 4000], &RECORDING[4200..]].concat()).unwrap();
    window.open(&damaged);
    assert!(window.shows("damaged.capture: ") && window.shows("3 mistakes"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_is_run_and_what_was_recorded_opens() {
    let mut window = Window::launch(Launch::default());
    let capture = window.folder.path().join("shell.capture");
    window.click("Run a program…");
    window.type_in("Capture", capture.to_str().unwrap());
    window.enter("Program", "./no such program");
    assert!(window.shows("cannot be started"));
    window.type_in("Arguments", "-c 'echo $((6 * 7))nd; exit 3'");
    window.enter("Program", "sh");
    assert!(window.shows("42nd") && window.shows("exit status: 3"));
    window.click("Open what was recorded");
    assert!(
        window.shows("Nothing was recorded") && window.shows("No texture was recorded") && !window.shows("Probe x")
    );
}

impl Window {
    fn on_recorded(name: &str) -> Self {
        let file = format!("{}/tests/fixtures/capture/{name}.capture", env!("CARGO_MANIFEST_DIR"));
        let launch = Launch { file: Some(file.into()), ..Launch::default() };
        Self::launch_with(launch, Default::default(), egui::vec2(1024.0, 640.0), 1.0)
    }

    fn focus_on(&mut self, focus: Focus) {
        let origin =
            DocumentOrigin::capture(self.app().document.as_ref().unwrap().origin.path().map(Into::into), focus);
        let context = self.harness.ctx.clone();
        self.harness.state_mut().as_mut().unwrap().apply(&context, Action::Load(origin));
        self.settle();
        assert!(self.app().message.is_none(), "{focus:?}");
    }

    fn chosen(&self) -> Kept {
        self.visit().fetches[self.app().canvas.chosen_fetch()]
    }
}

#[test]
fn the_probe_gives_the_cards_bits_at_a_site_of_every_kind() {
    let (mut window, mut seen) = (Window::on_recorded("kinds"), std::collections::HashSet::new());
    let run = window.visit().run.clone();
    for (number, site) in run.capture.sites.iter().enumerate().filter(|(_, site)| site.replay.fetches > 0) {
        let descriptor = run.capture.descriptor(site.texture.unwrap()).unwrap();
        if seen.insert((site.call(), descriptor.kind, descriptor.storage, descriptor.packing)) {
            window.focus_on(Focus { site: Some(number), ..Focus::default() });
            let bits = &window.probe().bits;
            assert_eq!(bits[..], window.chosen().fetch.result[..bits.len()], "{}", site.kernel);
        }
    }
    assert!(seen.len() >= 13);
}

#[test]
fn each_kind_of_mistake_opens_and_its_fix_gives_what_the_replay_does() {
    let (mut window, mut seen, mut mended) = (Window::on_recorded("mistakes"), std::collections::HashSet::new(), 0);
    let run = window.visit().run.clone();
    for (number, verdict) in run.capture.findings.iter().enumerate().take(run.capture.mistakes()) {
        if !seen.insert(verdict.finding.id) {
            continue;
        }
        window.focus_on(Focus { is_mended: true, ..run.of_finding(number) });
        assert!(window.shows(&crate::gui::wording::worded(&verdict.finding.fix)), "{}", verdict.finding.id);
        let Some((mending, site)) = window.visit().mending().zip(window.visit().site()) else { continue };
        let (replayed, kept) = (run.capture.replay(site, mending).unwrap(), window.chosen());
        let (same, bits) = (replayed.iter().find(|it| *it.sampled.fetch == kept.fetch).unwrap(), &window.probe().bits);
        assert_eq!(bits[..], same.result.unwrap()[..bits.len()], "{}", verdict.finding.id);
        mended += 1;
    }
    assert!(mended >= 6);
}
