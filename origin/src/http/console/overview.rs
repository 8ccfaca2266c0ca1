//! The funnel on this instance, as charts.

use axum::extract::State;
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::rules::Mode;
use facetgate_shared::verdict::Verdict;
use serde_json::{Value, json};

use super::Console;
use super::chart::{Series, Timeline, Unit};
use super::history::{Readings, quantile};
use super::page::ConsolePage;
use crate::app::App;

const HOT_PAGES: usize = 10;

pub async fn show_overview(State(Console { app, history, .. }): State<Console>) -> ConsolePage {
    let readings = history.until_now(&app);
    let funnel = Funnel { timeline: Timeline::new(readings.ages()), readings };
    let snapshot = app.follower.snapshot();
    let shown = json!({
        "minutes": funnel.timeline.minutes as u32,
        "items": snapshot.total(),
        "requests": Unit::Count.write(Some(funnel.readings.rises("verdicts_total", &[]).iter().sum())),
        "verdicts": funnel.verdicts(app.config.rules().mode()),
        "is_guard": app.config.guard.is_some(),
        "challenge": app.config.challenge_rules().map(|rules| funnel.challenge(rules.budget)),
        "hit_rates": funnel.hit_rates(&app),
        "latency": funnel.latency(),
        "backends": funnel.backends(&app),
        "lag": funnel.lag(&app),
        "hot": app.site.hot.top(HOT_PAGES, tokio::time::Instant::now()),
    });
    ConsolePage("overview.html", shown)
}

struct Funnel {
    readings: Readings,
    timeline: Timeline,
}

impl Funnel {
    fn verdicts(&self, mode: Mode) -> Value {
        let rises = |verdict: Verdict| self.readings.rises("verdicts_total", &[("verdict", verdict.name())]);
        let first: &[_] = match mode {
            Mode::Serve => &[Verdict::Indexable, Verdict::Usable, Verdict::Redirect],
            Mode::Guard => &[Verdict::Pass],
        };
        let rest = Verdict::ALL.into_iter().filter(|verdict| verdict.status() >= 400).rev();
        let mut all: Vec<_> =
            first.iter().copied().chain(rest).map(|verdict| self.rate(verdict.name(), &rises(verdict))).collect();
        all.push(self.rate("unavailable (503)", &self.readings.rises("unavailable_total", &[])));
        self.timeline.bars(Unit::Rate, all)
    }

    fn challenge(&self, budget: f64) -> Value {
        let rises = |name, outcome| self.readings.rises(name, &[("outcome", outcome)]);
        let bars = |name, outcomes: &[(&str, &'static str)]| {
            let series = outcomes.iter().map(|(label, outcome)| self.rate(label, &rises(name, outcome)));
            self.timeline.bars(Unit::Rate, series.collect())
        };
        let screenings = [
            ("With a pass", "pass"),
            ("From the site’s pages", "same-origin"),
            ("Signed in", "signed-in"),
            ("Listed address", "listed"),
            ("Challenged", "challenged"),
            ("Challenged, past a budget", "over-budget"),
        ];
        let passes = [("For a script’s work", "work"), ("For the button", "form"), ("Refused", "refused")];
        let allowed = Vec::from_iter(self.timeline.ages.windows(2).map(|ages| (ages[0] - ages[1]) * budget));
        let used = ratio("Used", &rises("screenings_total", "same-origin"), &allowed, Unit::Share);
        let challenged = added(rises("screenings_total", "challenged"), rises("screenings_total", "over-budget"));
        let granted = added(rises("passes_total", "work"), rises("passes_total", "form"));
        json!({
            "screenings": bars("screenings_total", &screenings),
            "passes": bars("passes_total", &passes),
            "budget": self.timeline.lines(Unit::Share, 1.0, vec![used]),
            "allowed": budget.to_string(),
            "challenged": self.rate("", &challenged).figure,
            "granted": self.rate("", &granted).figure,
        })
    }

    fn hit_rates(&self, app: &App) -> Value {
        let verdicts = |verdict: Verdict| self.readings.rises("verdicts_total", &[("verdict", verdict.name())]);
        let rejected = Verdict::ALL.into_iter().filter(|verdict| verdict.status() >= 400).map(verdicts).reduce(added);
        let judged = self.readings.rises("verdicts_total", &[]);
        let mut all = vec![ratio("Turned away by the dictionary", &rejected.unwrap_or_default(), &judged, Unit::Share)];

        let caches =
            [("Pages", "page"), ("Query results", "result"), ("Card fragments", "fragment"), ("Cards", "card")];
        let mut levels = Vec::from(caches.map(|(name, cache)| (name, vec![("cache", cache), ("level", "local")])));
        levels.extend(app.config.redis.url.is_some().then(|| ("Redis", vec![("level", "redis")])));
        for (name, labels) in levels {
            let lookups = |outcome: &[_]| self.readings.rises("cache_lookups_total", &[&labels[..], outcome].concat());
            let served = added(lookups(&[("outcome", "hit")]), lookups(&[("outcome", "stale")]));
            all.push(ratio(name, &served, &lookups(&[]), Unit::Share));
        }
        self.timeline.lines(Unit::Share, 1.0, all)
    }

    fn latency(&self) -> Value {
        let buckets = self.readings.buckets("page_seconds");
        let series = |(name, share): (&str, f64)| {
            let over = |count: &dyn Fn(&[f64]) -> f64| {
                quantile(share, &Vec::from_iter(buckets.iter().map(|(bound, rises)| (*bound, count(rises)))))
            };
            Series {
                name: name.into(),
                points: (1..self.timeline.ages.len()).map(|end| over(&|rises| rises[end - 1])).collect(),
                figure: Unit::Seconds.write(over(&|rises| rises.iter().sum())),
            }
        };
        let shares = [("Median", 0.5), ("95th percentile", 0.95), ("99th percentile", 0.99)];
        self.timeline.lines(Unit::Seconds, 0.001, shares.map(series).into())
    }

    fn backends(&self, app: &App) -> Value {
        let configured = [
            ("Database", "database", true),
            ("Search server", "search", app.config.search.url.is_some()),
            ("Redis", "redis", app.config.redis.url.is_some()),
        ];
        let (mut states, mut failures) = (Vec::new(), Vec::new());
        for (name, backend, used) in configured {
            let labels = [("backend", backend)];
            let rises = |name| self.readings.rises(name, &labels);
            let errors = rises("backend_errors_total");
            let state = match (used, self.readings.levels("breaker_open", &labels).last()) {
                (false, _) => "not used",
                (_, Some(1.0..)) => "down",
                _ if errors.iter().rev().take(3).any(|&errors| errors > 0.0) => "failing",
                _ => "healthy",
            };
            let mean = ratio(name, &rises("backend_seconds_sum"), &rises("backend_seconds_count"), Unit::Seconds);
            states.push(json!({ "name": name, "state": state, "mean": mean.figure }));
            failures.extend(used.then(|| self.rate(name, &errors)));
        }
        json!({ "states": states, "failures": self.timeline.bars(Unit::Rate, failures) })
    }

    fn lag(&self, app: &App) -> Value {
        let gauges = [
            ("Snapshot behind the database", "follow_lag_seconds", true),
            ("Search server behind the snapshot", "sync_lag_seconds", app.leader.is_some()),
            ("Counts waiting in Redis", "flush_lag_seconds", app.config.redis.url.is_some()),
        ];
        let series = gauges.into_iter().filter(|(.., used)| *used).map(|(name, gauge, _)| {
            let levels = self.readings.levels(gauge, &[]);
            let figure = Unit::Seconds.write(levels.last().copied());
            Series { name: name.into(), figure, points: levels.into_iter().skip(1).map(Some).collect() }
        });
        self.timeline.lines(Unit::Seconds, 2.0, series.collect())
    }

    /// Each step's rise a second, and their total.
    fn rate(&self, name: &str, rises: &[f64]) -> Series {
        let seconds = self.timeline.ages.windows(2).map(|ages| ages[0] - ages[1]);
        let total = Unit::Count.write(Some(rises.iter().fold(0.0, |total, rise| total + rise)));
        Series { figure: total, ..ratio(name, rises, &Vec::from_iter(seconds), Unit::Rate) }
    }
}

fn added(a: Vec<f64>, b: Vec<f64>) -> Vec<f64> {
    a.into_iter().zip(b).map(|(a, b)| a + b).collect()
}

/// Each step's part over its whole, and the same for all steps together.
fn ratio(name: &str, parts: &[f64], wholes: &[f64], unit: Unit) -> Series {
    let divide = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
    Series {
        name: name.into(),
        points: parts.iter().zip(wholes).map(|(&part, &whole)| divide(part, whole)).collect(),
        figure: unit.write(divide(parts.iter().sum(), wholes.iter().sum())),
    }
}
