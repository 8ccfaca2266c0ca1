//! Dates as people write them, and the order of day and month in one file.

use anyhow::Result;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;

use crate::catalog::model::Moment;
use crate::config::DateOrder;
use crate::decode::Invalid;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FILLERS: [&str; 10] = ["st", "nd", "rd", "th", "of", "at", "t", "年", "月", "日"];
const LONGEST: usize = 64;
/// 1 January 1970, as spreadsheets count days.
const EPOCH_SERIAL: f64 = 25_569.0;

/// A date's meaning in each order; at least one exists.
#[derive(Debug, Clone)]
pub struct DateReadings {
    text: String,
    day_first: Option<Moment>,
    month_first: Option<Moment>,
}

impl DateReadings {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (day_first, month_first) = match text.parse::<Moment>() {
            Ok(moment) => (Some(moment), Some(moment)),
            Err(_) => readings(text).unwrap_or_default(),
        };
        if day_first.or(month_first).is_none() {
            let shown: String = text.chars().take(LONGEST).collect();
            return Err(format!(
                "`{shown}` is not a date; write it like 2026-01-31, or set `import.columns.published` to another column or \"\""
            ));
        }
        Ok(Self { text: text.to_owned(), day_first, month_first })
    }

    /// The one order in which this is a date.
    pub fn settles(&self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(DateOrder::Dmy),
            (None, Some(_)) => Some(DateOrder::Mdy),
            _ => None,
        }
    }

    pub fn needs_order(&self) -> bool {
        self.day_first != self.month_first
    }

    pub fn in_each_order(&self) -> impl Iterator<Item = Moment> {
        self.day_first.into_iter().chain(self.month_first)
    }

    /// Wherever dates are written with points, the day comes first.
    pub fn customary_order(&self) -> Option<DateOrder> {
        self.text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('.').then_some(DateOrder::Dmy)
    }
}

/// The order of day and month in one file, as far as it is known.
pub struct Calendar {
    /// With what settled it.
    order: Option<(DateOrder, String)>,
    looked_ahead: bool,
}

impl Calendar {
    pub fn new(order: Option<DateOrder>) -> Self {
        Self { order: order.map(|order| (order, "`import.date_order`".into())), looked_ahead: false }
    }

    /// For a file whose dates do not settle the order.
    pub fn assume(&mut self, order: DateOrder) {
        self.order.get_or_insert((order, "the file's other dates".into()));
    }

    pub fn is_unsure_of(&self, date: &DateReadings) -> bool {
        self.order.is_none() && !self.looked_ahead && date.needs_order() && date.settles().is_none()
    }

    pub fn look_ahead(&mut self, mut dates: impl Iterator<Item = DateReadings>) {
        self.looked_ahead = true;
        while self.order.is_none()
            && let Some(date) = dates.next()
        {
            self.learn(&date);
        }
    }

    pub fn learn(&mut self, date: &DateReadings) {
        if self.order.is_none() {
            self.order = date.settles().map(|order| (order, format!("`{}` in the same file", date.text)));
        }
    }

    pub fn read(&mut self, date: &DateReadings) -> Result<Moment, Invalid> {
        self.learn(date);
        let moment = match self.order.as_ref().map(|(order, _)| *order).or_else(|| date.customary_order()) {
            Some(DateOrder::Dmy) => date.day_first,
            Some(DateOrder::Mdy) => date.month_first,
            None => date.day_first.filter(|_| !date.needs_order()),
        };
        moment.ok_or_else(|| {
            let problem = match &self.order {
                Some((_, cause)) => format!("has day and month in another order than {cause}; write all dates one way"),
                None => "is an ambiguous date; set `import.date_order` to \"dmy\" (day first) or \"mdy\" (month first)"
                    .into(),
            };
            Invalid::new("published", format!("`{}` {problem}", date.text))
        })
    }
}

/// The moment of a spreadsheet's day number.
fn serial(text: &str) -> Option<Moment> {
    let days = text.replace(',', ".").parse::<f64>().ok().filter(|days| (10_000.0..100_000.0).contains(days))?;
    Some(Moment::from_seconds(((days - EPOCH_SERIAL) * 86_400.0).round() as i64))
}

/// Day first, then month first.
fn readings(text: &str) -> Option<(Option<Moment>, Option<Moment>)> {
    let text = Some(text).filter(|text| text.len() <= LONGEST)?.to_lowercase();
    if let Some(moment) = serial(&text) {
        return Some((Some(moment), Some(moment)));
    }
    let (date, clock) = match text.find(':') {
        Some(colon) => text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len()),
        None => (&*text, "0:00"),
    };
    let (time, offset) = time_of_day(clock)?;
    let moment = |year: &str, month: &str, day: &str| {
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year) => year + if year < 69 { 2000 } else { 1900 },
            _ => return None,
        };
        let date = Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?;
        Some(Moment::from_seconds(offset.to_timestamp(date.to_datetime(time)).ok()?.as_second()))
    };

    let mut month = None;
    for word in date.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
        let abbreviates = |name: &&str| word.len() >= 3 && name.starts_with(word);
        match MONTHS.iter().position(abbreviates) {
            Some(index) if month.is_none() => month = Some((index + 1).to_string()),
            None if FILLERS.contains(&word) || WEEKDAYS.iter().any(abbreviates) => {}
            _ => return None,
        }
    }
    let numbers: Vec<_> = date.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).collect();
    let certain = match (month.as_deref(), &numbers[..]) {
        (Some(month), [year]) if year.len() == 4 => moment(year, month, "1"),
        (Some(month), [year, day]) if year.len() == 4 => moment(year, month, day),
        (Some(month), [day, year]) => moment(year, month, day),
        (None, [year]) if year.len() == 4 && *year == date => moment(year, "1", "1"),
        (None, [year, month] | [month, year]) if year.len() == 4 && !date.contains(['.', ',']) => {
            moment(year, month, "1")
        }
        (None, [year, month, day]) if year.len() == 4 => moment(year, month, day),
        (None, [first, second, year]) => return Some((moment(year, second, first), moment(year, first, second))),
        _ => None,
    };
    Some((certain, certain))
}

/// Reads `9:30`, `9:30:15 pm` and `21:30:15 +0100`, in lower case.
fn time_of_day(text: &str) -> Option<(Time, Offset)> {
    let (clock, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != ':' && c != '.').unwrap_or(text.len()));
    let mut parts = clock.split('.').next()?.split(':').map(|part| part.parse::<i8>().ok());
    let (hour, minute, second) = (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?);
    let rest = rest.replace(|c: char| c.is_whitespace() || c == '.' || c == ':', "");
    let (hour, zone) = match rest.split_at_checked(2) {
        Some(("am", zone)) if hour <= 12 => (hour % 12, zone),
        Some(("pm", zone)) if hour <= 12 => (hour % 12 + 12, zone),
        _ => (hour, &*rest),
    };
    let seconds = match zone.trim_start_matches("utc").trim_start_matches("gmt") {
        "" | "z" => 0,
        zone if zone.starts_with(['+', '-']) => {
            let number = i32::from(zone.parse::<i16>().ok()?);
            if zone.len() <= 3 { number * 3600 } else { number / 100 * 3600 + number % 100 * 60 }
        }
        _ => return None,
    };
    Some((Time::new(hour, minute, second, 0).ok()?, Offset::from_seconds(seconds).ok()?))
}
