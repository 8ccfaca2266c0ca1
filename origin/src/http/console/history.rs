//! This instance's metrics over the last minutes. The series are a fixed set, so the memory is bounded.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::app::App;

pub const STEP: Duration = Duration::from_secs(5);
pub const SPAN: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct History(Mutex<Readings>);

#[derive(Clone, Default)]
pub struct Readings {
    /// As `/metrics` writes them, labels included.
    series: IndexSet<String>,
    /// Oldest first; each has a figure for every series known at its time.
    readings: VecDeque<(Instant, Vec<f64>)>,
}

impl History {
    pub fn record(&self, app: &App) {
        let text = app.measure().encode();
        self.0.lock().push(Instant::now(), &text);
    }

    /// The history, up to this very moment.
    pub fn until_now(&self, app: &App) -> Readings {
        let mut all = self.0.lock().clone();
        // A rate over a sliver of a step would jump about.
        if all.readings.len() > 1 && all.readings.back().is_some_and(|(at, _)| at.elapsed() < STEP / 2) {
            all.readings.pop_back();
        }
        all.push(Instant::now(), &app.measure().encode());
        all
    }
}

impl Readings {
    /// Reads the text of `/metrics`, which is the only view that its library gives of a histogram's buckets.
    fn push(&mut self, now: Instant, text: &str) {
        let mut figures = vec![0.0; self.series.len()];
        for (series, figure) in text.lines().filter_map(|line| line.strip_prefix("facetgate_")?.rsplit_once(' ')) {
            let (column, _) = self.series.insert_full(series.to_owned());
            figures.resize(self.series.len(), 0.0);
            figures[column] = figure.parse().unwrap_or(0.0);
        }
        self.readings.retain(|(at, _)| now - *at <= SPAN);
        self.readings.push_back((now, figures));
    }

    /// For each reading, the seconds from it to the last.
    pub fn ages(&self) -> Vec<f64> {
        let last = self.readings.back().map_or_else(Instant::now, |(at, _)| *at);
        self.readings.iter().map(|(at, _)| (last - *at).as_secs_f64()).collect()
    }

    /// For each reading, the sum of the series of `name` that have all of `labels`.
    pub fn levels(&self, name: &str, labels: &[(&str, &str)]) -> Vec<f64> {
        let labels: Vec<_> = labels.iter().map(|(key, value)| format!("{key}=\"{value}\"")).collect();
        let is_meant =
            |series: &str| series.split('{').next() == Some(name) && labels.iter().all(|label| series.contains(label));
        let columns: Vec<_> = (0..self.series.len()).filter(|&column| is_meant(&self.series[column])).collect();
        let sum = |figures: &[f64]| columns.iter().filter_map(|&column| figures.get(column)).fold(0.0, |a, b| a + b);
        self.readings.iter().map(|(_, figures)| sum(figures)).collect()
    }

    /// For each step from one reading to the next, how much a counter rose.
    pub fn rises(&self, name: &str, labels: &[(&str, &str)]) -> Vec<f64> {
        self.levels(name, labels).windows(2).map(|pair| pair[1] - pair[0]).collect()
    }

    /// For each bucket of a histogram, in order: its upper bound, and its [`Readings::rises`].
    pub fn buckets(&self, histogram: &str) -> Vec<(f64, Vec<f64>)> {
        let name = format!("{histogram}_bucket");
        let ours = self.series.iter().filter(|series| series.starts_with(&name));
        let bounds: IndexSet<_> = ours.filter_map(|series| series.split_once("le=\"")?.1.split('"').next()).collect();
        bounds.iter().filter_map(|bound| Some((bound.parse().ok()?, self.rises(&name, &[("le", bound)])))).collect()
    }
}

/// The value that `share` of the observations are under, given each bucket's bound and cumulative count.
pub fn quantile(share: f64, buckets: &[(f64, f64)]) -> Option<f64> {
    let wanted = share * buckets.last().map(|&(_, all)| all).filter(|&all| all > 0.0)?;
    let reaching = buckets.iter().position(|&(_, count)| count >= wanted)?;
    let ((low, below), (high, within)) = (*buckets[..reaching].last().unwrap_or(&(0.0, 0.0)), buckets[reaching]);
    Some(if high.is_finite() { low + (high - low) * (wanted - below) / (within - below) } else { low })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backends::metrics::Metrics;

    #[test]
    fn a_day_of_readings_keeps_only_the_span() {
        let (mut all, start) = (Readings::default(), Instant::now());
        for step in 0..17_280 {
            all.push(start + STEP * step, &format!("facetgate_refused_total {}", 2 * step));
        }
        assert_eq!(all.rises("refused_total", &[]), [2.0; 120]);
    }

    #[test]
    fn quantiles_come_from_what_was_observed_between_two_readings() {
        let (metrics, mut all) = (Metrics::default(), Readings::default());
        let pages = metrics.page_seconds.get_or_create_owned(&[("class", "usable")]);
        (0..1000).for_each(|_| pages.observe(2.0));
        all.push(Instant::now(), &metrics.encode());
        (0..100).for_each(|page| pages.observe(if page < 90 { 0.001 } else { 0.1 }));
        all.push(Instant::now(), &metrics.encode());

        let step: Vec<_> = all.buckets("page_seconds").iter().map(|(bound, rises)| (*bound, rises[0])).collect();
        assert!((0.0008..0.0016).contains(&quantile(0.5, &step).unwrap()));
        assert!((0.05..0.11).contains(&quantile(0.99, &step).unwrap()));
    }
}
