//! Each module uses only those before it, as in docs/architecture.md.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::folder::{entries_under, source_files};

/// Modules in one string are side by side, and never use each other.
const LAYERS: &[&str] = &[
    "setting",
    "error",
    "named lock encoding number panics",
    "volume",
    "texture",
    "formats",
    "grid",
    "cpu",
    "cases",
    "topics",
    "cpu_texture",
    "cuda",
    "backend",
    "dataset",
    "resample",
    "inspect",
    "diagnose capture",
    "examples",
    "present",
    "options",
    "bindings cli gui fuzzing",
    "core lib main",
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.split(' ').any(|own| own == module))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The first name of every path that starts at `crate::`, outside comments and tests.
fn names_used(source: &str) -> BTreeSet<String> {
    let product = source.lines().take_while(|line| *line != "mod tests {");
    let code: String = product.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let mut names = BTreeSet::new();
    for rest in code.split("crate::").skip(1) {
        let mut depth = 0;
        let starts_item = |&(_, letter): &(usize, char)| {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            depth == 1 && matches!(letter, '{' | ',')
        };
        let starts: Vec<usize> = match rest.starts_with('{') {
            true => rest.split(';').next().unwrap().char_indices().filter(starts_item).map(|(at, _)| at).collect(),
            false => vec![0],
        };
        let item = |at: usize| words(rest[at..].split(';').next()?).next().map(str::to_owned);
        names.extend(starts.into_iter().filter_map(item));
    }
    names
}

#[test]
fn the_scan_sees_every_way_of_naming_a_module() {
    let source =
        "use crate::{a::{B, C}, D,\n e,\n};\n// crate::f\nfn g() { crate::h::i() }\nmod tests {\nuse crate::j;";
    assert!(names_used(source).into_iter().eq(["D", "a", "e", "h"]));
}

#[test]
fn no_module_uses_a_later_one() {
    let files = source_files();
    // What the root exports still belongs to the module that it comes from.
    let (library, mut homes) = (&files["lib.rs"], HashMap::new());
    for export in library.split("\npub use ").skip(1).map(|rest| rest.split(';').next().unwrap()) {
        let home = words(export).next().unwrap();
        homes.extend(words(export).skip(1).map(|name| (name, home)));
    }
    assert_eq!(homes["Progress"], "volume");
    let mut faults = Vec::new();
    for (name, source) in &files {
        if words(name).any(|part| part == "tests" || part == "testing") {
            continue;
        }
        let module = words(name).next().unwrap();
        let own = layer(module).unwrap_or_else(|| panic!("{module} has no place in the layers"));
        for used in names_used(source) {
            let home = homes.get(&*used).filter(|_| layer(&used).is_none()).copied().unwrap_or(&used);
            faults.extend((home != module && layer(home) >= Some(own)).then(|| format!("{name} uses {used}")));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_core_crate_stays_small_and_touches_no_file() {
    let read = |name: &str| std::fs::read_to_string(format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let manifest = read("crates/core/Cargo.toml");
    let table = manifest.split("[dependencies]\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let used: Vec<_> = table.filter_map(|line| words(line).next()).collect();
    assert_eq!(
        used,
        ["bcdec_rs", "bytemuck", "fastrand", "glam", "half", "memmap2", "rayon", "serde_json", "thiserror"]
    );
    let sources = entries_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/core/src"));
    assert!(sources.len() > 50);
    for path in sources.iter().filter(|path| path.is_file()) {
        assert!(!words(&std::fs::read_to_string(path).unwrap()).any(|word| word == "fs"), "{path:?}");
    }
}
