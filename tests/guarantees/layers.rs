//! Each module uses only those before it, as in docs/architecture.md.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use crate::folder::entries_under;

/// Modules in one string are side by side, and never use each other.
const LAYERS: &[&str] = &[
    "error",
    "named lock encoding number panics",
    "volume",
    "texture",
    "formats",
    "grid",
    "cpu",
    "cuda",
    "backend",
    "dataset",
    "resample",
    "inspect",
    "diagnose",
    "examples",
    "present",
    "options",
    "cli gui fuzzing",
    "lib main",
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
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    // What the root exports still belongs to the module that it comes from.
    let (library, mut homes) = (fs::read_to_string(root.join("lib.rs")).unwrap(), HashMap::new());
    for export in library.split("\npub use ").skip(1).map(|rest| rest.split(';').next().unwrap()) {
        let home = words(export).next().unwrap();
        homes.extend(words(export).skip(1).map(|name| (name, home)));
    }
    assert_eq!(homes["Progress"], "volume");
    let mut faults = Vec::new();
    for path in entries_under(&root).into_iter().filter(|path| path.is_file()) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        if words(name).any(|part| part == "tests" || part == "testing") {
            continue;
        }
        let module = words(name).next().unwrap();
        let own = layer(module).unwrap_or_else(|| panic!("{module} has no place in the layers"));
        for used in names_used(&fs::read_to_string(&path).unwrap()) {
            let home = homes.get(&*used).filter(|_| layer(&used).is_none()).copied().unwrap_or(&used);
            faults.extend((home != module && layer(home) >= Some(own)).then(|| format!("{name} uses {used}")));
        }
    }
    assert_eq!(faults, [""; 0]);
}
