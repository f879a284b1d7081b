//! An output spoils no input, takes over from the old one cleanly, and leaves nothing behind.

use std::fs;

use texelscope::{Size, Volume};

use crate::folder::*;

#[track_caller]
fn check_spared(folder: &Folder, lines: &[&str]) {
    let before = folder.contents();
    for line in lines {
        let message = refusal(&mut folder.command(&format!("{line} --force")));
        assert!(message.contains("not even --force") && folder.contents() == before, "{line}: {message}");
    }
}

#[test]
fn what_an_option_names_is_an_input_too() {
    let folder = Folder::new();
    folder.stdout("resample in.npy --source-spacing 1 -o like.nhdr");
    for name in ["levels.npy", "levels.png"] {
        fs::write(folder.path(name), "0\n1\n2\n3\n").unwrap();
    }
    let lines = [
        "resample in.npy --source-spacing 1 --axis z=@levels.npy -o levels.npy",
        "resample in.npy --source-axis z=@levels.npy -o levels.npy",
        "sample in.npy --source-axis z=@levels.npy --at 0,0,0 -o levels.npy",
        "slice in.npy --source-axis z=@levels.png -o levels.png",
        "compare in.npy in.npy --source-axis z=@levels.npy --difference levels.npy",
        "resample in.npy --source-spacing 1 --like like.nhdr -o like.raw",
        "resample in.npy --source-spacing 1 --like like.nhdr -o like.mhd",
    ];
    check_spared(&folder, &lines);
    folder.save(Volume::from_values(Size::new(3, 2, 1), 1, &[0.5f32; 6]).unwrap(), "points.npy");
    check_spared(&folder, &["sample in.npy --points points.npy -o points.npy"]);
}

#[test]
fn a_folder_that_is_read_gains_no_part() {
    let folder = Folder::new();
    folder.save(noise(Size::new(4, 3, 2)), "d.png");
    check_spared(&folder, &["slice d -o d/view.png", "resample d -o d/all.tif"]);
    if cfg!(feature = "zarr") {
        folder.save(noise(Size::new(4, 3, 2)), "s.zarr");
        let lines = [
            "resample s.zarr -o s.zarr/b.zarr",
            "resample s.zarr/0 -o s.zarr/0/7.png",
            "slice s.zarr -o s.zarr/0/.zarray",
        ];
        check_spared(&folder, &lines);
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command, Stdio};

    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    use super::*;

    #[test]
    fn a_link_to_an_input_is_the_input() {
        let folder = Folder::new();
        fs::hard_link(folder.path("in.npy"), folder.path("hard.npy")).unwrap();
        symlink("in.npy", folder.path("soft.npy")).unwrap();
        check_spared(
            &folder,
            &["resample in.npy -o hard.npy", "resample in.npy -o soft.npy", "resample soft.npy -o in.npy"],
        );
    }

    #[test]
    fn an_output_keeps_the_permissions_of_the_old_one() {
        let mode = |path: &std::path::Path| if path.is_dir() { 0o710 } else { 0o640 };
        for name in output_names() {
            let folder = Folder::new();
            folder.stdout(&format!("resample in.npy -o {name}"));
            for path in entries_under(folder.root()) {
                fs::set_permissions(&path, fs::Permissions::from_mode(mode(&path))).unwrap();
            }
            // It has more slices and chunks.
            folder.stdout(&format!("resample in.npy --size 200,8,6 -o {name} --force"));
            for path in entries_under(folder.root()) {
                assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode(&path), "{path:?}");
            }
        }
    }

    /// Returns once it has begun to write.
    fn begin(folder: &Folder, mut command: Command) -> Child {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let is_staged = |path: &std::path::PathBuf| path.parent().unwrap().ends_with("new");
        while !entries_under(folder.root()).iter().any(is_staged) {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        child
    }

    fn send(child: &Child, signal: Signal) {
        kill(Pid::from_raw(child.id() as i32), signal).unwrap();
    }

    /// The tests themselves may run where a signal is ignored, which their children inherit.
    fn heeded() -> impl Iterator<Item = Signal> {
        let is_fatal = |signal: &Signal| {
            let script = format!("kill -s {} $$", &signal.as_str()[3..]);
            !Command::new("sh").args(["-c", &script]).status().unwrap().success()
        };
        [Signal::SIGINT, Signal::SIGHUP, Signal::SIGUSR1].into_iter().filter(is_fatal).chain([Signal::SIGTERM])
    }

    #[test]
    fn a_signal_leaves_nothing_behind() {
        let folder = Folder::new();
        let before = folder.contents();
        for (signal, name) in heeded().zip(["out.zarr", "out.nii.gz", "out.png", "out.nhdr"]) {
            let mut child = begin(&folder, folder.command(&format!("resample in.npy --size 1000,1000,8000 -o {name}")));
            send(&child, signal);
            assert!(child.wait().unwrap().code() == Some(2) && folder.contents() == before, "{signal}");
        }
    }

    #[test]
    fn a_signal_ends_a_command_that_writes_nothing() {
        let folder = Folder::new();
        for signal in heeded() {
            // It prints more than a pipe holds, and so waits for this reader.
            let line = format!("sample in.npy --explain{}", " --at 1,1,1".repeat(1000));
            let mut child = folder.command(&line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
            send(&child, signal);
            assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
        }
    }

    #[test]
    fn a_limit_on_file_sizes_is_an_error_and_no_signal() {
        let folder = Folder::new();
        let before = folder.contents();
        let message = refusal(&mut folder.limited("ulimit -f 2", "resample in.npy -o out.nii"));
        assert!(message.contains("out.nii") && folder.contents() == before, "{message}");
    }

    #[test]
    fn an_ignored_signal_stays_ignored() {
        let folder = Folder::new();
        let export = folder.limited("trap '' HUP INT", "resample in.npy --size 1000,1000,100 -o out.nii.gz");
        let mut child = begin(&folder, export);
        [Signal::SIGHUP, Signal::SIGINT].into_iter().for_each(|signal| send(&child, signal));
        assert!(child.wait().unwrap().success() && folder.path("out.nii.gz").is_file());
    }
}
