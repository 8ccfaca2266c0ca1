//! A guard's configuration, as a commented file.

use std::fmt;

use toml::Value;

pub struct GuardProposal {
    /// The scheme and host that answered.
    pub origin: String,
    pub dialects: Vec<&'static str>,
    pub path: String,
    pub routes: Vec<String>,
    pub filters: Vec<String>,
    /// How many of the page's links have a filter, by these settings.
    pub filter_links: usize,
}

impl fmt::Display for GuardProposal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let dialect = match self.dialects[..] {
            [only] => Value::from(only),
            _ => Value::from(self.dialects.clone()),
        };
        write!(
            f,
            include_str!("template.toml"),
            origin = Value::from(&*self.origin),
            dialect = dialect,
            paths = Value::from(vec![&*self.path]),
            routes = Value::from(self.routes.clone()),
            filters = Value::from(self.filters.clone()),
        )
    }
}
