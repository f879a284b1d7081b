//! Errors have kinds that a caller can match, and only a front end says what it calls an option.

use std::fs;

use texelscope::{Backend, Dataset, Error, Export, Grid, OpenOptions, ResampleOptions, Size, Volume};

use crate::folder::*;

/// The flags in some code, outside its comments and tests.
fn flags_in(source: &str) -> Vec<&str> {
    let product = source.lines().take_while(|line| !line.ends_with("mod tests {"));
    let words = product
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| line.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-!".contains(letter)));
    words.filter(|word| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic))).collect()
}

#[test]
fn nothing_below_the_front_ends_names_a_flag() {
    let sample = "// --a\nf(\"Use --b-c, `--d` or <!--e\", --1);\nmod tests {\n\"--f\"";
    assert_eq!(flags_in(sample), ["--b-c", "--d"]);
    // `Cause::reproduce` is a command line by definition.
    let spellers = ["cli/", "gui/", "options/", "diagnose/reproduce.rs"];
    let of_other_programs = ["ktx transcode --target", "gdcmconv --raw", "`--features zarr`"];
    let mut faults = Vec::new();
    for (name, source) in source_files() {
        if !name.contains("test") && !spellers.iter().any(|start| name.starts_with(start)) {
            let source = of_other_programs.iter().fold(source, |source, command| source.replace(command, ""));
            faults.extend(flags_in(&source).iter().map(|flag| format!("{name} names {flag}")));
        }
    }
    assert_eq!(faults, [""; 0], "name a `Setting` instead");
}

#[test]
fn every_setting_is_spelled_as_a_flag_that_exists() {
    let (folder, files) = (Folder::new(), source_files());
    let help = ["resample", "sample", "code"].map(|command| folder.stdout(&format!("{command} --help"))).concat();
    let flags = flags_in(&files["options/flags.rs"]);
    assert!(flags.len() > 30);
    for flag in flags {
        assert!(help.lines().any(|line| line.split_whitespace().take(2).any(|word| word == flag)), "{flag}");
    }
}

#[test]
fn an_error_names_a_flag_on_the_command_line_and_a_field_in_the_library() {
    let folder = Folder::new();
    fs::write(folder.path("a.bin"), [0; 11]).unwrap();
    let mut options = OpenOptions::default();
    options.raw = Some("2,2,2:u8".parse().unwrap());
    let error = Dataset::open(folder.path("a.bin"), &options).unwrap_err().to_string();
    assert!(error.contains("Use `OpenOptions::skip` = 3 if they come before") && !error.contains("--"), "{error}");
    folder.save(noise(Size::new(2, 3, 4)), "small.npy");
    for (line, said) in [
        ("info a.bin --raw 2,2,2:u8", "Use --skip 3 if they come before the values, or --skip 0 if they come after"),
        ("info a.bin", "If it has no header, give its layout with --raw NX,NY,NZ:TYPE"),
        ("resample in.npy -o small.npy", "it already exists. Choose another name, or replace it with --force\n"),
        (
            "resample in.npy --like small.npy -o b.npy",
            "Use --size, or give geometry with --source-spacing or --source-axis\n",
        ),
        ("compare in.npy small.npy", "with `texelscope resample B --size 64,64,4` or `--like A`\n"),
        ("sample in.npy --kind cube --at 0,0,1", "Give 6 slices, or use --kind cube-layered\n"),
    ] {
        let message = refusal(&mut folder.command(line));
        assert!(message.contains(said), "{line}: {message}");
    }
}

#[test]
fn so_does_a_note_in_text_and_in_json() {
    let folder = Folder::new();
    fs::write(folder.path("a_2x2x2_uint8.raw"), [0; 8]).unwrap();
    let dataset = Dataset::open(folder.path("a_2x2x2_uint8.raw"), &Default::default()).unwrap();
    let note = |name: &str| format!("the layout 2,2,2:u8 is taken from the file's name; {name} says otherwise");
    assert_eq!(dataset.notes(), [note("`OpenOptions::raw`")]);
    for line in ["info a_2x2x2_uint8.raw", "resample a_2x2x2_uint8.raw -o b.npy --force"] {
        let told = String::from_utf8(folder.command(line).output().unwrap().stderr).unwrap();
        assert!(told.contains(&note("--raw")), "{told}");
        assert_eq!(folder.json(line)["notes"][0], note("--raw"));
    }
    for line in ["devices", "devices --json"] {
        let printed = folder.stdout(line);
        assert!(printed.contains("--backend cpu") && !printed.contains("::"), "{printed}");
    }
}

#[test]
fn a_file_that_holds_a_settings_name_is_shown_as_it_is() {
    let folder = Folder::new();
    let header = "NRRD0004\ntype: uchar\ndimension: 1\nsizes: 1\nlabels: \"`Grid::Like`\"\nencoding: text\n\n1\n";
    fs::write(folder.path("a.nrrd"), header).unwrap();
    assert!(["info a.nrrd", "info a.nrrd --json"].iter().all(|line| folder.stdout(line).contains("`Grid::Like`")));
}

#[test]
fn a_fault_of_the_file_or_the_disk_is_not_called_invalid() {
    let folder = Folder::new();
    let open = |name: &str, content: &str| {
        fs::write(folder.path(name), content).unwrap();
        Dataset::open(folder.path(name), &Default::default()).unwrap_err()
    };
    let nrrd = |sizes: &str| format!("NRRD0004\ntype: uchar\ndimension: 2\nsizes: {sizes}\nencoding: raw\n");
    assert!(matches!(open("empty", "").cause(), Error::Incomplete { .. }));
    assert!(matches!(open("a.nhdr", &(nrrd("2 2") + "data file: gone\n")).cause(), Error::Incomplete { .. }));
    assert!(matches!(open("a.nrrd", &(nrrd("2000000000 2000000000") + "\n")).cause(), Error::Inconsistent { .. }));

    let dataset = Dataset::open(folder.path("in.npy"), &Default::default()).unwrap();
    let mut options = ResampleOptions::default();
    options.grid = Grid::Size { size: Size::new(300_000, 300_000, 300_000), align: None };
    let planned = Export::plan(&Backend::cpu(), &dataset, &options, folder.path("huge.npy"));
    let error = planned.and_then(|export| export.write(false, &Default::default())).unwrap_err();
    assert!(matches!(error.cause(), Error::NoRoom { .. }), "{error}");

    let file = fs::File::options().write(true).open(folder.path("in.npy")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(matches!(dataset.read_frame(0).unwrap_err().cause(), Error::Changed { .. }));

    assert!(matches!(Volume::from_values(Size::new(0, 1, 1), 1, &[0u8; 0]), Err(Error::Invalid { .. })));
}
