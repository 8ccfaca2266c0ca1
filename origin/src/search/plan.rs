//! Which engine answers a query, and on which thread.

use crate::config::Engine;

/// Up to this many items, a listing takes well under a millisecond: too little to cache or to hand to a thread.
const SMALL_CATALOG: u64 = 20_000;
/// So does a search of up to this many words.
const FEW_WORDS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Plan {
    Embedded(Thread),
    /// The search server, and the embedded engine if that fails.
    ServerOrEmbedded(Thread),
    /// Only the search server has a text index.
    ServerAlone,
    /// The same, but its index is not known to hold the snapshot. The hits must not be cached as a page.
    LaggingServer,
    Unavailable,
}

/// Where the embedded engine runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Thread {
    /// In a flood, waiting for another thread would take far longer than the work.
    Callers,
    Blocking,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Listing,
    /// A listing that ends deeper than the search server pages with one request.
    DeepListing,
    Search {
        words: usize,
    },
    /// The value finder, on a listing with or without search text.
    Finder {
        has_text: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LocalText {
    /// The catalog is past `search.fallback_items`.
    Absent,
    /// The first search after a value has changed builds the index of labels, which blocks.
    LabelsUnbuilt,
    Ready,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ServerIndex {
    /// There is no server, or no index on it yet.
    Absent,
    Lagging,
    Current,
}

/// What can answer at the moment.
#[derive(Debug, Clone, Copy)]
pub(super) struct Engines {
    pub items: u64,
    pub local_text: LocalText,
    pub server: ServerIndex,
    /// `search.browse`
    pub browse: Engine,
}

pub(super) fn plan(need: Need, engines: Engines) -> Plan {
    let has_text = matches!(need, Need::Search { .. } | Need::Finder { has_text: true });
    if has_text && engines.local_text == LocalText::Absent {
        return match engines.server {
            ServerIndex::Absent => Plan::Unavailable,
            ServerIndex::Lagging => Plan::LaggingServer,
            ServerIndex::Current => Plan::ServerAlone,
        };
    }
    let (prefers_server, is_simple) = match need {
        Need::Listing => (engines.browse == Engine::Elasticsearch, true),
        Need::DeepListing => (false, true),
        Need::Search { words } => (true, words <= FEW_WORDS && engines.local_text == LocalText::Ready),
        Need::Finder { .. } => (false, false),
    };
    let thread = if is_simple && engines.items <= SMALL_CATALOG { Thread::Callers } else { Thread::Blocking };
    if prefers_server && engines.server == ServerIndex::Current {
        Plan::ServerOrEmbedded(thread)
    } else {
        Plan::Embedded(thread)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALONE: Engines = Engines {
        items: 3000,
        local_text: LocalText::Ready,
        server: ServerIndex::Absent,
        browse: Engine::Elasticsearch,
    };
    const WITH_SERVER: Engines = Engines { server: ServerIndex::Current, ..ALONE };
    const SEARCH: Need = Need::Search { words: 2 };

    #[test]
    fn only_little_work_is_done_on_the_callers_thread() {
        for need in [Need::Listing, Need::DeepListing, SEARCH] {
            assert_eq!(plan(need, ALONE), Plan::Embedded(Thread::Callers));
            assert_eq!(plan(need, Engines { items: SMALL_CATALOG + 1, ..ALONE }), Plan::Embedded(Thread::Blocking));
        }
        let unbuilt = Engines { local_text: LocalText::LabelsUnbuilt, ..ALONE };
        for (need, engines) in
            [(SEARCH, unbuilt), (Need::Search { words: 4 }, ALONE), (Need::Finder { has_text: false }, ALONE)]
        {
            assert_eq!(plan(need, engines), Plan::Embedded(Thread::Blocking));
        }
    }

    #[test]
    fn the_server_is_asked_only_while_it_is_current_and_suits_the_query() {
        let (server, embedded) = (Plan::ServerOrEmbedded(Thread::Callers), Plan::Embedded(Thread::Callers));
        let browsing_here = Engines { browse: Engine::Embedded, ..WITH_SERVER };
        assert_eq!([plan(Need::Listing, WITH_SERVER), plan(SEARCH, browsing_here)], [server; 2]);
        assert_eq!([plan(Need::DeepListing, WITH_SERVER), plan(Need::Listing, browsing_here)], [embedded; 2]);
        assert_eq!(plan(SEARCH, Engines { server: ServerIndex::Lagging, ..ALONE }), embedded);
    }

    #[test]
    fn without_a_local_text_index_a_search_takes_whatever_the_server_has() {
        for (server, expected) in [
            (ServerIndex::Absent, Plan::Unavailable),
            (ServerIndex::Lagging, Plan::LaggingServer),
            (ServerIndex::Current, Plan::ServerAlone),
        ] {
            let engines = Engines { local_text: LocalText::Absent, server, ..ALONE };
            assert_eq!([plan(SEARCH, engines), plan(Need::Finder { has_text: true }, engines)], [expected; 2]);
            assert_eq!(plan(Need::DeepListing, engines), Plan::Embedded(Thread::Callers));
        }
    }
}
