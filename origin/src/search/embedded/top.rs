//! One page of the best of many, without sorting them all.

/// Keeps the `wanted` lowest keys in a buffer that is cut back whenever it fills.
pub(super) struct Top<K> {
    wanted: usize,
    kept: Vec<K>,
    bar: Option<K>,
}

impl<K: Ord + Copy> Top<K> {
    pub fn new(wanted: usize, candidates: usize) -> Self {
        Self { wanted, kept: Vec::with_capacity(candidates.min(Self::room(wanted))), bar: None }
    }

    fn room(wanted: usize) -> usize {
        wanted * 2 + 64
    }

    /// No key above this can be among the wanted.
    pub fn bar(&self) -> Option<K> {
        self.bar
    }

    /// Whether more keys were offered than are wanted.
    pub fn has_surplus(&self) -> bool {
        self.bar.is_some() || self.kept.len() > self.wanted
    }

    pub fn offer(&mut self, key: K) {
        if self.bar.is_none_or(|bar| key < bar) {
            self.kept.push(key);
            if self.kept.len() == Self::room(self.wanted) {
                self.cut();
            }
        }
    }

    fn cut(&mut self) {
        if self.kept.len() > self.wanted {
            self.bar = Some(*self.kept.select_nth_unstable(self.wanted).1);
            self.kept.truncate(self.wanted);
        }
    }

    /// The wanted keys after the first `skip`, in order.
    pub fn finish(mut self, skip: usize) -> Vec<K> {
        self.cut();
        if skip >= self.kept.len() {
            return Vec::new();
        }
        if skip > 0 {
            self.kept.select_nth_unstable(skip);
            self.kept.drain(..skip);
        }
        self.kept.sort_unstable();
        self.kept
    }
}
