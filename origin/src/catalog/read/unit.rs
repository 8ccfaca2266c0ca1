//! The currencies and units that people write beside a number, or in a row under the header.

use facetgate_shared::slug::fold;

/// A sign that several currencies share stands for the most used of them.
const SIGNS: [(&str, &str); 24] = [
    ("EUR", "€ euro euros"),
    ("USD", "$ us$"),
    ("GBP", "£"),
    ("JPY", "¥ ￥ 円"),
    ("CNY", "元 cn¥"),
    ("INR", "₹"),
    ("KRW", "₩ 원"),
    ("RUB", "₽ руб р"),
    ("UAH", "₴ грн"),
    ("TRY", "₺ tl"),
    ("ILS", "₪"),
    ("THB", "฿ บาท"),
    ("VND", "₫ đ"),
    ("PHP", "₱"),
    ("PLN", "zł"),
    ("CZK", "kč"),
    ("RON", "lei"),
    ("CHF", "fr sfr"),
    ("BRL", "r$"),
    ("CAD", "c$ ca$"),
    ("AUD", "a$ au$"),
    ("NZD", "nz$"),
    ("IDR", "rp"),
    ("SAR", "ر.س"),
];
const OTHER_CODES: &str = "AED ARS BDT BGN BHD CLP COP DKK DZD EGP GEL GHS HKD HUF IQD IRR ISK JOD KES KWD KZT LKR MAD \
    MXN MYR NGN NOK NPR OMR PEN PKR QAR RSD SEK SGD TND TWD UYU UZS XAF XOF ZAR BYN CRC DOP GTQ TZS UGX BAM MKD";
/// Signs that name no one currency.
const VAGUE_SIGNS: [&str; 3] = ["kr", "rs", "ft"];
const MEASURES: &str = "% ° °c °f mg g kg t oz lb lbs mm cm m km in inch ft \" ml cl l m² m2 m³ m3 ms s min h hz khz mhz \
    ghz v w kw kwh wh mah kb mb gb tb px pcs kcal";

/// The ISO 4217 code for a code or a sign.
pub fn currency(text: &str) -> Option<&'static str> {
    let sign = fold(text.trim_end_matches('.'));
    let signed = SIGNS.iter().find(|(_, signs)| signs.split(' ').any(|known| known == sign));
    let mut codes = SIGNS.iter().map(|(code, _)| *code).chain(OTHER_CODES.split(' '));
    signed.map(|(code, _)| *code).or_else(|| codes.find(|code| code.eq_ignore_ascii_case(&sign)))
}

/// Whether a price that is written with `unit` can be in the currency `code`.
pub fn suits(unit: &str, code: &str) -> bool {
    match unit {
        "$" => code.ends_with('D') || ["MXN", "ARS", "CLP", "COP", "UYU", "DOP", "BRL"].contains(&code),
        "¥" | "￥" => ["JPY", "CNY"].contains(&code),
        _ => currency(unit).map_or(is_vague(unit), |found| found == code) || unit == code,
    }
}

fn is_vague(text: &str) -> bool {
    VAGUE_SIGNS.contains(&&*fold(text.trim_end_matches('.')))
}

pub fn is_unit(text: &str) -> bool {
    // `5M` is more likely five million than five metres.
    let is_measure = || text != "M" && MEASURES.split(' ').any(|known| known == fold(text.trim_end_matches('.')));
    currency(text).is_some() || is_vague(text) || is_measure()
}

/// Whether two spellings can mean one unit, as `€` and `EUR` do.
pub fn agree(one: &str, other: &str) -> bool {
    let fits = |unit, code| currency(code).is_some_and(|code| suits(unit, code));
    fold(one) == fold(other) || fits(one, other) || fits(other, one)
}
