//! Within a module too, imports go one way.

use std::collections::{BTreeMap, BTreeSet};

use crate::folder::source_files;

/// Each module's path as the root package names it, and its code without comments and tests.
fn modules() -> BTreeMap<String, String> {
    let read = |(name, source): (String, String)| {
        let parts: Vec<_> = name.trim_end_matches(".rs").split('/').filter(|&part| part != "mod").collect();
        let product = source.lines().take_while(|line| !line.ends_with("mod tests {"));
        let mut code = product.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        if parts[0] == "formats" {
            code = code.replace("crate::", "crate::formats::");
            for outside in ["encoding", "error", "lock", "named", "number", "panics", "setting", "texture", "volume"] {
                code = code.replace(&format!("crate::formats::{outside}::"), &format!("crate::{outside}::"));
            }
        }
        (!parts.iter().any(|part| part.starts_with("test"))).then(|| (parts.join("::"), code))
    };
    source_files().into_iter().filter_map(read).collect()
}

/// The paths in the tree that starts `text`, as in `a::{b, c::D}`, and what follows it.
fn tree(text: &str) -> (Vec<String>, &str) {
    let text = text.trim_start();
    let (stem, mut rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(0));
    if !(stem.ends_with("::") && rest.starts_with('{')) {
        return (vec![stem.to_owned()], rest);
    }
    let mut paths = Vec::new();
    while !rest.starts_with('}') {
        let (items, after) = tree(&rest[1..]);
        paths.extend(items.iter().filter(|item| !item.is_empty()).map(|item| format!("{stem}{item}")));
        rest = &after[after.find([',', '}']).unwrap()..];
    }
    (paths, &rest[1..])
}

/// Every path in a module's code that starts at `crate` or `super`, from the crate's root.
fn paths_used(module: &str, code: &str) -> Vec<String> {
    let starts = code.match_indices("crate::").chain(code.match_indices("super::")).map(|(at, _)| at);
    let starts = starts.filter(|&at| !code[..at].ends_with("::") && !code[..at].ends_with("(in "));
    let absolute = |path: String| {
        let mut parts: Vec<&str> = module.split("::").collect();
        path.split("::").for_each(|part| match part {
            "crate" => parts.clear(),
            "super" => drop(parts.pop()),
            part => parts.push(part),
        });
        parts.join("::")
    };
    // A glob is how an inline module takes the names of its own file.
    starts.flat_map(|at| tree(&code[at..]).0).filter(|path| path != "super::").map(absolute).collect()
}

/// The child of `parent` that a path lies in. Each file of `common` counts by itself.
fn child(parent: &str, path: &str) -> Option<String> {
    let rest = path.strip_prefix(parent)?.strip_prefix("::")?;
    Some(rest.split("::").take(if rest.starts_with("common::") { 2 } else { 1 }).collect::<Vec<_>>().join("::"))
}

#[test]
fn the_scan_expands_nested_imports() {
    let paths = paths_used("a::b", "use crate::{c::{D, e as f},\n G,\n};\nfn h() { super::i::j() }");
    assert_eq!(paths, ["c::D", "c::e", "G", "a::i::j"]);
}

#[test]
fn the_files_of_a_module_form_no_cycle() {
    let modules = modules();
    for parent in ["cli", "formats", "cpu::simd"] {
        let passed_on: Vec<String> = modules[parent].split("use ").skip(1).flat_map(|rest| tree(rest).0).collect();
        let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
        // `sampling` is compiled as a child of each width, so its `super` is not its folder's parent.
        for (module, code) in modules.iter().filter(|(module, _)| *module != "cpu::simd::sampling") {
            let Some(own) = child(parent, module) else { continue };
            for used in paths_used(module, code).iter().filter_map(|path| child(parent, path)) {
                let home = match modules.contains_key(&format!("{parent}::{used}")) {
                    true => Some(used.clone()),
                    false => passed_on
                        .iter()
                        .find(|path| path.ends_with(&format!("::{used}")))
                        .and_then(|path| child(parent, &format!("{parent}::{path}"))),
                };
                let home = home.unwrap_or_else(|| panic!("{module} uses {used}, which {parent} itself defines"));
                uses.entry(own.clone()).or_default().extend((home != own).then_some(home));
            }
        }
        assert!(uses.values().any(|used| !used.is_empty()), "no import was seen in {parent}");
        if let Some(sampling) = uses.get("sampling").cloned() {
            uses.extend(["avx2", "avx512"].map(|width| (width.to_owned(), sampling.clone())));
        }
        while let Some(leaf) = uses.keys().find(|&own| !uses[own].iter().any(|used| uses.contains_key(used))).cloned() {
            uses.remove(&leaf);
        }
        assert!(uses.is_empty(), "these parts of {parent} are in a cycle, or use one: {uses:#?}");
    }
}
