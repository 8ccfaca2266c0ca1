//! For `./dev demo --cluster`: runs the three servers, and a balancer over the origins whose addresses are
//! its arguments. It prints the variables that name them, and the servers end when it does.

use facetgate_tests::servers::{Nginx, OpenSearch, Postgres, Valkey};

#[tokio::main]
async fn main() {
    let origins: Vec<_> = std::env::args().skip(1).map(|address| address.parse().expect("an address")).collect();
    let (postgres, valkey, search, balancer) =
        tokio::join!(Postgres::start(), Valkey::start(), OpenSearch::start(), Nginx::balancer(&origins));
    println!("FACETGATE_STORE__URL={}", postgres.database().await.url());
    println!("FACETGATE_REDIS__URL={}", valkey.url());
    println!("FACETGATE_SEARCH__URL={}", search.url());
    println!("FACETGATE_SERVER__LISTEN={}", balancer.address);
    std::future::pending().await
}
