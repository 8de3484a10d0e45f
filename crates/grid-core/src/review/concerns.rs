//! What Grid itself raises about a change: tests that go missing, and edits to what does the checking.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Point, Severity};
use crate::{config, guard::CANONICAL, text::name_some};

#[rustfmt::skip]
const TEST_STARTS: [&str; 12] = [
    "#[test]", "#[tokio::test", "def test_", "async def test_", "func Test", "@Test", "[Test]", "[Fact]", "it(", "test(",
    "it '", "it \"",
];
#[rustfmt::skip]
const SKIP_STARTS: [&str; 27] = [
    "#[ignore", "@pytest.mark.skip", "@pytest.mark.xfail", "pytest.skip(", "@unittest.skip", "self.skipTest(", "t.Skip",
    "@Disabled", "@Ignore", "[Ignore", "it.skip", "test.skip", "describe.skip", "it.only", "test.only", "describe.only",
    "test.fixme", "it.todo", "xit(", "xit ", "xtest(", "xdescribe", "$this->markTestSkipped",
    "skip \"", "skip '", "pending \"", "pending '",
];
const SKIP_MARKS: [&str; 5] = ["] #[ignore", "[Fact(Skip", "[Theory(Skip", "= pytest.mark.skip", "=pytest.mark.skip"];
const SHELVED_ENDS: [&str; 6] = [".disabled", ".skip", ".bak", ".old", ".off", ".orig"];
#[rustfmt::skip]
const CI_STARTS: [&str; 12] = [
    ".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".gitlab/ci/", ".circleci/", ".buildkite/", ".ci/",
    ".woodpecker", ".travis.yml", "Jenkinsfile", "azure-pipelines.yml", "bitbucket-pipelines.yml",
];

/// Gathered from one repository's diff, a line at a time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Concerns {
    pub deleted_tests: BTreeSet<String>,
    /// The files that lost a test, and how many tests were gained in all. A test that only moved comes to nothing.
    pub thinned: BTreeSet<String>,
    pub tests_gained: i64,
    pub skipping: BTreeSet<String>,
    pub checking: BTreeSet<String>,
    #[serde(default)]
    pub canonical: BTreeSet<String>,
    /// The files that gain a conflict marker, which may be meant, and those that gain one from a merge of Grid's.
    #[serde(default)]
    pub marked: BTreeSet<String>,
    #[serde(default)]
    pub unresolved: BTreeSet<String>,
    pub has_checks: bool,
}

fn is_test_file(path: &str) -> bool {
    let is_test_word = |word: &str| matches!(word, "test" | "tests" | "spec" | "specs");
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    path.to_lowercase().split(['/', '.', '_', '-']).any(is_test_word)
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
}

impl Concerns {
    pub(crate) const UNRESOLVED: &str = "This change leaves a merge conflict unresolved";

    /// `old_path` is the path that the change takes away, by deleting or renaming.
    pub fn file(&mut self, old_path: Option<&str>, path: Option<&str>) {
        let is_run = |path: &str| is_test_file(path) && !SHELVED_ENDS.iter().any(|end| path.ends_with(end));
        if let Some(gone) = old_path.filter(|old| is_run(old) && !path.is_some_and(is_run)) {
            self.deleted_tests.insert(gone.into());
        }
        let does_checking =
            |path: &&str| *path == config::FILE_NAME || CI_STARTS.iter().any(|start| path.starts_with(start));
        self.canonical
            .extend(old_path.into_iter().chain(path).filter(|path| path.starts_with(CANONICAL)).map(String::from));
        self.checking.extend(old_path.into_iter().chain(path).filter(does_checking).map(String::from));
    }

    pub fn line(&mut self, path: &str, is_added: bool, text: &str) {
        let starts = |starts: &[&str]| starts.iter().any(|start| text.trim_start().starts_with(start));
        if is_added && (starts(&SKIP_STARTS) || SKIP_MARKS.iter().any(|mark| text.contains(mark))) {
            self.skipping.insert(path.into());
        }
        if let Some(label) = text.strip_prefix(">>>>>>> ").filter(|_| is_added).map(str::trim_end) {
            // Grid merges a commit by its id.
            let is_id = label.len() >= 40 && label.bytes().all(|byte| byte.is_ascii_hexdigit());
            if is_id { &mut self.unresolved } else { &mut self.marked }.insert(path.into());
        }
        if starts(&TEST_STARTS) {
            self.tests_gained += if is_added { 1 } else { -1 };
            self.thinned.extend((!is_added).then(|| path.into()));
        }
    }

    pub fn points<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Vec<Point> {
        let files = |pick: fn(&Self) -> Vec<&String>| {
            Vec::from_iter(all.clone().flat_map(pick).cloned().collect::<BTreeSet<_>>())
        };
        let lost =
            files(|one| one.deleted_tests.iter().chain(one.thinned.iter().filter(|_| one.tests_gained < 0)).collect());
        let rows = [
            (Self::UNRESOLVED, files(|one| one.unresolved.iter().collect())),
            ("This change adds conflict markers", files(|one| one.marked.iter().collect())),
            ("This change deletes tests", lost),
            ("This change skips tests", files(|one| one.skipping.iter().collect())),
            ("This change edits how the project is checked", files(|one| one.checking.iter().collect())),
            ("This change edits the canonical docs", files(|one| one.canonical.iter().collect())),
        ];
        let point = |(headline, files): (_, Vec<_>)| {
            let names = name_some(&files).replace(char::is_control, "?");
            Point::new(Severity::Important, headline, &format!("Grid found that in {names}."))
        };
        let mut points: Vec<_> = rows.into_iter().filter(|(_, files)| !files.is_empty()).map(point).collect();
        if all.clone().any(|one| !one.has_checks) {
            points.push(Point::new(
                Severity::Minor,
                "The project has no check",
                "Nothing is run before this lands; add [checks] to grid.toml.",
            ));
        }
        points
    }
}
