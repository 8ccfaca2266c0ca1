//! Figures over time, as the paths of an SVG.

use std::fmt::Write;

use serde_json::{Value, json};

use super::page::grouped;

/// The `viewBox` in `overview.html`.
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 160.0;

#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    Rate,
    Share,
    Seconds,
}

impl Unit {
    pub fn write(self, figure: Option<f64>) -> String {
        let short = |number: f64| match number {
            100.0.. => grouped(number.round() as i64),
            1.0.. => ((number * 10.0).round() / 10.0).to_string(),
            _ => ((number * 100.0).round() / 100.0).to_string(),
        };
        match (self, figure) {
            (_, None) => "–".into(),
            (Self::Count, Some(count)) => short(count),
            (Self::Rate, Some(rate)) => format!("{}/s", short(rate)),
            (Self::Share, Some(share)) => format!("{}%", short(100.0 * share)),
            (Self::Seconds, Some(seconds @ (0.0 | 1.0..))) => format!("{} s", short(seconds)),
            (Self::Seconds, Some(seconds @ 0.001..)) => format!("{} ms", short(seconds * 1e3)),
            (Self::Seconds, Some(seconds)) => format!("{} µs", short(seconds * 1e6)),
        }
    }
}

pub struct Series {
    pub name: String,
    /// One for each step; `None` where nothing was measured.
    pub points: Vec<Option<f64>>,
    /// For the legend.
    pub figure: String,
}

/// The time axis.
pub struct Timeline {
    /// Of each reading; a step lies between two.
    pub ages: Vec<f64>,
    pub minutes: f64,
}

impl Timeline {
    /// Shows the minutes that there are, so that a new instance's charts are not a sliver.
    pub fn new(ages: Vec<f64>) -> Self {
        let oldest = ages.first().copied().unwrap_or(0.0);
        let minutes = [1.0, 2.0, 4.0, 6.0, 8.0].into_iter().find(|minutes| oldest <= minutes * 60.0).unwrap_or(10.0);
        Self { ages, minutes }
    }

    fn x(&self, reading: usize) -> f64 {
        WIDTH * (1.0 - self.ages[reading] / (self.minutes * 60.0))
    }

    /// The axis reaches at least to `least`, so that noise under it looks like noise.
    pub fn lines(&self, unit: Unit, least: f64, all: Vec<Series>) -> Value {
        let top = ceiling(all.iter().flat_map(|series| series.points.iter().flatten().copied()).chain([least]));
        let line = |series: &Series| {
            let mut path = String::new();
            for (step, figure) in series.points.iter().enumerate().filter_map(|(step, point)| Some((step, (*point)?))) {
                let (start, end, y) = (self.x(step), self.x(step + 1), HEIGHT * (1.0 - figure / top));
                // A line starts level, so that even one of a single step can be seen.
                let _ = match series.points[..step].last() {
                    Some(Some(_)) => write!(path, "L{end:.1} {y:.1}"),
                    _ => write!(path, "M{start:.1} {y:.1}H{end:.1}"),
                };
            }
            path
        };
        chart("lines", unit, top, &all, all.iter().map(line).collect())
    }

    /// A bar for each step, with the series stacked.
    pub fn bars(&self, unit: Unit, all: Vec<Series>) -> Value {
        let steps = self.ages.len().saturating_sub(1);
        let top = ceiling((0..steps).map(|step| all.iter().filter_map(|series| series.points[step]).sum()));
        let mut floors = vec![HEIGHT; steps];
        let layer = |series: &Series| {
            let mut path = String::new();
            for (step, floor) in floors.iter_mut().enumerate() {
                let height = HEIGHT * series.points[step].unwrap_or(0.0) / top;
                if height > 0.0 {
                    let (left, width) = (self.x(step) + 0.5, (self.x(step + 1) - self.x(step) - 1.0).max(0.5));
                    let _ = write!(path, "M{left:.1} {floor:.1}v-{height:.1}h{width:.1}v{height:.1}z");
                    *floor -= height;
                }
            }
            path
        };
        chart("bars", unit, top, &all, all.iter().map(layer).collect())
    }
}

fn chart(kind: &str, unit: Unit, top: f64, all: &[Series], paths: Vec<String>) -> Value {
    let drawn = |(series, path): (&Series, _)| json!({ "name": series.name, "figure": series.figure, "path": path });
    json!({
        "kind": kind,
        "empty": paths.iter().all(String::is_empty),
        "ticks": [unit.write(Some(top)), unit.write(Some(top / 2.0)), "0"],
        "series": all.iter().zip(&paths).map(drawn).collect::<Vec<_>>(),
    })
}

/// A round number at or over every figure.
fn ceiling(figures: impl Iterator<Item = f64>) -> f64 {
    let highest = figures.fold(0.0, f64::max);
    if highest == 0.0 {
        return 1.0;
    }
    let power = 10_f64.powf(highest.log10().floor());
    [1.0, 2.0, 3.0, 4.0, 6.0, 8.0]
        .into_iter()
        .map(|lead| lead * power)
        .find(|&top| top >= highest)
        .unwrap_or(10.0 * power)
}
