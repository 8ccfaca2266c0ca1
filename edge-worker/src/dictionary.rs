//! This isolate's copy of the dictionary, and its confirmation.
//!
//! Requests share plain data only, because the platform fails a request that awaits another's future.

use std::cell::RefCell;
use std::rc::Rc;

use facetgate_shared::dictionary::{Compiled, Dictionary};
use facetgate_shared::gate::Confirmation;
use facetgate_shared::route::Lexicon;
use facetgate_shared::rules::Mode;
use worker::console_error;

use crate::bindings::{Exchange, File};

struct Isolate {
    /// `None` makes the Worker a caching proxy.
    copy: Option<Rc<Compiled>>,
    /// The copy's. Without a usable one, the best evidence that we have.
    mode: Mode,
    has_read_asset: bool,
    confirmation: Confirmation,
}

thread_local! {
    static ISOLATE: RefCell<Isolate> = RefCell::new(Isolate {
        copy: None,
        mode: Mode::Serve,
        has_read_asset: false,
        confirmation: Confirmation::default(),
    });
}

pub fn copy() -> Option<Rc<Compiled>> {
    ISOLATE.with_borrow(|isolate| isolate.copy.clone())
}

pub fn mode() -> Mode {
    ISOLATE.with_borrow(|isolate| isolate.mode)
}

pub fn confirmation<T>(access: impl FnOnce(&mut Confirmation) -> T) -> T {
    ISOLATE.with_borrow_mut(|isolate| access(&mut isolate.confirmation))
}

/// Each request that finds the isolate cold reads the asset itself, and the first to finish installs it.
pub async fn read_asset(exchange: &Exchange) {
    if ISOLATE.with_borrow(|isolate| isolate.has_read_asset) {
        return;
    }
    let file = exchange.dictionary_asset().await;
    if ISOLATE.with_borrow_mut(|isolate| std::mem::replace(&mut isolate.has_read_asset, true)) {
        return;
    }
    let has_origin = exchange.variable("ORIGIN_URL").is_some();
    if !has_origin {
        confirmation(Confirmation::do_without_origin);
    }
    if !has_origin || exchange.variable("GUARD").is_some_and(|guard| guard == "true") {
        ISOLATE.with_borrow_mut(|isolate| isolate.mode = Mode::Guard);
    }
    match file {
        Ok(file) => install(file, None),
        Err(error) => web_sys::console::error_2(&"Cannot read the dictionary asset:".into(), &error),
    }
}

/// Even a file that cannot be used replaces the copy, which the origin has just said is out of date.
pub fn install(file: File, etag: Option<String>) {
    let is_for_a_guard = Compiled::mode_of(&file) == Some(Mode::Guard);
    let copy =
        Compiled::decode(file).inspect_err(|error| console_error!("Forwarding every request, because {error}")).ok();
    ISOLATE.with_borrow_mut(|isolate| {
        isolate.confirmation.replace_copy(copy.as_ref().map(Compiled::etag).or(etag));
        isolate.mode = match &copy {
            Some(copy) => copy.names().rules().mode(),
            None if is_for_a_guard => Mode::Guard,
            None => isolate.mode,
        };
        isolate.copy = copy.map(Rc::new);
    });
}
