//! An export that cannot fit is refused before it starts.

use crate::folder::*;

#[test]
fn an_export_larger_than_the_disk_is_refused_before_anything_is_written() {
    let folder = Folder::new();
    let before = folder.contents();
    let grids = ["", "--method texture", "--method cubic", "--method nearest", "--rotate 1,1,1:30", "--memory 1M"];
    for (name, grid) in output_names().zip(grids.iter().cycle()) {
        let line = format!("resample in.npy --size 300000,300000,300000 {grid} -o {name}");
        let message = refusal(&mut folder.command(&line));
        assert!(message.contains("the output needs at least"), "{line}: {message}");
    }
    assert!(folder.contents() == before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_slice_larger_than_memory_is_an_error_and_not_a_crash() {
    let folder = Folder::new();
    for name in ["out.zarr", "out.vti", "out.nii.gz"] {
        let line = format!("resample in.npy --size 100000,100000,1 -o {name}");
        let message = refusal(&mut folder.limited("ulimit -v 8000000", &line));
        assert!(message.contains("bytes of memory are not available"), "{line}: {message}");
    }
}
