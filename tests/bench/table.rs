//! Results, printed as Markdown while they come in.

use std::time::Duration;

pub fn start(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

/// With commas between the thousands.
pub fn whole(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", whole(number / 1000), number % 1000) }
}

/// To three significant digits: runs differ by more than that.
pub fn rate(rate: f64) -> String {
    let step = 10_f64.powi((rate.log10() as i32 - 2).max(0));
    whole(((rate / step).round() * step) as u64)
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.1} s"),
        seconds @ 0.01.. => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{:.2} ms", seconds * 1000.0),
    }
}

pub fn size(bytes: u64) -> String {
    if bytes >= 10_000_000 { format!("{} MB", whole(bytes / 1_000_000)) } else { format!("{} KB", whole(bytes / 1000)) }
}
