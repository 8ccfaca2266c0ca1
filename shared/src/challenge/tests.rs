use std::borrow::Cow;
use std::net::IpAddr;

use sha2::{Digest, Sha256};

use super::*;
use crate::gate::{Method, Millis};
use crate::rules::ChallengeRules;
use crate::verdict::Verdict;

const DEEP: &str = "/shop/?filter_color=red,blue&a=%20";
const START: Millis = 1_800_000_000_000;

#[derive(Clone, Default)]
struct Caller {
    headers: Vec<(&'static str, String)>,
    address: Option<IpAddr>,
}

impl Caller {
    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    fn at(self, address: &str) -> Self {
        Self { address: address.parse().ok(), ..self }
    }
}

impl Visitor for Caller {
    fn header(&self, name: &'static str) -> Option<Cow<'_, str>> {
        self.headers.iter().find(|(found, _)| *found == name).map(|(_, value)| value.into())
    }

    fn address(&self) -> Option<IpAddr> {
        self.address
    }

    fn is_https(&self) -> bool {
        true
    }
}

fn anyone() -> Caller {
    Caller::default()
}

fn clicking() -> Caller {
    anyone().with("sec-fetch-site", "same-origin")
}

fn holding(grant: &Grant) -> Caller {
    anyone().with("cookie", &format!("cart=1; {}", grant.set_cookie.split(';').next().unwrap()))
}

struct Door {
    keeper: Doorkeeper,
    rules: ChallengeRules,
    now: Millis,
}

impl Door {
    fn new() -> Self {
        Self { keeper: Doorkeeper::new(PassKey::new(b"key")), rules: ChallengeRules::default(), now: START }
    }

    fn screen(&mut self, caller: &Caller, target: &str) -> Screening {
        self.keeper.screen(&self.rules, caller, target, Verdict::Challenge, self.now)
    }

    fn admits(&mut self, caller: &Caller) -> bool {
        matches!(self.screen(caller, DEEP), Screening::Admitted(_))
    }

    /// How many of a request every millisecond get through.
    fn flood(&mut self, millis: u32, caller: impl Fn(u32) -> Caller) -> usize {
        let step = |number: &u32| {
            self.now += 1;
            self.admits(&caller(*number))
        };
        (0..millis).filter(step).count()
    }

    fn page(&mut self, target: &str, verdict: Verdict) -> String {
        page(&anyone(), "en", target, verdict, self.keeper.ticket(self.now))
    }

    /// Posts the form of `target`'s page, with `added` at the end of its action.
    fn submit(&mut self, caller: &Caller, target: &str, added: &str) -> Option<Grant> {
        let action = attribute(&self.page(target, Verdict::Challenge), "action").replace("&amp;", "&") + added;
        self.keeper.redeem(&self.rules, caller, Submission::of(Method::Post, &action).unwrap(), self.now, self.now)
    }

    fn work(&mut self) -> String {
        let ticket = hex::decode(attribute(&self.page(DEEP, Verdict::Challenge), "data-ticket")).unwrap();
        let mut proofs = (0_u64..).map(|nonce| [&ticket[..], &nonce.to_be_bytes()].concat());
        hex::encode(proofs.find(|proof| Sha256::digest(proof)[..2] == [0, 0]).unwrap())
    }
}

fn attribute<'a>(html: &'a str, name: &str) -> &'a str {
    html.split_once(&format!(" {name}=\"")).unwrap().1.split('"').next().unwrap()
}

#[test]
fn the_form_earns_a_pass_that_opens_all_but_a_long_url_until_it_ends() {
    let mut door = Door::new();
    assert_eq!(door.screen(&anyone(), DEEP), Screening::Challenged);
    let grant = door.submit(&anyone(), DEEP, "").unwrap();
    assert_eq!((grant.proof, &*grant.location), (Proof::Form, DEEP));
    assert!(grant.set_cookie.ends_with("; Path=/; Max-Age=86400; HttpOnly; SameSite=Lax; Secure"));
    assert!(door.admits(&holding(&grant)));
    assert_eq!(door.keeper.screen(&door.rules, &holding(&grant), DEEP, Verdict::TooLong, START), Screening::Challenged);
    door.now += 86_399_999;
    assert!(door.admits(&holding(&grant)));
    door.now += 1;
    assert!(!door.admits(&holding(&grant)));
}

#[test]
fn a_pass_holds_wherever_the_key_is_the_same_and_no_digit_of_it_can_change() {
    let grant = Door::new().submit(&anyone(), DEEP, "").unwrap();
    let (mut same, mut other) = (Door::new(), Door { keeper: Doorkeeper::new(PassKey::new(b"other")), ..Door::new() });
    assert!(same.admits(&holding(&grant)) && !other.admits(&holding(&grant)));
    for at in "facetgate-pass=".len()..grant.set_cookie.find(';').unwrap() {
        let mut forged = grant.clone();
        forged.set_cookie.replace_range(at..=at, if &grant.set_cookie[at..=at] == "f" { "e" } else { "f" });
        assert!(!same.admits(&holding(&forged)), "{at}");
    }
}

#[test]
fn one_pass_cannot_feed_a_botnet_or_slow_another() {
    let mut door = Door::new();
    let shared = door.submit(&anyone(), DEEP, "").unwrap();
    assert_eq!(door.flood(10_000, |_| holding(&shared)), 60 + 19);
    assert_eq!(door.screen(&holding(&shared), DEEP), Screening::OverBudget);
    let own = door.submit(&anyone(), DEEP, "").unwrap();
    assert!(door.admits(&holding(&own)));
}

#[test]
fn only_same_origin_requests_get_the_budget_and_no_more_than_it() {
    let mut door = Door::new();
    for site in ["none", "cross-site", "same-site"] {
        assert!(!door.admits(&anyone().with("sec-fetch-site", site)));
    }
    assert_eq!(door.flood(10_000, |_| clicking()), 5 + 49);
    door.rules.budget = 0.0;
    assert_eq!(door.flood(10_000, |_| clicking().with("sec-fetch-dest", "empty")), 0);
}

#[test]
fn during_a_flood_a_script_goes_before_clicks_and_a_familiar_browser_before_both() {
    let (mut door, script) = (Door::new(), || clicking().with("sec-fetch-dest", "empty"));
    let shopper = clicking().with("user-agent", "a browser").at("2001:db8::1");
    door.keeper.note_open_page(&shopper, START);
    let mut total = door.flood(2000, |_| clicking());
    assert!(!door.admits(&clicking()) && door.admits(&script()));
    for _ in 0..20 {
        total += door.flood(400, |number| script().at(&format!("192.0.2.{}", number % 250)));
        assert!(door.admits(&shopper.clone().at("2001:db8::2")));
    }
    assert!(total + 1 + 20 <= 5 * (10 + 2), "{total}");
}

#[test]
fn on_plain_http_a_browsers_referrer_stands_in_and_a_crawlers_does_not() {
    let from = |page: &str| anyone().with("referer", page).with("accept-language", "en");
    let ours = || from("http://shop.example/shop/");
    let (click, script) = (ours().with("upgrade-insecure-requests", "1"), ours().with("accept", "*/*"));
    let mut door = Door::new();
    assert!(!door.admits(&click) && !door.admits(&script));
    door.rules.plain_site = Some("http://shop.example".into());
    assert!(door.admits(&click) && door.admits(&script));
    assert!(!door.admits(&ours().with("accept", "text/html,*/*")));
    assert!(!door.admits(&from("http://shop.example.org/").with("accept", "*/*")));
}

#[test]
fn listed_addresses_always_pass() {
    let mut door = Door::new();
    door.rules.allow = vec!["192.0.2.0/24".parse().unwrap()];
    assert_eq!(door.flood(1000, |_| anyone().at("::ffff:192.0.2.7")), 1000);
    assert!(!door.admits(&anyone().at("192.0.3.7")));
}

#[test]
fn a_signed_in_user_passes_a_flood_and_a_forged_session_does_not_add_to_the_budget() {
    let session = |value: u32| anyone().with("cookie", &format!("a=b; wordpress_logged_in_1f={value}"));
    let mut door = Door::new();
    door.flood(1000, |_| clicking());
    assert_eq!(door.flood(20, |_| session(1)), 20);
    door.flood(60_000, |_| session(2));
    assert!(door.admits(&session(1)));

    let forged = |number| session(number).with("sec-fetch-site", "same-origin");
    let through = Door::new().flood(60_000, forged);
    assert!(through <= 5 * 60 + 30, "{through}");
}

#[test]
fn past_the_budget_for_plain_forms_only_work_earns_a_pass() {
    let mut door = Door::new();
    let mut earned = |address: &str| (0..500).filter_map(|_| door.submit(&anyone().at(address), DEEP, "")).count();
    assert_eq!(["192.0.2.1", "192.0.2.2", "192.0.2.3"].map(&mut earned), [80, 40, 0]);

    let proof = door.work();
    assert_eq!(door.submit(&anyone(), DEEP, &format!("{}ffff", &proof[..36])), None);
    let grant = door.submit(&anyone(), DEEP, &proof).unwrap();
    assert_eq!((grant.proof, &*grant.location), (Proof::Work, DEEP));

    // The same work again is the same pass.
    let spent = door.flood(100, |_| holding(&grant));
    let again = door.submit(&anyone(), DEEP, &proof).unwrap();
    assert_eq!((spent, door.admits(&holding(&again))), (60, false));
    door.now += 11 * 60_000;
    assert_eq!(door.submit(&anyone(), DEEP, &proof).unwrap().proof, Proof::Form);
}

#[test]
fn without_cookies_the_pass_is_in_the_url_for_two_minutes() {
    let mut door = Door::new();
    let location = door.submit(&anyone(), DEEP, "-url").unwrap().location;
    assert!(matches!(door.screen(&anyone(), &location), Screening::Admitted(Admission::Pass(_))));
    door.now += 120_000;
    assert_eq!(door.screen(&anyone(), &location), Screening::Challenged);
    assert_eq!(door.submit(&anyone(), &location, "").unwrap().location, DEEP);
}

#[test]
fn the_way_back_stays_within_the_site_and_a_url_stays_text() {
    let mut door = Door::new();
    for (target, location) in [
        ("/shop/color/red/size/m", "/shop/color/red/size/m"),
        ("/shop?", "/shop?"),
        ("/shop?a=&copy;&&b=\\'", "/shop?a=&copy;&&b=\\'"),
        ("//other.example/?a", "/.//other.example/?a"),
        ("/\\other.example/?a", "/%5Cother.example/?a"),
        ("/\t/other.example/?a", "/%09/other.example/?a"),
        ("https://other.example/?a", "/https://other.example/?a"),
        ("/?\"><script>é\r\n", "/?%22%3E%3Cscript%3E%C3%A9%0D%0A"),
    ] {
        assert_eq!(door.submit(&anyone(), target, "").unwrap().location, location);
        assert_eq!(door.page(target, Verdict::Challenge).matches("<script>").count(), 1);
    }
}

#[test]
fn the_sites_own_posts_are_not_ours() {
    for target in ["/shop?add-to-cart=1", "/shop/facetgate-pass=", "/shop?facetgate-pass=&a", "/?my-facetgate-pass="] {
        assert_eq!(Submission::of(Method::Post, target), None);
    }
    assert_eq!(Submission::of(Method::Read, "/shop?facetgate-pass="), None);
}

#[test]
fn the_page_is_small_has_one_form_and_no_link_and_does_not_retry_a_long_url() {
    let html = Door::new().page(DEEP, Verdict::Empty);
    assert!(html.len() < 4096, "{}", html.len());
    assert_eq!(
        ["<form method=\"post\"", "<form", "href", "src=", "//"].map(|text| html.matches(text).count()),
        [1, 1, 0, 0, 0]
    );
    assert!(!Door::new().page(DEEP, Verdict::TooLong).contains("<script"));
}
