//! The spot of colour, or small image, beside a value.

use super::fragment::push_html;

/// Each colour, with its English names. The commonest have those of some other languages too.
const COLORS: [(&str, &[&str]); 36] = [
    ("#111", &["black", "schwarz", "noir", "negro", "nero", "zwart", "preto"]),
    ("#fff", &["white", "weiß", "weiss", "blanc", "blanco", "bianco", "wit", "branco"]),
    ("#8c8f94", &["gray", "grey", "grau", "gris", "grigio", "grijs", "cinza"]),
    ("#d1d3d6", &["light gray", "light grey"]),
    ("#41454b", &["charcoal", "anthracite", "dark gray", "dark grey"]),
    ("#c0c2c7", &["silver", "silber", "argent", "plata", "argento", "zilver", "prata"]),
    ("#d4af37", &["gold", "doré", "dorado", "oro", "goud", "dourado"]),
    ("#d62d2d", &["red", "rot", "rouge", "rojo", "rosso", "rood", "vermelho"]),
    ("#7b1e32", &["burgundy", "maroon", "wine", "dark red", "bordeaux"]),
    ("#f4a0bf", &["pink", "rose", "rosa", "roze"]),
    ("#d6249f", &["magenta", "fuchsia"]),
    ("#fb7f68", &["coral", "salmon"]),
    ("#ffcba4", &["peach"]),
    ("#f5841f", &["orange", "naranja", "arancione", "oranje", "laranja"]),
    ("#b7501f", &["rust", "terracotta", "copper"]),
    ("#f7d426", &["yellow", "gelb", "jaune", "amarillo", "giallo", "geel", "amarelo"]),
    ("#d9a521", &["mustard", "amber"]),
    ("#2e9447", &["green", "grün", "vert", "verde", "groen"]),
    ("#1c5230", &["dark green", "forest green"]),
    ("#9bd53a", &["lime", "light green"]),
    ("#a9e5c8", &["mint"]),
    ("#74762e", &["olive"]),
    ("#b5a77a", &["khaki"]),
    ("#13858a", &["teal"]),
    ("#35cdd1", &["turquoise", "aqua", "cyan", "türkis", "turquesa", "turchese"]),
    ("#2563d9", &["blue", "royal blue", "blau", "bleu", "azul", "blu", "blauw"]),
    ("#9fcdf2", &["light blue", "sky blue"]),
    ("#1b2a52", &["navy", "navy blue", "dark blue", "marine"]),
    ("#43349c", &["indigo"]),
    ("#7e3bb5", &["purple", "violet", "lila", "violett", "morado", "viola", "paars", "roxo"]),
    ("#c5b0e6", &["lavender", "lilac"]),
    ("#77492a", &["brown", "chocolate", "braun", "marron", "marrón", "marrone", "bruin", "marrom"]),
    ("#c69c6d", &["tan", "camel"]),
    ("#e3d3b5", &["beige", "sand"]),
    ("#faf4e1", &["cream", "ivory", "off-white"]),
    ("#8f8074", &["taupe"]),
];

pub(super) fn color_named(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    COLORS.iter().find(|(_, names)| names.contains(&name.as_str())).map(|(color, _)| *color)
}

/// `swatch` is a colour or an image's URL. The colour goes in an SVG attribute, because pages allow no inline style.
pub(super) fn push_swatch(out: &mut String, swatch: &str) {
    let [before, after] = match swatch.starts_with('#') {
        true => [r#"<svg class="swatch"><circle r="99" fill=""#, r#""></circle></svg>"#],
        false => [r#"<img class="swatch" alt="" loading="lazy" src=""#, r#"">"#],
    };
    out.push_str(before);
    push_html(out, swatch);
    out.push_str(after);
}
