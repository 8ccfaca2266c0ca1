//! Each client's rate of requests to the origin.

use std::cell::RefCell;
use std::collections::BTreeMap;

use facetgate_shared::challenge::subscriber;
use facetgate_shared::gate::{Allowance, Limit, Millis};

use crate::bindings::{Exchange, now};

const LIMITER: &str = "LIMITER";
/// The limiter's period in `wrangler.toml`.
const PERIOD: Millis = 60_000;
const MAX_REMEMBERED: usize = 4096;

thread_local! {
    /// The clients that [`count_afterwards`] found over their limit, and until when. The platform's limiter cannot
    /// be read without counting a request.
    static OVER_UNTIL: RefCell<BTreeMap<String, Millis>> = const { RefCell::new(BTreeMap::new()) };
}

/// Whether this request may go to the origin.
pub async fn admits(exchange: &Exchange, limit: Limit) -> bool {
    match limit {
        Limit::Free => true,
        Limit::Always(allowance) => !exchange.exceeds_limit(LIMITER, key(exchange, allowance)).await,
        Limit::UnlessIndexable => {
            let key = key(exchange, Allowance::Pages);
            OVER_UNTIL.with_borrow(|clients| clients.get(&key).is_none_or(|until| now() >= *until))
        }
    }
}

/// Counts a request under [`Limit::UnlessIndexable`] that did not get an indexable page.
pub async fn count_afterwards(exchange: &Exchange) {
    let key = key(exchange, Allowance::Pages);
    if exchange.exceeds_limit(LIMITER, key.clone()).await {
        OVER_UNTIL.with_borrow_mut(|clients| {
            // A client that is forgotten early gets one more request before it is noted again.
            if clients.len() >= MAX_REMEMBERED {
                clients.clear();
            }
            clients.insert(key, now() + PERIOD);
        });
    }
}

fn key(exchange: &Exchange, allowance: Allowance) -> String {
    let client = exchange.client().unwrap_or_default();
    let client = client.parse().map_or(client, |address| subscriber(address).to_string());
    format!("{allowance:?} {client}")
}
