//! Protecting a site that we do not serve.

pub mod audit;
