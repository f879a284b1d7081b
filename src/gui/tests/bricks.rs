//! Volumes that are read in bricks.

use super::*;
use crate::gui::canvas::StandIn;
use crate::gui::document::{DocumentOrigin, Holding};
use crate::gui::loading::Purpose;
use crate::gui::panels::inspector::Tab;
use crate::gui::settings::Layout;
use crate::{AddressMode, Filter, TexelIndex};

impl Window {
    fn change(&mut self, change: impl FnOnce(&mut App)) {
        change(self.harness.state_mut().as_mut().unwrap());
        self.settle();
    }

    fn in_bricks(&mut self, path: &Path) {
        let (context, origin) = (self.harness.ctx.clone(), DocumentOrigin::file(path));
        self.change(|app| app.load(&context, DocumentOrigin { holding: Holding::Bricks, ..origin }, Purpose::Afresh));
        assert!(self.app().document.as_ref().unwrap().held.is_none());
    }
}

fn noise(size: Size) -> Volume {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut values: Vec<f32> = (0..size.count()).map(|_| rng.f32()).collect();
    (values[3], values[size.count() - 2]) = (f32::NAN, 1.5);
    Volume::from_values(size, 1, &values).unwrap()
}

#[test]
fn bricks_show_the_pictures_and_numbers_of_the_whole_volume() {
    let mut window = Window::on("noise.npy", &noise(Size::new(21, 13, 9)));
    let seen = |window: &mut Window| {
        let (mut pictures, mut texts) = (Vec::new(), Vec::new());
        for (layout, filter, mode) in
            [(Layout::Slice, Filter::Point, AddressMode::Wrap), (Layout::Oblique, Filter::Linear, AddressMode::Border)]
        {
            window.change(|app| {
                let texture = &mut app.settings.options.texture;
                (texture.filter, texture.normalized, texture.address) = (filter, true, PerAxis::splat(mode));
                app.settings.pin(crate::Request::at([0.97, 0.31, 0.52]));
                (app.settings.layout, app.settings.shows_numbers) = (layout, false);
            });
            pictures.extend(window.app().pictures().into_iter().map(|picture| picture.pixels));
            texts.push(format!("{:?} {:?}", window.app().canvas.profile(), window.probe()));
            window.change(|app| app.settings.shows_numbers = true);
            texts.push(window.app().canvas.numbers_as_text().unwrap());
        }
        let document = window.app().document.as_ref().unwrap();
        texts.push(format!("{:?}", (document.statistics, document.histogram.specials, window.app().settings.palette)));
        (pictures, texts)
    };
    let whole = seen(&mut window);
    window.in_bricks(&window.folder.path().join("noise.npy"));
    let bricked = seen(&mut window);
    assert_eq!(bricked.1, whole.1);
    assert!(bricked.0 == whole.0 && whole.0.len() == 4);
    window.press(Modifiers::NONE, Key::M);
    assert_eq!(window.probe().host.as_ref().unwrap().index, TexelIndex::new(19, 12, 8));
}

#[test]
fn what_bricks_cannot_do_says_why_and_works_once_they_are_loaded_whole() {
    let mut window = Window::launch(Launch::default());
    window.in_bricks(&window.save("ramp.npy", &ramp()));
    for tab in [Tab::Diagnose, Tab::Upload, Tab::Compare, Tab::Code] {
        window.change(|app| app.inspector.tab = tab);
        assert!(window.shows("needs the whole volume in memory, and its 160 bytes are read in bricks"), "{tab:?}");
    }
    window.change(|app| (app.inspector.tab, app.settings.layout) = (Tab::Probe, Layout::Volume));
    assert!(window.shows("coarse: 5 x 4 x 2 samples"));
    window.press(Modifiers::COMMAND, Key::L);
    assert!(window.shows("from a coarse copy"));
    window.click("Load it whole");
    assert!(!window.shows("coarse") && window.app().pictures()[0].stand_in.is_none());
    window.change(|app| app.inspector.tab = Tab::Code);
    assert!(window.shows("Copy the code"));
}

#[test]
fn a_volume_longer_than_any_texture_says_so_and_is_sampled_in_bricks() {
    let values: Vec<f32> = (0..20_000 * 4).map(|i| (i % 20_000) as f32).collect();
    let mut window = Window::on("long.npy", &Volume::from_values(Size::new(20_000, 2, 2), 1, &values).unwrap());
    assert!(window.shows("No single 3D texture could hold this"));
    assert_eq!(window.value_at("19000.75, 1, 1"), 19000.25);
    window.click("Kind: 2D");
    assert!(!window.shows("No single 3D texture"));
    window.click("Kind: 3D");
    window.click("Make x the depth");
    assert!(window.header().size == Size::new(2, 2, 20_000) && !window.shows("No single 3D texture"));
}

#[test]
#[cfg(feature = "zarr")]
fn an_exported_pyramid_gives_bricks_their_overview_until_one_zooms_in() {
    let mut window = Window::on("wide.npy", &noise(Size::new(1500, 70, 2)));
    let path = window.folder.path().join("wide.zarr");
    window.press(Modifiers::COMMAND, Key::E);
    window.click("Grid: Same");
    window.type_in("Output file", path.to_str().unwrap());
    window.harness.get_by_label("Pyramid").click_accesskit();
    window.settle();
    window.click("Copy as command");
    assert!(window.copied().contains(" --pyramid "));
    window.click("Export");
    window.in_bricks(&path);
    assert_eq!(window.app().pictures()[0].stand_in, Some(StandIn::Level(1, Size::new(750, 35, 2))));
    assert!(window.shows("pyramid level 1"));
    // The statistics are the volume's own, whose greatest value no mean has.
    assert_eq!(window.app().document.as_ref().unwrap().histogram.extent[1], 1.5);
    (0..2).for_each(|_| window.change(|app| app.apply(&Default::default(), zoom_in())));
    assert_eq!(window.app().pictures()[0].stand_in, None);
    window.press(Modifiers::COMMAND, Key::E);
    assert!(window.shows("3000 x 140 x 4") && !window.shows("All variables"));
}

#[cfg(feature = "zarr")]
fn zoom_in() -> crate::gui::app::Action {
    crate::gui::app::Action::Run(crate::gui::commands::Command::Zoom(true))
}

#[test]
fn a_request_for_more_memory_than_there_is_is_refused_with_its_size() {
    let mut window = Window::launch(Launch::default());
    let path = window.folder.path().join("vast.raw");
    std::fs::File::create(&path).unwrap().set_len(8 << 40).unwrap();
    let mut origin = DocumentOrigin::file(path);
    origin.options.raw = Some(crate::RawLayout::new(Size::new(64, 64, 1 << 31), DataType::U8, 1));
    let document = crate::gui::document::Document::load(origin.clone(), &Default::default(), drop).unwrap();
    assert!(document.held.is_none() && document.surveyed.as_ref().unwrap().fraction < 0.01);
    drop(document);
    let context = window.harness.ctx.clone();
    for origin in [
        DocumentOrigin { holding: Holding::Whole, ..origin.clone() },
        DocumentOrigin { levels: crate::gui::levels::Levels::Made(None), ..origin },
    ] {
        window.change(|app| app.message = None);
        window.change(|app| app.load(&context, origin, Purpose::Open));
        assert!(window.shows("holding it whole needs 8 TiB of memory"));
    }
}
