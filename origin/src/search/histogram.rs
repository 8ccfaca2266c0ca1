//! Where the bars of a range's histogram start and end. Both engines count the same bars.

use facetgate_shared::number::Number;
use facetgate_shared::rules::FacetKind;

const MOST_BARS: i128 = 20;

/// Round bounds from `low` or below to above `high`. A bar has the numbers from one bound up to, and without, the next.
/// Empty where there is nothing to tell apart.
pub(super) fn bounds(kind: FacetKind, low: Number, high: Number) -> Vec<Number> {
    let bounds = if kind == FacetKind::Dates { date_bounds(low, high) } else { number_bounds(low, high) };
    bounds.filter(|_| low < high).unwrap_or_default()
}

fn number_bounds(low: Number, high: Number) -> Option<Vec<Number>> {
    let ends = [low, high].map(Number::parts);
    // No finer than the ends themselves are, so that whole numbers get no bars between them.
    let finest = ends.iter().map(|&(_, exponent)| exponent).min()?.min(0);
    let mut widths = (finest..=60).flat_map(|exponent| [1, 2, 5].map(|digit| (digit, exponent)));
    widths.find_map(|(digit, exponent)| {
        let bar_of = |(significand, own): (i64, i32)| {
            let scale = |power: i32| 10_i128.checked_pow(power.max(0) as u32);
            Some(
                i128::from(significand)
                    .checked_mul(scale(own - exponent)?)?
                    .div_euclid(scale(exponent - own)?.checked_mul(digit)?),
            )
        };
        let (first, last) = (bar_of(ends[0])?, bar_of(ends[1])?);
        let bound = |bar: i128| Number::new((bar * digit).try_into().ok()?, exponent);
        (last.checked_sub(first)? < MOST_BARS).then(|| (first..=last + 1).map(bound).collect())
    })?
}

fn date_bounds(low: Number, high: Number) -> Option<Vec<Number>> {
    const MONTHS: [i128; 14] = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12_000];
    let [first, last] =
        [low, high].map(Number::date).map(|(year, month, _)| i128::from(year) * 12 + i128::from(month) - 1);
    let width = MONTHS.into_iter().find(|width| last / width - first / width < MOST_BARS)?;
    let bound = |bar: i128| Number::new((bar * width / 12 * 10_000 + (bar * width % 12 + 1) * 100 + 1) as i64, 0);
    (first / width..=last / width + 1).map(bound).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends_and_bars(kind: FacetKind, low: &str, high: &str) -> Option<(String, String, usize)> {
        let all = bounds(kind, kind.parse(low).unwrap(), kind.parse(high).unwrap());
        Some((kind.print(*all.first()?), kind.print(*all.last()?), all.len() - 1))
    }

    #[test]
    fn bars_are_few_and_round_and_cover_both_ends() {
        for (kind, low, high, expected) in [
            (FacetKind::Numbers, "13.5", "178", ("10", "180", 17)),
            (FacetKind::Numbers, "1545", "2012", ("1500", "2050", 11)),
            (FacetKind::Numbers, "1", "5", ("1", "6", 5)),
            (FacetKind::Numbers, "-0.25", "0.1", ("-0.26", "0.12", 19)),
            (FacetKind::Dates, "2019-03-15", "2021-12-31", ("2019-03-01", "2022-01-01", 17)),
        ] {
            assert_eq!(ends_and_bars(kind, low, high), Some((expected.0.into(), expected.1.into(), expected.2)));
        }
        assert_eq!(ends_and_bars(FacetKind::Numbers, "7", "7"), None);
    }
}
