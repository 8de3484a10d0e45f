//! Measuring JSON before it is parsed, because its values can take a hundred times the memory of its text.

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Extent {
    pub depth: usize,
    /// An empty list or object counts as two.
    pub values: usize,
}

impl Extent {
    pub fn of(json: &str) -> Self {
        let (mut extent, mut depth, mut in_string) = (Self { depth: 0, values: 1 }, 0_usize, false);
        let mut bytes = json.bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' => _ = bytes.next(),
                _ if in_string => {}
                b'[' | b'{' => {
                    depth += 1;
                    extent = Self { depth: extent.depth.max(depth), values: extent.values + 1 };
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' => extent.values += 1,
                _ => {}
            }
        }
        extent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_string_holds_is_not_counted() {
        assert_eq!(Extent::of(r#"{"a[": [1, "\",[[", "\\"], "b": {"c": 2}}"#), Extent { depth: 2, values: 7 });
    }
}
