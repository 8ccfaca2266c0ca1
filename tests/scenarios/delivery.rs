//! Validators, compression and security headers.

use std::io::Read;

use facetgate_tests::Page;

use crate::small;

#[tokio::test]
async fn every_encoding_holds_the_same_bytes_and_revalidates() {
    let site = small::site();
    let origin = site.serve().await;
    let home = Page::of(&origin.get("/en/catalog").await);
    let style = home.find("link", "rel", "stylesheet").unwrap().get("href");
    assert!(origin.get(style).await.header("cache-control").contains("immutable"));

    for target in [
        "/en/catalog",
        "/de/catalog?q=ding",
        "/en/catalog/item/a1",
        "/api/en/catalog",
        "/sitemap-1.xml",
        "/robots.txt",
        style,
    ] {
        let plain = origin.verbatim().get(target).await.ok();
        assert_eq!((plain.header("content-encoding"), plain.header("vary")), ("", "accept-encoding"));
        // Twice each, since the second comes from the page cache.
        for coding in ["gzip", "zstd", "gzip", "zstd"] {
            let client = origin.verbatim().with("accept-encoding", coding);
            let packed = client.get(target).await.ok();
            assert_eq!(packed.header("content-encoding"), coding);
            let mut unpacked = Vec::new();
            match coding {
                "gzip" => drop(flate2::read::GzDecoder::new(&packed.bytes[..]).read_to_end(&mut unpacked).unwrap()),
                _ => unpacked = zstd::decode_all(&packed.bytes[..]).unwrap(),
            }
            assert_eq!(unpacked, plain.bytes, "{target}");

            let again = client.with("if-none-match", packed.header("etag")).get(target).await;
            assert_eq!((again.status, again.bytes.len(), again.header("etag")), (304, 0, packed.header("etag")));
        }
    }
}

#[tokio::test]
async fn an_edit_ends_the_etags_of_the_pages_that_show_it() {
    let site = small::site();
    let origin = site.serve().await;
    let holding = async |target| origin.with("if-none-match", origin.get(target).await.ok().header("etag"));
    let (listing, item, other) = ("/en/catalog", "/en/catalog/item/a1", "/en/catalog/item/a5");
    let held =
        [(listing, holding(listing).await, 200), (item, holding(item).await, 200), (other, holding(other).await, 304)];

    origin.admin.patch("/admin/items/a1", serde_json::json!({ "title": "Renamed" })).await.ok();
    for (target, client, status) in held {
        assert_eq!(client.get(target).await.status, status, "{target}");
    }
}

#[tokio::test]
async fn every_kind_of_page_forbids_inline_and_foreign_code() {
    let site = small::site();
    let origin = site.serve().await;
    for target in [
        "/en/catalog",
        "/en/catalog?q=x",
        "/en/catalog/item/a1",
        "/_facetgate/find/en/catalog?find[color]=r",
        "/nowhere",
    ] {
        let reply = origin.get(target).await;
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'self';") && !policy.contains("unsafe"), "{target}: {policy}");
    }
}
