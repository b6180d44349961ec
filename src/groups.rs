//! Items grouped by a small number, in compressed rows.

pub struct Groups<T> {
    /// Where each group begins among the items, and last where they all end.
    pub starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    /// A counting sort of `(group, item)` pairs. The items of a group keep their order.
    pub fn new(groups: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0u32; groups + 1];
        pairs.clone().for_each(|(group, _)| starts[group + 1] += 1);
        // For now each group's start stands one place further on, where filling the group turns it into its end.
        let mut total = 0;
        for start in &mut starts[1..] {
            total += std::mem::replace(start, total);
        }
        let mut items = vec![T::default(); total as usize];
        pairs.for_each(|(group, item)| {
            let next = &mut starts[group + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn of(&self, group: usize) -> &[T] {
        &self.items[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_order_and_groups_may_be_empty() {
        let groups = Groups::new(4, [(2, 'c'), (0, 'z'), (2, 'a')].into_iter());
        let all = Vec::from_iter((0..groups.count()).map(|group| String::from_iter(groups.of(group))));
        assert_eq!(all, ["z", "", "ca", ""]);
    }
}
