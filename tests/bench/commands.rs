//! What a command costs.

use std::fs::File;
use std::time::{Duration, Instant};

use facetgate_tests::{Site, memory_of};

use crate::table;

pub struct Cost {
    pub time: Duration,
    /// In bytes, as last seen while it ran.
    peak_memory: u64,
}

impl Cost {
    pub fn of(site: &Site, arguments: &[&str]) -> Self {
        let (started, output) = (Instant::now(), File::create(site.path("output")).unwrap());
        let (mut child, mut peak_memory) = (site.command(arguments).stdout(output).spawn().unwrap(), 0);
        while let Some(peak) = memory_of(child.id(), "VmHWM") {
            peak_memory = peak;
            std::thread::sleep(Duration::from_millis(5));
        }
        assert!(child.wait().unwrap().success());
        Self { time: started.elapsed(), peak_memory }
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}, {}", table::time(self.time), table::size(self.peak_memory))
    }
}
