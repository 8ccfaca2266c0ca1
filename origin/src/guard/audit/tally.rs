//! Judging a log's requests and counting the outcomes, in memory that does not grow with the log.

use std::collections::BTreeMap;

use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::guard::{Note, inspect};
use facetgate_shared::route::{Lexicon, Reason, ignored_names, split_target};
use facetgate_shared::verdict::{Ruling, Verdict, judge};

use super::Request;
use super::report::{Agent, Count, Report, Sample, is_stopped};
use crate::backends::digest::Digest;
use crate::site::frequent::{Frequent, top};

/// Rows in each list of the report.
const LISTED: usize = 20;
/// Of any text that is kept.
const MAX_TEXT_BYTES: usize = 400;

type Summary = Frequent<4096>;

pub struct Tally<'a, D> {
    dictionary: &'a D,
    host: &'a str,
    unreadable: u64,
    verdicts: [u64; Verdict::ALL.len()],
    /// Requests for what is not a page.
    services: u64,
    agents: Summary,
    stopped_agents: Summary,
    unknown_values: Summary,
    other_parameters: Summary,
    rejected_with_referrer: u64,
    /// Those whose URL has the lowest hashes: a fair draw from the whole log, and the same on every run.
    samples: BTreeMap<u64, Sample>,
}

impl<'a, D: Dictionary> Tally<'a, D> {
    pub fn new(dictionary: &'a D, site_url: &'a str) -> Self {
        Self {
            dictionary,
            host: host_of(site_url).unwrap_or_default(),
            unreadable: 0,
            verdicts: Default::default(),
            services: 0,
            agents: Summary::default(),
            stopped_agents: Summary::default(),
            unknown_values: Summary::default(),
            other_parameters: Summary::default(),
            rejected_with_referrer: 0,
            samples: BTreeMap::new(),
        }
    }

    /// `None` is a line that could not be read.
    pub fn add(&mut self, request: Option<Request>) {
        let Some(request) = request else { return self.unreadable += 1 };
        let agent = if request.agent.is_empty() { "-" } else { clipped(&request.agent) };
        self.agents.add(agent);
        let Some(verdict) = self.verdict_on(&request) else { return self.services += 1 };
        self.verdicts[verdict as usize] += 1;
        if is_stopped(verdict) {
            self.stopped_agents.add(agent);
        }
        if verdict.status() >= 400
            && host_of(&request.referrer).is_some_and(|host| !host.eq_ignore_ascii_case(self.host))
        {
            self.sample(&request, verdict);
        }
    }

    /// By the data, whatever its age, and as if a guard enforced. `None` for what is not a page.
    fn verdict_on(&mut self, Request { method, target, .. }: &Request) -> Option<Verdict> {
        let names = self.dictionary.names();
        if let Some(guard) = &names.rules().guard {
            let note = |note: Note| match note {
                Note::OtherParameter(name) => self.other_parameters.add(clipped(name)),
                Note::UnknownValue(facet, text) => {
                    self.unknown_values.add(&[&names.rules().facets[facet].name, ": ", clipped(text)].concat());
                }
            };
            let finding = matches!(&**method, "GET" | "HEAD").then(|| inspect(self.dictionary, guard, target, note));
            return Some(finding.flatten().map_or(Verdict::Pass, |finding| finding.fault.reason.into()));
        }
        let ruling = judge(self.dictionary, target);
        match &ruling {
            Ruling::Pass | Ruling::Service(_) => return ruling.verdict(),
            Ruling::Reject(rejection) if rejection.fault.reason == Reason::UnknownValue => {
                self.unknown_values.add(clipped(&rejection.fault.subject));
            }
            _ => {}
        }
        ignored_names(split_target(target).1, names).for_each(|name| self.other_parameters.add(clipped(&name)));
        // The edge forwards a later page of a search, which only running the search could judge.
        Some(ruling.verdict().unwrap_or(Verdict::Usable))
    }

    fn sample(&mut self, request: &Request, verdict: Verdict) {
        self.rejected_with_referrer += 1;
        let hash = Digest::new().bytes(request.target.as_bytes()).to_u64();
        if self.samples.len() == LISTED && self.samples.last_key_value().is_some_and(|(last, _)| hash > *last) {
            return;
        }
        let [url, referrer] = [&request.target, &request.referrer].map(|text| clipped(text).to_owned());
        self.samples.entry(hash).or_insert(Sample { url, verdict: verdict.name(), referrer, requests: 0 }).requests +=
            1;
        if self.samples.len() > LISTED {
            self.samples.pop_last();
        }
    }

    pub fn report(self) -> Report {
        let requests = self.verdicts.iter().sum::<u64>() + self.services;
        let verdicts = Verdict::ALL.into_iter().zip(self.verdicts);
        let stopped = verdicts.clone().filter(|(verdict, _)| is_stopped(*verdict)).map(|(_, count)| count).sum();
        let named = verdicts.map(|(verdict, count)| (verdict.name(), count)).chain([("service", self.services)]);
        let agent = |(name, requests): (&str, u64)| {
            let stopped = self.stopped_agents.counts().find(|(other, _)| *other == name).map_or(0, |(_, count)| count);
            Agent { name: name.into(), requests: requests.max(stopped), stopped }
        };
        let listed = |summary: &Summary| {
            top(summary.counts(), LISTED)
                .into_iter()
                .map(|(name, requests)| Count { name: name.into(), requests })
                .collect()
        };
        let summaries = [&self.agents, &self.stopped_agents, &self.unknown_values, &self.other_parameters];
        let mut samples = Vec::from_iter(self.samples.into_values());
        samples.sort_by_key(|sample| std::cmp::Reverse(sample.requests));
        Report {
            site: self.host.to_owned(),
            requests,
            unreadable: self.unreadable,
            stopped,
            stopped_share: stopped as f64 / requests.max(1) as f64,
            verdicts: named.filter(|(_, count)| *count > 0).collect(),
            user_agents: top(self.agents.counts(), LISTED).into_iter().map(agent).collect(),
            unknown_values: listed(&self.unknown_values),
            unconfigured_parameters: listed(&self.other_parameters),
            shortfall: summaries.map(Summary::shortfall).into_iter().max().unwrap_or(0),
            rejected_with_referrer: self.rejected_with_referrer,
            samples,
        }
    }
}

fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

/// Without `www.` and the port.
fn host_of(url: &str) -> Option<&str> {
    let host = url.split_once(':')?.1.strip_prefix("//")?.split(['/', ':', '?', '#']).next()?;
    Some(host.strip_prefix("www.").unwrap_or(host))
}
