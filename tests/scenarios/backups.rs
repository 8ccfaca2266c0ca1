//! Exports, restores, and databases that are not the one that was meant.

use facetgate_tests::servers::Postgres;
use facetgate_tests::{EdgeOptions, Origin, Site, SqlSession, eventually};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::small;

const LARGEST_COUNT: u64 = (1 << 53) - 1;

/// One request to the admin API or the counter, often at or past a limit. It may be refused.
async fn any_request(origin: &Origin, random: &mut StdRng) {
    let long = |random: &mut StdRng| "é".repeat(*[1, 200_000, 400_000].choose(random).unwrap());
    let (id, language) = (["a1", "a2", "b/1"].choose(random).unwrap(), *["en", "de", "pt-BR"].choose(random).unwrap());
    let item = format!("/admin/items/{}", facetgate_tests::escape(id));
    let shown = origin.json("/en/catalog").await;
    let slugs = shown["facets"][1]["values"].as_array().unwrap();
    let label =
        format!("/admin/labels/color/{}", slugs.choose(random).map_or("red", |value| value["value"].as_str().unwrap()));
    let number: u32 = random.random_range(0..1000);
    let nested = (0..random.random_range(120..128)).fold(json!(1), |inner, _| json!([inner]));
    let reply = match random.random_range(0..12) {
        0 => {
            origin
                .admin
                .put(
                    &item,
                    json!({ "title": long(random), "views": LARGEST_COUNT, "facets": { "color": ["C++", "C", "?"] } }),
                )
                .await
        }
        1 | 2 => origin.post(&format!("/api/count/views/{}", facetgate_tests::escape(id))).await,
        3 => {
            origin
                .admin
                .patch(&item, json!({ "description": { language: long(random) }, "withdrawn": number < 200 }))
                .await
        }
        4 => {
            origin
                .admin
                .patch(&item, json!({ "fields": { long(random): random.random::<f64>() / 7.0, "deep": nested } }))
                .await
        }
        5 => {
            origin
                .admin
                .patch(&label, json!({ "aliases": Vec::from_iter((0..100).map(|n| format!("alias-{number}-{n}"))) }))
                .await
        }
        6 | 7 => origin.admin.patch(&label, json!({ "slug": format!("slug-{number}") })).await,
        8 | 9 => origin.admin.patch(&label, json!({ "label": { language: long(random) } })).await,
        10 => origin.admin.delete(&label).await,
        _ => origin.admin.delete(&item).await,
    };
    assert!(reply.status < 500, "{}", reply.text());
}

#[tokio::test]
async fn any_state_that_the_api_can_reach_exports_imports_and_restores() {
    for seed in 0..3 {
        let (site, mut random) = (small::site(), StdRng::seed_from_u64(seed));
        let (origin, restored) = (site.serve().await, small::site());
        for round in 0..3 {
            for _ in 0..15 {
                any_request(&origin, &mut random).await;
            }
            let (export, imported) = (site.run(&["export"]).ok(), Site::new(small::CONFIG));
            imported.import_file(&export, &[]).ok();
            restored.write("export.jsonl", &export);
            restored.run(&["restore", "export.jsonl"]).ok();
            for copy in [&imported, &restored] {
                assert!(copy.run(&["export"]).ok() == export, "seed {seed}, round {round}");
            }
        }
    }
}

#[tokio::test]
async fn a_hundred_aliases_and_changed_slugs_export_and_all_still_redirect() {
    let site = small::site();
    let origin = site.serve().await;
    let aliases = |count| json!({ "aliases": Vec::from_iter((0..count).map(|n| format!("alias-{n}"))) });
    assert_eq!(origin.admin.patch("/admin/labels/color/red", aliases(101)).await.status, 422);
    origin.admin.patch("/admin/labels/color/red", aliases(100)).await.ok();
    origin.admin.patch("/admin/labels/color/red", json!({ "slug": "ruby" })).await.ok();
    origin.admin.patch("/admin/labels/color/ruby", json!({ "slug": "rot" })).await.ok();

    let copy = Site::new(small::CONFIG).with_records(&site.export());
    copy.import(&[json!({ "facet": "color", "value": "red", "aliases": ["alias-0"] })]).ok();
    let origin = copy.serve().await;
    for name in ["red", "ruby", "alias-0"] {
        assert_eq!(origin.get(&format!("/en/catalog/color/{name}")).await.header("location"), "/en/catalog/color/rot");
    }
}

#[tokio::test]
async fn a_restore_makes_the_catalog_exactly_the_export_under_a_running_server() {
    let site = small::site();
    let origin = site.serve().await;
    origin.admin.patch("/admin/items/a6", json!({ "title": { "fr": "Six" } })).await.ok();
    site.import_file("id\na1\na2\na3\na4\na5\n", &["--replace"]).ok();
    let (export, pages) = (site.run(&["export"]).ok(), origin.json("/de/catalog/color/red").await["items"].clone());
    site.write("backup.jsonl", &export);

    origin.admin.delete("/admin/items/a1").await.ok();
    origin.admin.put("/admin/items/b1", small::item("b1", "new", "purple")).await.ok();
    origin.admin.patch("/admin/items/a2", json!({ "boost": 9, "withdrawn": true, "link": "/x" })).await.ok();
    origin.admin.patch("/admin/labels/color/red", json!({ "slug": "rot", "label": { "de": "Rubin" } })).await.ok();
    origin.post("/api/count/views/a3").await.ok();

    let report = site.run(&["restore", "backup.jsonl", "--dry-run"]).ok();
    assert!(
        report.contains("1 added, 2 changed, 1 removed, 2 unchanged") && !site.exported("b1").is_null(),
        "{report}"
    );
    site.write("empty.jsonl", "");
    site.run(&["restore", "empty.jsonl"]).fails_with(&["no items", "--force"]);
    site.write("cut.jsonl", &export[..export.len() - 9]);
    site.run(&["restore", "cut.jsonl"]).fails_with(&["cut.jsonl", "ends inside"]);
    site.write("sheet.csv", "id\na1\n");
    site.run(&["restore", "sheet.csv"]).fails_with(&["not an export"]);

    site.run(&["restore", "backup.jsonl"]).ok();
    assert_eq!(site.run(&["export"]).ok(), export);
    eventually("the server shows it", async || origin.get("/en/catalog/item/b1").await.status == 404).await;
    assert_eq!(origin.json("/de/catalog/color/red").await["items"], pages);
    site.import_file("id\na6\n", &[]).ok();
    assert_eq!(site.exported("a6")["title"]["fr"], "Six");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mistyped_database_gives_no_404_and_no_backup() {
    let site = small::site();
    let dictionary = site.dictionary();
    let site = site.set("store.url", "sqlite://facetgat.db");
    site.run(&["export"]).fails_with(&["facetgat.db", "store.url"]);
    assert!(!site.path("facetgat.db").exists());

    let origin = site.serve().await;
    let edge = EdgeOptions::new(dictionary, &origin.url).start().await;
    for front in [&origin.public, &edge.client] {
        for target in ["/en/catalog/item/a1", "/en/catalog/color/red", "/en/catalog?page=2", "/en/catalog/item/a9"] {
            assert_eq!(front.get(target).await.status, 503, "{target}");
        }
    }
    assert_eq!(origin.get("/it/catalog").await.status, 404);
    site.run(&["export"]).fails_with(&["never had an item"]);

    origin.admin.put("/admin/items/b1", json!({})).await.ok();
    origin.admin.delete("/admin/items/b1").await.ok();
    assert_eq!((origin.get("/en/catalog/item/a1").await.status, site.export().len()), (404, 0));

    let other = Postgres::shared().await.database().await;
    site.set("store.url", other.url()).run(&["export"]).fails_with(&["holds no catalog"]);
    assert_eq!(other.sql("SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public'").await, "0");
}

#[tokio::test]
async fn no_write_is_acknowledged_to_an_sqlite_file_that_has_been_replaced() {
    let by_rename = |site: &Site| std::fs::rename(site.path("backup.db"), site.path("facetgate.db")).unwrap();
    for replace in [by_rename, |site: &Site| site.put_back("backup.db")] {
        let site = small::site();
        site.back_up("backup.db").await;
        let mut origin = site.serve().await;
        origin.admin.put("/admin/items/lost-with-the-old-file", json!({})).await.ok();

        replace(&site);
        let (mut added, mut views) = (Vec::new(), 0);
        eventually("writes go to the new file", async || {
            let id = format!("n{}", rand::random::<u32>());
            added
                .extend((origin.admin.put(&format!("/admin/items/{id}"), json!({})).await.status == 201).then_some(id));
            views += u64::from(origin.post("/api/count/views/a1").await.status == 204);
            added.len() >= 3
        })
        .await;
        origin.process.kill();

        assert!(added.iter().all(|id| !site.exported(id).is_null()));
        assert_eq!(
            (&site.exported("a1")["views"], site.exported("lost-with-the-old-file")),
            (&json!(views), Value::Null)
        );
    }
}

#[tokio::test]
async fn nor_to_one_that_an_older_file_was_copied_over() {
    let site = small::site();
    std::fs::copy(site.path("facetgate.db"), site.path("copied.db")).unwrap();
    let mut session = SqlSession::open(&site.sqlite_url()).await;
    session.run(&format!("VACUUM INTO '{}'", site.path("vacuumed.db").display())).await;
    let origin = site.serve().await;
    session.run("VACUUM; PRAGMA wal_checkpoint").await;
    origin.admin.put("/admin/items/after-a-vacuum", json!({})).await.ok();

    for backup in ["copied.db", "vacuumed.db"] {
        std::fs::copy(site.path(backup), site.path("facetgate.db")).unwrap();
        let refusal = origin.admin.put("/admin/items/new", json!({})).await;
        assert_eq!((refusal.status, origin.post("/api/count/views/a1").await.status), (503, 503));
        assert!(refusal.text().contains("copy it again"), "{}", refusal.text());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn counts_are_taken_while_an_import_holds_the_lock_and_outlive_a_crash() {
    let (on_sqlite, postgres) = (Site::new(small::CONFIG), Postgres::shared().await.database().await.url());
    let sqlite = on_sqlite.sqlite_url();
    for (site, url) in [(on_sqlite, sqlite), (Site::new(small::CONFIG).set("store.url", &postgres), postgres)] {
        let site = site.with_records(&small::records());
        let (mut crashing, other) = (site.serve().await, site.serve().await);
        let import = SqlSession::writing(&url).await;
        for origin in [&crashing, &other].repeat(10) {
            assert_eq!(origin.post("/api/count/views/a1").await.status, 204);
        }
        crashing.process.kill();
        import.close().await;

        eventually("they are added", async || other.json("/en/catalog/item/a1").await["views"] == 20).await;
        other.post("/api/count/views/a1").await.ok();
        assert_eq!(site.exported("a1")["views"], 21);
    }
}
