//! The benchmarks. Servers run on the first core and the load on the last; each run draws a new catalog.

mod engines;
mod faults;
mod gate;
mod interfaces;
mod load;
mod pages;
mod peers;
mod table;
mod workload;

use std::time::Duration;

use facetgate_tests::Site;

/// The origin's allocator, so that bare axum has it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const NAMES: [&str; 7] = ["uncached", "cached", "interfaces", "others", "scale", "gate", "faults"];
const NO_PAGE_CACHE: &[(&str, &str)] = &[("cache.page_mb", "0")];
const WARM_UP: Duration = Duration::from_secs(4);

fn imported_sample(items: usize, languages: usize) -> Site {
    let site = Site::sample(items, languages, rand::random());
    site.run(&["import", "catalog.jsonl"]).ok();
    site
}

#[tokio::main]
async fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = arguments.iter().map(String::as_str).collect();
    if let [peers::BARE_AXUM, address, bytes] = names[..] {
        return peers::serve_bare_axum(address, bytes).await;
    }
    for name in if names.is_empty() { &NAMES[..] } else { &names } {
        match *name {
            "uncached" => pages::uncached().await,
            "cached" => pages::cached().await,
            "interfaces" => interfaces::run(&[(3000, 28)]).await,
            "others" => interfaces::others().await,
            "scale" => interfaces::run(&[(100_000, 3), (1_000_000, 3)]).await,
            "faults" => faults::run().await,
            "gate" => gate::run().await,
            _ => {
                eprintln!("error: there is no benchmark `{name}`; choose from {}", NAMES.join(", "));
                std::process::exit(2);
            }
        }
    }
}
