//! A date, or a date and a time.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

/// A point in time to the second, in UTC, like `2026-01-31T09:30:00Z`.
/// A date alone is its midnight, and prints as a date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(value_type = String)]
#[serde(try_from = "String", into = "String")]
pub struct Moment(Timestamp);

impl Moment {
    pub fn now() -> Self {
        Self::from_seconds(Timestamp::now().as_second())
    }

    pub fn from_seconds(seconds: i64) -> Self {
        Self(Timestamp::from_second(seconds).unwrap_or_default())
    }

    pub fn seconds(self) -> i64 {
        self.0.as_second()
    }

    pub fn timestamp(self) -> Timestamp {
        self.0
    }

    pub fn civil(self) -> DateTime {
        TimeZone::UTC.to_datetime(self.0)
    }
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let timestamp = text.parse::<Timestamp>().or_else(|_| TimeZone::UTC.to_timestamp(text.parse()?));
        match timestamp {
            Ok(timestamp) => Ok(Self::from_seconds(timestamp.as_second())),
            Err(_) => Err(format!("`{text}` is not a date; write it like 2026-01-31 or 2026-01-31T09:30:00Z")),
        }
    }
}

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let civil = self.civil();
        if civil.time() == Time::midnight() { civil.date().fmt(f) } else { self.0.fmt(f) }
    }
}

impl From<Moment> for String {
    fn from(moment: Moment) -> Self {
        moment.to_string()
    }
}
