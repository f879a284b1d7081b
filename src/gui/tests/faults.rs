//! A card that fails, an output that is the input, and many volumes one after another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use egui::{Key, Modifiers};

use super::{Window, ramp};
use crate::error::Error;
use crate::gui::bench::Unseen;
use crate::gui::worker::{Question, TextureScene};
use crate::{BackendChoice, Launch, Size, TextureOptions, Volume};

#[test]
fn when_the_card_fails_auto_carries_on_with_the_cpu_and_says_so() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.value_at("2.3, 1.75, 0.5");
    window.harness.state_mut().as_mut().unwrap().settings.backend = BackendChoice::Auto;
    window.settle();
    let (app, mut question) = (window.app(), Question::default());
    let before = app.settings.clone();
    let scene = TextureScene {
        lookup: Default::default(),
        document: app.document.clone().unwrap(),
        options: before.options,
        backend: BackendChoice::Auto,
    };
    question.ask(&app.worker, &(), move |workbench, ()| {
        let has_failed = AtomicBool::new(false);
        workbench.with_texture(&scene, |texture| match has_failed.swap(true, Ordering::Relaxed) {
            false => Err(Error::Cuda { cause: "CUDA failed to launch".into(), fix: "Check the card".into() }),
            true => Ok(texture.is_on_gpu()),
        })
    });
    window.settle();
    assert!(matches!(question.poll(), Some((_, Ok(false)))) && window.app().settings == before);
    assert!(window.shows("the CPU model answers from now on. CUDA failed to launch"));
    assert_eq!(window.value_at("1.5, 0.5, 0.5"), 100.0);
}

#[test]
fn the_worker_outlives_a_panic_and_says_so() {
    let mut window = Window::on("ramp.npy", &ramp());
    Question::<(), ()>::default().ask(&window.app().worker, &(), |_, ()| panic!("on purpose"));
    window.settle();
    assert!(window.shows("left a view out of date"));
    assert_eq!(window.value_at("1.5, 0.5, 0.5"), 100.0);
}

#[test]
fn any_channel_count_is_refused_rather_than_laid_out() {
    let texture = TextureOptions { channels: Some(usize::MAX), ..Default::default() };
    assert!(Window::launch(Launch { texture, ..Default::default() }).shows("a texel has 1, 2 or 4 channels"));
}

#[test]
fn nothing_is_saved_over_the_open_file() {
    let mut window = Window::on("ramp.npy", &ramp());
    let path = window.folder.path().join("ramp.npy");
    let before = std::fs::read(&path).unwrap();
    for (key, field) in [(Key::E, "Output file"), (Key::S, "Save as"), (Key::P, "Save as")] {
        window.press(Modifiers::COMMAND, key);
        window.type_in(field, path.to_str().unwrap());
        window.click("Replace");
        assert!(window.shows("is the input") && std::fs::read(&path).unwrap() == before, "{key:?}");
        window.click("Cancel");
    }
}

#[test]
fn nothing_is_saved_over_the_second_volume() {
    let mut window = Window::on("ramp.npy", &ramp());
    let path = window.save("second.npy", &ramp());
    window.click("Tab: Compare");
    window.enter("Second volume", path.to_str().unwrap());
    for (key, field) in [(Key::E, "Output file"), (Key::S, "Save as"), (Key::P, "Save as")] {
        window.press(Modifiers::COMMAND, key);
        window.type_in(field, path.to_str().unwrap());
        window.click("Replace");
        assert!(window.shows("is the input"), "{key:?}");
        window.click("Cancel");
    }
}

/// Returns what `measure` gives after five volumes, and after `more` of them.
fn open_many<T>(backend: &BackendChoice, more: u16, measure: impl Fn(&Unseen) -> T) -> [T; 2] {
    let mut window = Unseen::new(backend, egui::vec2(700.0, 260.0));
    [5, more].map(|count| {
        for number in 0..count {
            let old = window.app.document.as_ref().map(Arc::downgrade);
            window
                .open(Volume::from_values(Size::new(64, 64, 16), 1, &vec![f32::from(number); 1 << 16]).unwrap())
                .unwrap();
            assert!(old.is_none_or(|old| old.strong_count() == 0));
            assert_eq!(window.app.inspector.probe.latest().unwrap().value, [f64::from(number)]);
        }
        measure(&window)
    })
}

#[test]
fn closed_volumes_leave_no_document_or_picture_behind() {
    let [early, late] =
        open_many(&BackendChoice::Cpu, 12, |window| window.context.tex_manager().read().num_allocated());
    assert_eq!(early, late);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the process to itself"]
fn a_thousand_volumes_leave_nothing_on_the_host() {
    let measure = |_: &Unseen| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let field =
            |name| status.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse::<i64>().unwrap();
        (field("VmRSS:"), field("Threads:"), std::fs::read_dir("/proc/self/fd").unwrap().count())
    };
    let [early, late] = open_many(&BackendChoice::Cpu, 1000, measure);
    println!("kB resident, threads and open files: {early:?}, then {late:?}");
    // The volumes come to 256,000 kB. The allocator keeps a little for itself.
    assert!(late.0 - early.0 < 8000 && late.1 <= early.1 && late.2 <= early.2);
}

/// Another program, or another test, that uses the card at the same time would spoil it.
#[test]
#[ignore = "needs a GPU to itself"]
fn a_thousand_volumes_leave_nothing_on_the_gpu() {
    let free = |window: &Unseen| window.app.worker.backend().unwrap().engines()[0].free_memory().unwrap().unwrap();
    let [early, late] = open_many(&BackendChoice::Cuda(vec![0]), 1000, free);
    assert_eq!(early, late);
}
