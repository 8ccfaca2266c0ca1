//! Folding variants into their parents. They may stand anywhere, so the file's records are held in memory.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};

use super::entry::{Entries, Entry};
use super::faults::collect_all;
use super::input::Input;
use super::located::Columns;
use crate::catalog::model::{Item, Record};

pub fn merged(entries: Entries, input: &Input) -> Result<Entries> {
    let mut entries = collect_all(entries)?;
    // Views go first, because a variant has views too.
    let links = views(&entries);
    for &(view, original) in &links {
        entries[original].listed = entries[original].listed.map(|listed| listed || entries[view].listed == Some(true));
        add_values(&mut entries, view, original);
    }
    let mut entries = without(links, entries);
    let links = variants(&entries, input)?;
    for &(variant, parent) in &links {
        add_values(&mut entries, variant, parent);
    }
    narrow_incomplete_rows(&mut entries);
    for (part, set) in parts(&entries) {
        add_values(&mut entries, part, set);
    }
    Ok(Box::new(without(links, entries).into_iter().map(|mut entry| {
        if let Record::Item(item) = &mut entry.record {
            for values in item.facets.values_mut() {
                let mut seen = HashSet::new();
                values.retain(|value| seen.insert(value.clone()));
            }
        }
        Ok(entry)
    })))
}

/// The index of a row that gives its values, and of the row that takes them.
type Links = Vec<(usize, usize)>;

fn items(entries: &[Entry]) -> impl DoubleEndedIterator<Item = (usize, &Entry, &Item)> {
    entries.iter().enumerate().filter_map(|(index, entry)| match &entry.record {
        Record::Item(item) => Some((index, entry, &**item)),
        _ => None,
    })
}

/// Where an id has only views, the first of them is the item.
fn views(entries: &[Entry]) -> Links {
    let mut originals = HashMap::new();
    for is_view in [false, true] {
        for (index, _, item) in items(entries).filter(|(_, entry, _)| entry.relations.is_view == is_view) {
            originals.entry(&item.id).or_insert(index);
        }
    }
    let views = items(entries).filter(|(_, entry, _)| entry.relations.is_view);
    views.map(|(index, _, item)| (index, originals[&item.id])).filter(|(view, original)| view != original).collect()
}

fn variants(entries: &[Entry], input: &Input) -> Result<Links> {
    let by_id = by_id(entries);
    let parents = items(entries).rev().filter(|(_, entry, _)| entry.relations.parent.is_none());
    let by_name: HashMap<_, _> =
        parents.flat_map(|(index, entry, _)| entry.relations.names.iter().map(move |name| (name, index))).collect();
    let mut links = Links::new();
    for (index, entry, _) in items(entries) {
        let place = input.place(entry.line);
        if let Some(name) = &entry.relations.parent {
            let parent = by_name.get(name).with_context(|| {
                format!("{place}: the parent `{name}` is not an item of this file; export it too, or check `import.variants.keys`")
            })?;
            links.push((index, *parent));
        }
        // A child that the file lacks still counts, by the values that its parent's cell gives it.
        for (id, &child) in entry.relations.children.iter().filter_map(|id| Some((id, by_id.get(id)?))) {
            ensure!(
                entries[child].relations.children.is_empty(),
                "{place}: the variant `{id}` has variants itself; remove it"
            );
            links.push((child, index));
        }
    }
    let mut seen = HashSet::new();
    links.retain(|link| seen.insert(*link));
    Ok(links)
}

/// A view without its product, or a set without its parts, must not clear what the absent rows gave.
fn narrow_incomplete_rows(entries: &mut [Entry]) {
    let ids = by_id(entries);
    let lacks_parts = |entry: &Entry| !entry.relations.parts.iter().any(|id| ids.contains_key(id));
    let is_incomplete =
        |entry: &Entry| entry.relations.is_view || (!entry.relations.parts.is_empty() && lacks_parts(entry));
    for index in Vec::from_iter((0..entries.len()).filter(|&index| is_incomplete(&entries[index]))) {
        let Entry { columns, relations, .. } = &mut entries[index];
        *columns = columns.take().map(|all| Columns { is_view: relations.is_view, ..all.clearing_no_facet() }.into());
    }
}

fn parts(entries: &[Entry]) -> Links {
    let by_id = by_id(entries);
    let of_set = |(set, entry): (usize, &Entry)| {
        entry.relations.parts.iter().filter_map(|id| Some((*by_id.get(id)?, set))).collect::<HashSet<_>>()
    };
    let mut links: Links = entries.iter().enumerate().flat_map(of_set).collect();
    links.sort_unstable();
    links
}

fn by_id(entries: &[Entry]) -> HashMap<&String, usize> {
    items(entries).rev().map(|(index, _, item)| (&item.id, index)).collect()
}

fn add_values(entries: &mut [Entry], from: usize, to: usize) {
    if let Ok([Entry { record: Record::Item(from), .. }, Entry { record: Record::Item(to), .. }]) =
        entries.get_disjoint_mut([from, to])
    {
        for (facet, values) in &from.facets {
            to.facets.entry(facet.clone()).or_default().extend_from_slice(values);
        }
    }
}

fn without(links: Links, entries: Vec<Entry>) -> Vec<Entry> {
    let folded: HashSet<_> = links.into_iter().map(|(from, _)| from).collect();
    entries.into_iter().enumerate().filter(|(index, _)| !folded.contains(index)).map(|(_, entry)| entry).collect()
}
