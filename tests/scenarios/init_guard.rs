//! `facetgate init --guard`: from one listing page to a guard's configuration.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use facetgate_tests::Site;

/// A site that gives these answers in turn. Returns its address.
fn answering(answers: Vec<String>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (answer, connection) in answers.into_iter().zip(listener.incoming().flatten()) {
            BufReader::new(&connection).lines().map_while(Result::ok).find(String::is_empty);
            // The reader hangs up on a page that is too long.
            let _ = (&connection).write_all(answer.as_bytes());
        }
    });
    address
}

fn page(html: &str) -> String {
    format!("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{html}")
}

fn redirect(location: &str) -> String {
    format!("HTTP/1.1 301 Moved\r\nLocation: {location}\r\nConnection: close\r\n\r\n")
}

fn links(targets: &str) -> String {
    targets.split(' ').map(|target| format!("<a href='{target}'>x</a>")).collect()
}

fn verdict(site: &Site, target: &str) -> String {
    site.run(&["explain", target]).ok().split(' ').next().unwrap().to_owned()
}

#[test]
fn a_listing_page_gives_a_guard_that_stops_its_deep_urls() {
    let form = "<form><input type=checkbox name='fit[]' value=slim><select name=size><option value=s></select></form>";
    let both = "<link href='/wp-content/plugins/woocommerce/a.css'><div class='facetwp-facet'>";
    for (dialect, html, open, deep) in [
        ("woocommerce", links("?filter_a=x&#038;query_type_a=or"), "/men?filter_a=x", "/men?filter_a=x,y"),
        ("woocommerce, facetwp", both.into(), "/shop?_a=x", "/shop?_a=x&filter_b=y"),
        ("drupal", links("?f%5B0%5D=a%3Ax"), "/shop?f[0]=a:x", "/shop?f[0]=a:x&f[1]=b:y"),
        ("blacklight", links("/?f[a][]=x /?q=sea-side"), "/?f[a][]=x", "/?f[a][]=x&f[b][]=y"),
        ("vufind", links("?filter%5B%5D=a%3A%22x%22"), "/?filter[]=a:x", "/?filter[]=a:x&filter[]=b:y"),
        ("dspace", "<ds-app></ds-app>".into(), "/search?f.a=x,equals", "/search?f.a=x,equals&f.b=y,equals"),
        ("prestashop", links("?q=Color-Red"), "/3-men?q=Color-Red", "/3-men?q=Color-Red-Blue"),
        ("query", links("?color=5 ?cat=2&amp;p=2 /login?next=1"), "/men?color=5&p=2&next=1", "/men?color=5&cat=2"),
        ("query", form.into(), "/shop?size=s", "/shop?size=s&fit[]=slim"),
        ("pairs", links("brand/a color/b item/7"), "/shop/item/7/brand/a", "/shop/brand/a/color/b"),
    ] {
        let (site, address) = (Site::empty(), answering(vec![redirect("/shop/"), page(&html)]));
        let printed = site.run(&["init", "--guard", &format!("{address}/shop")]).ok();
        assert!(printed.contains(&format!("dialect:  {dialect}\n")), "{html}: {printed}");
        assert_eq!([open, deep].map(|target| verdict(&site, target)), ["pass", "challenge"], "{html}");
        let written = std::fs::read_to_string(site.path("facetgate.toml")).unwrap();
        assert!(written.contains(&format!("upstream = \"{address}\"")) && written.contains("mode = \"enforce\""));
    }
}

#[test]
fn the_proposed_worker_stays_off_the_checkout() {
    let (site, html) = (Site::empty(), links("?filter_a=x"));
    site.run(&["init", "--guard", &format!("{}/store/hats/", answering(vec![page(&html)]))]).ok();
    let routes = site.run(&["worker-vars", "--routes"]).ok().replace("127.0.0.1", "");
    assert_eq!(routes, "/brand*\n/product*\n/shop*\n/store*\n");
}

#[test]
fn a_pages_text_cannot_write_settings_and_an_endless_page_is_cut() {
    let html = links("?a=1 ?b=1 ?%22%0Amode%3D1=1 ?%1B=1 ?*=1") + &" ".repeat(5_000_000) + &links("?late=1");
    let site = Site::empty();
    let printed = site.run(&["init", "--guard", &answering(vec![page(&html)])]).ok();
    assert!(printed.contains("filters:  a, b\n"), "{printed}");
}

#[test]
fn where_init_cannot_tell_it_says_why_and_writes_nothing() {
    for (answers, message) in [
        (vec![page(&links("/about ?page=2"))], "cannot tell"),
        (vec!["HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n".into()], "403"),
        (vec![redirect("/"); 7], "in a circle"),
        (vec![redirect("http://localhost/")], "another host"),
        (vec![String::new()], "cannot read"),
    ] {
        let site = Site::empty();
        site.run(&["init", "--guard", &answering(answers)]).fails_with(&[message]);
        assert!(!site.path("facetgate.toml").exists());
    }
    Site::empty().run(&["init", "--guard", "ftp://127.0.0.1/"]).fails_with(&["address of a listing page"]);
}
