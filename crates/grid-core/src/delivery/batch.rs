//! Finding the first bad card in a batch with the fewest runs of the checks.

/// A search among the first so many cards of a batch, each merged on top of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bisection {
    size: usize,
    /// The most cards known to pass together.
    pub good: usize,
    /// The fewest known to fail.
    pub bad: Option<usize>,
}

impl Bisection {
    pub fn of(size: usize) -> Self {
        Self { size, good: 0, bad: None }
    }

    /// How many cards to check next. The whole batch comes first, because it usually passes.
    pub fn to_check(&self) -> Option<usize> {
        Some(self.bad.map_or(self.size, |bad| self.good.midpoint(bad))).filter(|count| *count > self.good)
    }

    pub fn record(&mut self, count: usize, passed: bool) {
        if passed { self.good = count } else { self.bad = Some(count) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_first_bad_card_of_twenty_in_six_runs() {
        for first_bad in 1..=21 {
            let (mut search, mut runs) = (Bisection::of(20), 0);
            while let Some(count) = search.to_check() {
                search.record(count, count < first_bad);
                runs += 1;
            }
            assert_eq!((search.good, search.bad), (first_bad - 1, Some(first_bad).filter(|bad| *bad <= 20)));
            assert!(runs <= if first_bad > 20 { 1 } else { 6 });
        }
    }
}
