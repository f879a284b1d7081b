//! When the disk, the process or the source fails, the message is clear and no existing file is harmed.

use std::fs;

use texelscope::{Dataset, Size};

use crate::folder::*;

#[test]
fn no_output_replaces_its_input_or_a_part_of_it() {
    let folder = Folder::new();
    for name in ["a.nhdr", "b.raw", "c.zarr", "d.png"] {
        folder.save(noise(Size::new(4, 3, 2)), name);
    }
    fs::write(folder.path("p.dx"), "object 1 gridpositions counts 2\nobject 2 array type byte ieee data file b.raw,0")
        .unwrap();
    let before = folder.contents();
    for line in [
        "resample in.npy --scale 2 -o in.npy",
        "resample in.npy -o d/../in.npy",
        "resample a.nhdr -o a.mhd",
        "resample a.raw -o a.mhd",
        "resample b.raw -o b.raw.nhdr",
        "resample p.dx -o b.raw",
        "resample d -o d.png",
        "resample d/0000.png -o d/0000.png",
        "resample d --size 4,3,1 -o d/0001.png",
        "resample in.npy --like a.nhdr -o a.nhdr",
        "compare a.nhdr b.raw --sum b.raw",
        "sample in.npy --at 1,1,1 -o in.npy",
        "slice d -o d/0001.png",
        #[cfg(feature = "zarr")]
        "resample c.zarr/0 -o c.zarr",
    ] {
        let message = refusal(&mut folder.command(&format!("{line} --force")));
        assert!(message.contains("is the input or a part of it"), "{line}: {message}");
        assert!(folder.contents() == before, "{line}");
    }
    // A file that merely lies among the slices is not one of them.
    (0..2).for_each(|_| drop(folder.stdout("resample d -o d/all.npy --force")));
}

/// A limit on the size of files fails a write just where a full disk would, and needs no disk of its own.
#[cfg(unix)]
const LITTLE_ROOM: &str = "trap '' XFSZ && ulimit -f 2";

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_the_old_output() {
    let folder = Folder::new();
    let exports = output_names().map(|name| format!("resample in.npy -o {name}"));
    for line in exports.chain(["slice in.npy -o slice.png".into()]) {
        folder.stdout(&format!("{line} --force"));
        let before = folder.contents();
        let message = refusal(&mut folder.limited(LITTLE_ROOM, &format!("{line} --force")));
        assert!(message.contains("the disk does not allow so large a file"), "{line}: {message}");
        assert!(folder.contents() == before, "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named_as_such() {
    let full = fs::File::create("/dev/full").unwrap();
    let message = refusal(Folder::new().command("info in.npy").stdout(full));
    assert!(message.contains("the disk is full"), "{message}");
}

#[cfg(unix)]
#[test]
fn a_fault_of_the_temporary_folder_is_not_blamed_on_the_input() {
    let folder = Folder::new();
    folder.stdout("resample in.npy -o in.raw.gz");
    for limits in [LITTLE_ROOM, "export TMPDIR=absent"] {
        let message = refusal(&mut folder.limited(limits, "info in.raw.gz --raw 64,64,4:u8"));
        assert!(message.contains("must be unpacked in") && message.contains("TMPDIR"), "{message}");
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_is_reported() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let (folder, mode) = (Folder::new(), fs::Permissions::from_mode);
    // Nothing is read-only to root, who runs it as nobody instead, from a place that nobody can reach.
    let is_root = folder.root().metadata().unwrap().uid() == 0;
    let home = Folder::new();
    assert!(home.program("cp").args([EXECUTABLE, "texelscope"]).status().unwrap().success());
    folder.stdout("resample in.npy -o old.nii");
    for path in [folder.root(), &folder.path("in.npy"), home.root(), &home.path("texelscope")] {
        fs::set_permissions(path, mode(0o555)).unwrap();
    }
    let before = folder.contents();
    for line in ["resample in.npy -o old.nii --force", "resample in.npy -o new.zarr", "slice in.npy -o new.png"] {
        let mut command = folder.program(home.path("texelscope"));
        if is_root {
            command.uid(65534).gid(65534);
        }
        let message = refusal(command.args(line.split(' ')));
        assert!(message.contains("use another folder") && !message.contains(".texelscope-"), "{line}: {message}");
    }
    assert!(folder.contents() == before);
    for path in [folder.root(), home.root()] {
        fs::set_permissions(path, mode(0o755)).unwrap();
    }
}

#[test]
fn a_kill_leaves_the_old_output_and_the_next_export_clears_up() {
    let folder = Folder::new();
    folder.stdout("resample in.npy -o out.nii.gz");
    let before = folder.contents();
    let mut child = folder.command("resample in.npy --size 1000,1000,40000 -o out.nii.gz --force");
    let mut child = child.stderr(std::process::Stdio::null()).spawn().unwrap();
    let is_partial = |path: &std::path::PathBuf| path.ends_with("new/out.nii.gz");
    let partial = loop {
        assert!(child.try_wait().unwrap().is_none());
        match entries_under(folder.root()).into_iter().find(is_partial) {
            Some(path) => break path,
            None => std::thread::sleep(std::time::Duration::from_millis(5)),
        }
    };
    let rival = folder.command("resample in.npy -o out.nii.gz --force").output();
    let was_spared = partial.exists();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(rival.unwrap().status.success() && was_spared, "an export that is still running must be left alone");
    assert!(partial.exists() && before.iter().all(|(path, content)| fs::read(path).ok() == *content));
    folder.stdout("resample in.npy -o out.nii.gz --force");
    assert!(folder.contents() == before);
}

/// Opens each kind of file, lets `fault` at it, and gives the kinds that could still be exported.
fn survivors(fault: impl Fn(&std::path::Path)) -> Vec<String> {
    let (outputs, volume) = (Folder::new(), noise(Size::new(64, 64, 4)));
    let is_exported = |name: &String| {
        let folder = Folder::new();
        let dataset = Dataset::open(folder.save(volume.clone(), name), &Default::default()).unwrap();
        let whole = fs::read(export(&dataset, &outputs.path("copy.npy")).unwrap().paths.pop().unwrap()).unwrap();
        let dataset = Dataset::open(folder.save(volume.clone(), name), &Default::default()).unwrap();
        entries_under(folder.root()).iter().for_each(|path| fault(path));
        let result = export(&dataset, &outputs.path("copy.npy"));
        assert!(fs::read(outputs.path("copy.npy")).unwrap() == whole, "{name} was misread");
        let is_clear = |message: String| message.contains("out") && !message.contains("copy.npy");
        result.map_err(|error| assert!(is_clear(error.to_string()), "{name}: {error}")).is_ok()
    };
    output_names().filter(|name| can_be_read(name)).filter(is_exported).collect()
}

#[test]
fn a_source_that_shrinks_while_open_is_an_error() {
    let halve = |path: &std::path::Path| {
        if let Ok(file) = fs::File::options().write(true).open(path) {
            file.set_len(file.metadata().unwrap().len() / 2).unwrap();
        }
    };
    assert_eq!(survivors(halve), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_source_that_vanishes_is_read_whole_or_not_at_all() {
    // An open file outlives its name, but the files of a folder are opened as they are needed.
    let read = survivors(|path| drop(fs::remove_file(path)));
    assert!(read.contains(&"out.nii".into()) && !read.iter().any(|name| name == "out.zarr" || name == "out.png"));
}

#[test]
fn a_picture_that_is_replaced_while_open_is_an_error() {
    let folder = Folder::new();
    let dataset = Dataset::open(folder.save(noise(Size::new(8, 8, 1)), "a.png"), &Default::default()).unwrap();
    folder.save(noise(Size::new(4, 4, 1)), "a.png");
    assert!(dataset.read_frame(0).unwrap_err().to_string().contains("replaced while it was open"));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_refused_rather_than_waited_for() {
    let folder = Folder::new();
    assert!(folder.program("mkfifo").arg("pipe").status().unwrap().success());
    fs::write(folder.path("a.dx"), "object 1 gridpositions counts 2\nobject 2 array data file pipe,0").unwrap();
    for line in ["info pipe", "info a.dx", "resample in.npy --like pipe -o a.npy"] {
        assert!(refusal(&mut folder.command(line)).contains("not an ordinary file"), "{line}");
    }
}
