//! One change to the catalog, of any size: all of it is committed, or none.

use std::collections::HashMap;

use anyhow::Result;
use facetgate_shared::route::ValueId;
use serde::Serialize;

use super::slugs::Draft;
use super::{Catalog, EditError};
use crate::model::{Invalid, Item, Label, MAX_RECORD_BYTES, Value, Vocabulary};
use crate::store::{Head, ItemRow, Writer};

/// What an edit did, in items and values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub added: u64,
    pub changed: u64,
    pub unchanged: u64,
    pub removed: u64,
    /// Values that are new, or have a new label, slug or alias.
    pub values: u64,
}

pub struct Edit<'a> {
    catalog: &'a Catalog,
    pub(super) writer: Writer,
    draft: Draft,
    summary: Summary,
}

/// An item that has passed [`Edit::check`].
pub struct Checked(Item);

impl Catalog {
    /// Waits for the write lock.
    pub async fn edit(&self) -> Result<Edit<'_>> {
        let mut writer = self.store.write().await?;
        let remembered = self.vocabulary.lock().take().filter(|(stamp, _)| *stamp == writer.head.values_stamp);
        let vocabulary = match remembered {
            Some((_, vocabulary)) => vocabulary,
            None => writer.vocabulary().await?,
        };
        Ok(Edit {
            catalog: self,
            draft: Draft::new(vocabulary, writer.revision()),
            writer,
            summary: Summary::default(),
        })
    }
}

impl Edit<'_> {
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.draft.vocabulary
    }

    pub async fn item(&mut self, id: &str) -> Result<Option<ItemRow>> {
        Ok(self.writer.items_by_id(&[id]).await?.pop())
    }

    pub fn check(&self, item: Item) -> Result<Checked, Invalid> {
        let item = item.validated()?;
        let pinned = item.pins.iter().flatten().flat_map(|pin| pin.facets.keys());
        item.facets.keys().chain(pinned).try_for_each(|facet| self.check_facet(facet, "facets"))?;
        Ok(Checked(item))
    }

    /// A facet that was taken out of the configuration keeps its values, so that its export still imports.
    pub fn check_facet(&self, name: &str, key: &str) -> Result<(), Invalid> {
        let facets = &self.catalog.config.facets;
        Invalid::unless(facets.iter().any(|facet| facet.name == name) || self.vocabulary().has_facet(name), key, || {
            let known: Vec<_> = facets.iter().map(|facet| facet.name.as_str()).collect();
            format!(
                "there is no facet `{name}` (the site has: {}); correct the name, or add a [[facet]] for it",
                known.join(", ")
            )
        })
    }

    /// Adds or replaces the items, whose ids must differ.
    pub async fn put_items(&mut self, items: Vec<Checked>) -> Result<(), EditError> {
        let ids: Vec<&str> = items.iter().map(|Checked(item)| item.id.as_str()).collect();
        let stored = self.writer.items_by_id(&ids).await?;
        let stored: HashMap<&str, &ItemRow> = stored.iter().filter_map(|row| Some((row.id.as_deref()?, row))).collect();
        let mut free_slots = self.writer.free_slots(items.len() - stored.len()).await?.into_iter();

        let (mut rows, mut raised) = (Vec::new(), Vec::new());
        for Checked(mut item) in items {
            let old = stored.get(item.id.as_str()).copied();
            let old_item = old.map(ItemRow::item).transpose()?;
            item.inherit(old_item.as_ref());
            let counts = item.take_counts();
            let slot =
                old.map(|old| old.slot).or_else(|| free_slots.next()).expect("there is a free slot for each new item");

            let floor = old.map(|old| old.counts).unwrap_or_default();
            let rises = counts.views > floor.views || counts.uses > floor.uses;
            raised.extend(rises.then_some((slot, counts)));
            let record = serde_json::to_string(&item).map_err(anyhow::Error::from)?;
            Invalid::unless(record.len() <= MAX_RECORD_BYTES, "record", || {
                format!("item `{}` is over {MAX_RECORD_BYTES} bytes; shorten it", item.id)
            })?;
            let differs = old.is_none_or(|old| old.record != record);
            *match old {
                None => &mut self.summary.added,
                Some(_) if differs || rises => &mut self.summary.changed,
                Some(_) => &mut self.summary.unchanged,
            } += 1;
            if differs {
                self.writer.touch_listings(old.iter().flat_map(|old| &old.values));
                let texts = item.facets.iter().flat_map(|(facet, texts)| texts.iter().map(move |text| (facet, text)));
                let values = texts.map(|(facet, text)| self.draft.id_of(facet, text)).collect();
                rows.push(self.writer.row(slot, Some(item.id), record, values));
            }
        }
        self.writer.put_items(&rows).await?;
        Ok(self.writer.raise_counts(&raised).await?)
    }

    pub async fn delete_items(&mut self, rows: &[ItemRow]) -> Result<()> {
        self.summary.removed += rows.len() as u64;
        self.writer.delete_items(rows).await
    }

    pub fn put_label(&mut self, label: Label) -> Result<ValueId, Invalid> {
        Ok(self.draft.apply(label.validated()?))
    }

    /// Drops the value's label and aliases, and the value too if no item has it. One in use keeps its slug.
    pub async fn delete_label(&mut self, id: ValueId) -> Result<()> {
        if self.writer.delete_unused_value(id).await? {
            self.draft.vocabulary.remove(id);
        } else if let Some(value) = self.vocabulary().get(id).cloned() {
            self.draft.set(id, Value { label: None, aliases: Vec::new(), former_slugs: Vec::new(), ..value });
        }
        Ok(())
    }

    /// Runs the last checks, and says what a commit would do.
    pub fn preview(&mut self) -> Result<Summary, Invalid> {
        self.draft.settle()?;
        Ok(Summary { values: self.draft.changed.len() as u64, ..self.summary })
    }

    pub async fn commit(mut self) -> Result<(Head, Summary), EditError> {
        let summary = self.preview()?;
        let Draft { vocabulary, changed, .. } = self.draft;
        let values: Vec<_> = changed.iter().filter_map(|&id| Some((id, vocabulary.get(id)?))).collect();
        self.writer.put_values(&values).await?;
        let head = self.writer.commit().await?;
        *self.catalog.vocabulary.lock() = Some((head.values_stamp, vocabulary));
        Ok((head, summary))
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { added, changed, unchanged, removed, values } = self;
        write!(
            f,
            "Items: {added} added, {changed} changed, {removed} removed, {unchanged} unchanged. Values: {values} new or changed."
        )
    }
}
