//! Generated covers for the sample catalog: a colour and a pattern, named in the URL.

use facetgate_shared::protocol::ASSET_PREFIX;

/// Each is drawn over a 400 × 300 gradient. `.a` is a light shade of the colour, and `.b` a dark one.
pub const COVER_PATTERNS: [&str; 10] = [
    r#"<circle class="a" cx="330" cy="70" r="130"/><circle class="b" cx="270" cy="270" r="90"/>"#,
    r#"<path class="a" d="M0 120q100-70 200 0t200 0v180H0z"/><path class="b" d="M0 190q100-60 200 0t200 0v110H0z"/>"#,
    r#"<circle class="a" cx="310" cy="80" r="38"/><path class="a" d="M-20 300 130 90l160 210z"/><path class="b" d="m130 300 150-160 150 160z"/>"#,
    r#"<path class="a" d="M210 0h70L160 300H90z"/><path class="b" d="M310 0h90v30L290 300H190z"/>"#,
    r#"<path class="a" d="M230 260v-70h36v70zm100 0V70h36v190z"/><path class="b" d="M280 260V130h36v130z"/>"#,
    r#"<path class="a" d="M400 300H160A240 240 0 0 1 400 60z"/><path class="b" d="M400 300H260a140 140 0 0 1 140-140z"/>"#,
    r#"<path class="a" d="m290 20 100 100-100 100-100-100z"/><path class="b" d="m320 130 80 80-80 80-80-80z"/>"#,
    r#"<path class="a" d="M220 300V130a75 75 0 0 1 150 0v170z"/><circle class="b" cx="295" cy="135" r="40"/>"#,
    r#"<path class="a" d="M200 0h100v100H200zm100 100h100v100H300z"/><circle class="b" cx="350" cy="50" r="50"/><path class="b" d="M200 300a100 100 0 0 1 100-100v100z"/>"#,
    r#"<path class="a" d="M210 260q-10-190 170-220 10 190-170 220z"/><path class="b" d="M210 260q20-110-90-170-30 120 90 170z"/>"#,
];

pub fn cover_path(hex: &str, pattern: usize) -> String {
    format!("{ASSET_PREFIX}cover/{hex}-{pattern}.svg")
}

/// The cover at `path`, which follows [`ASSET_PREFIX`].
pub fn cover(path: &str) -> Option<String> {
    let (hex, pattern) = path.strip_prefix("cover/")?.strip_suffix(".svg")?.split_once('-')?;
    let (color, shapes) = (
        u32::from_str_radix(hex, 16).ok().filter(|_| hex.len() == 6)?,
        COVER_PATTERNS.get(pattern.parse::<usize>().ok()?)?,
    );
    let [_, red, green, blue] = color.to_be_bytes().map(u32::from);
    let ink = if red * 3 + green * 6 + blue > 1650 { "#222" } else { "#fff" };
    let shapes =
        shapes.replace(r#"class="a""#, r##"fill="#fff" opacity=".3""##).replace(r#"class="b""#, r#"opacity=".18""#);
    Some(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 300" width="800" height="600"><linearGradient id="g" x2="1" y2="1"><stop stop-opacity="0"/><stop offset="1" stop-opacity=".25"/></linearGradient><path fill="#{color:06x}" d="M0 0h400v300H0z"/><path fill="url(#g)" d="M0 0h400v300H0z"/>{shapes}<g stroke="{ink}" stroke-linecap="round"><path stroke-width="16" d="M44 56h110M44 84h70"/><path stroke-width="6" opacity=".6" d="M39 118h90M39 134h60"/></g></svg>"##
    ))
}
