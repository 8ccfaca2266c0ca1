//! The first few faults of a reading, so that one run shows more than one thing to mend.

use anyhow::{Error, Result, anyhow};

const MOST: usize = 10;

/// Runs `take` on each of `all`, past faults. Fails with all that it met, and stops early at [`MOST`].
pub fn take_all<T>(all: impl Iterator<Item = Result<T>>, mut take: impl FnMut(T) -> Result<()>) -> Result<()> {
    let mut faults: Vec<Error> = all.filter_map(|one| one.and_then(&mut take).err()).take(MOST).collect();
    if faults.len() < 2 {
        return faults.pop().map_or(Ok(()), Err);
    }
    let heading = if faults.len() == MOST { format!("the first {MOST}") } else { faults.len().to_string() };
    Err(anyhow!("{heading} faults:{}", String::from_iter(faults.iter().map(|fault| format!("\n  {fault:#}")))))
}

pub fn collect_all<T>(all: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut collected = Vec::new();
    take_all(all, |one| {
        collected.push(one);
        Ok(())
    })?;
    Ok(collected)
}

/// Ends after the first error, for a reader that cannot find its place again.
pub fn until_error<T>(all: impl Iterator<Item = Result<T>>) -> impl Iterator<Item = Result<T>> {
    let mut all = Some(all);
    std::iter::from_fn(move || {
        let next = all.as_mut()?.next()?;
        all.take_if(|_| next.is_err());
        Some(next)
    })
}
