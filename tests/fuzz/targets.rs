//! What must hold for any bytes. `inputs/` has each target's seeds, and every input that once broke it.

use std::sync::LazyLock;

use facetgate::{Config, Input, propose, records};
use facetgate_shared::dictionary::Compiled;
use facetgate_shared::verdict::{Ruling, judge};

pub type Target = fn(&[u8]);
pub const TARGETS: [(&str, Target); 3] = [("urls", urls), ("dictionary", dictionary), ("readers", readers)];

const FILE: &[u8] = include_bytes!("../formats/dictionary-1.bin");
const GUARD_FILE: &[u8] = include_bytes!("../formats/guard-dictionary-1.bin");
const SHOP_FILE: &[u8] = include_bytes!("../formats/dictionary-2.bin");
const HEADER_BYTES: usize = 24;

/// No target panics, and a redirect leads to a page in one hop.
fn urls(input: &[u8]) {
    static DICTIONARIES: LazyLock<[Compiled; 3]> =
        LazyLock::new(|| [FILE, GUARD_FILE, SHOP_FILE].map(|file| Compiled::decode(file.to_vec()).unwrap()));
    for dictionary in &*DICTIONARIES {
        match judge(dictionary, &String::from_utf8_lossy(input)) {
            Ruling::Redirect { route, verdict, location } => {
                assert!(location.bytes().all(|byte| byte.is_ascii_graphic()) && !location.starts_with("//"));
                assert_eq!(judge(dictionary, &location), Ruling::Serve { route, verdict });
            }
            Ruling::Reject(rejection) => drop(rejection.body(dictionary, dictionary.notices())),
            _ => {}
        }
    }
}

/// The input as a file, and then as changes to a sound file whose checksum is mended to let them through.
fn dictionary(input: &[u8]) {
    drop(Compiled::decode(input.to_vec()));
    for sound in [FILE, GUARD_FILE, SHOP_FILE] {
        let mut file = sound.to_vec();
        for change in input.chunks_exact(3) {
            let at = usize::from(u16::from_le_bytes([change[0], change[1]])) % file.len();
            // Only the checksum protects an fst, which trusts its bytes.
            if !is_in_an_fst(sound, at) {
                file[at] = change[2];
            }
        }
        let checksum = xxhash_rust::xxh3::xxh3_64(&file[HEADER_BYTES..]);
        file[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&checksum.to_le_bytes());
        let Ok(dictionary) = Compiled::decode(file) else { continue };
        for target in include_str!("inputs/urls/seed").lines() {
            if let Ruling::Reject(rejection) = judge(&dictionary, target) {
                rejection.body(&dictionary, dictionary.notices());
            }
        }
    }
}

/// An fst starts with its version and type. Before that stands its length, in one or two bytes of seven bits,
/// or in four bytes from format 2 on.
fn is_in_an_fst(file: &[u8], at: usize) -> bool {
    const START: [u8; 16] = [3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    (HEADER_BYTES..file.len()).filter(|&start| file[start..].starts_with(&START)).any(|start| {
        if file[8] > 1 {
            let length = u32::from_le_bytes(file[start - 4..start].try_into().unwrap()) as usize;
            return (start - 8..start + length).contains(&at);
        }
        let [low, high] = [file[start - 2], file[start - 1]].map(usize::from);
        let length = if low >= 0x80 { low & 0x7F | high << 7 } else { high };
        (start - 2..start + length).contains(&at)
    })
}

/// No file panics the readers or the proposal, and a proposal is a valid configuration.
fn readers(input: &[u8]) {
    let configure = |text: &str| Config::parse(text, "facetgate.toml".as_ref(), Default::default()).unwrap();
    static CONFIG: &str = "[site]\nurl = 'https://example.com'\nlanguages = ['en', 'de']\n[[facet]]\nname = 'color'";
    let (config, file) = (configure(CONFIG), Input::memory(input, "input"));
    let proposed = propose(&file, &config.import).ok().map(|proposal| configure(&proposal.to_string()));
    for config in proposed.iter().chain([&config]) {
        if let Ok(records) = records(&file, config) {
            records.take_while(Result::is_ok).count();
        }
    }
}

#[test]
fn every_kept_input_passes_its_target() {
    for (name, target) in TARGETS {
        let inputs: Vec<_> =
            std::fs::read_dir(format!("{}/inputs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap().collect();
        assert!(!inputs.is_empty());
        inputs.into_iter().for_each(|input| target(&std::fs::read(input.unwrap().path()).unwrap()));
    }
}
