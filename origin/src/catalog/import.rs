//! Loading a stream of records as one edit.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{Catalog, Edit, Summary};
use crate::model::Record;

const BATCH: usize = 1024;

/// Where a record stands in its file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Located {
    pub record: Record,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ImportOptions {
    /// Also remove the items that the records lack.
    pub replace: bool,
    /// Allow that to remove over half of the catalog.
    pub force: bool,
    pub dry_run: bool,
}

impl Catalog {
    /// All or nothing. `records` may block on a file, so a server runs this on a blocking thread.
    pub async fn import(
        &self,
        records: impl Iterator<Item = Result<Located>>,
        options: ImportOptions,
    ) -> Result<Summary> {
        let mut edit = self.edit().await?;
        let mut seen = HashMap::<Box<str>, Place>::new();
        let mut batch = Vec::with_capacity(BATCH);
        for located in records {
            let Located { record, place } = located?;
            match record {
                Record::Label(label) => drop(edit.put_label(label).with_context(|| place.to_string())?),
                Record::Item(item) => {
                    let id = item.id.as_str().into();
                    batch.push(edit.check(*item).with_context(|| place.to_string())?);
                    match seen.entry(id) {
                        Entry::Vacant(entry) => drop(entry.insert(place)),
                        Entry::Occupied(first) => bail!(
                            "{place}: the id `{}` is repeated from {}; remove one of the two, or name a column of unique ids in `import.columns.id`",
                            first.key(),
                            first.get()
                        ),
                    }
                }
            }
            if batch.len() == BATCH {
                edit.put_items(std::mem::take(&mut batch)).await?;
            }
        }
        edit.put_items(batch).await?;
        if options.replace {
            remove_others(&mut edit, &seen).await?;
        }

        let summary = edit.preview()?;
        let before = summary.changed + summary.unchanged + summary.removed;
        ensure!(
            options.force || summary.removed * 2 <= before,
            "--replace would remove {} of {before} items; check the files, or add --force",
            summary.removed
        );
        if !options.dry_run {
            edit.writer.note_import().await?;
            edit.commit().await?;
        }
        Ok(summary)
    }
}

async fn remove_others(edit: &mut Edit<'_>, kept: &HashMap<Box<str>, Place>) -> Result<()> {
    let mut from = 0;
    loop {
        let mut rows = edit.writer.items_from(from, BATCH).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        from = last.slot + 1;
        rows.retain(|row| row.id.as_deref().is_some_and(|id| !kept.contains_key(id)));
        edit.delete_items(&rows).await?;
    }
}
