//! The folders of `src` are layers, in the order in which `lib.rs` declares them.

use std::path::{Path, PathBuf};

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(Some(path.to_owned()).filter(|path| path.extension().is_some_and(|end| end == "rs"))),
    }
}

/// The first name of each path in `source` that starts at the crate's root. `depth` supers also lead there.
fn named_layers(source: &str, depth: usize) -> Vec<String> {
    let from_root = source.replace(&"super::".repeat(depth), "crate::");
    let name = |rest: &str| rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    from_root.split("crate::").skip(1).map(name).collect()
}

#[test]
fn a_layer_imports_only_those_above_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = std::fs::read_to_string(src.join("lib.rs")).unwrap();
    let layers: Vec<&str> = lib.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let mut checked = 0;
    for file in rust_files(&src) {
        let relative = file.strip_prefix(&src).unwrap().with_extension("");
        let modules: Vec<_> = relative.iter().filter(|name| *name != "mod").collect();
        let Some(own) = layers.iter().position(|layer| modules[0] == *layer) else { continue };
        let source = std::fs::read_to_string(&file).unwrap();
        // In a module of tests, `super` is only the file around it.
        for name in named_layers(&source.replace("use super::*;", ""), modules.len()) {
            assert!(layers[..=own].contains(&&*name), "{} imports `{name}`, which is not above it", relative.display());
            checked += 1;
        }
    }
    assert!(checked > 100, "only {checked} imports were found");
}
