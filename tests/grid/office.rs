//! Word and Excel files, made and read back by other programs.

use std::{collections::BTreeMap, fs, io::Read, path::Path};

use crate::support::*;

fn python(grid: &Grid, folder: &Path, word: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/grid/office/files.py");
    Run::of(grid.program(format!("{}/bin/python", tool("GRID_TEST_PEERS"))).args([script, word]).current_dir(folder))
        .ok()
}

fn seen(grid: &Grid, file: &Path) -> Value {
    serde_json::from_str(&python(grid, &grid.root, file.to_str().unwrap())).unwrap()
}

fn parts(file: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut zip = zip::ZipArchive::new(fs::File::open(file).unwrap()).unwrap();
    let part = |index| {
        let (mut part, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        (part.name().unwrap().to_string(), bytes)
    };
    (0..zip::ZipArchive::new(fs::File::open(file).unwrap()).unwrap().len()).map(part).collect()
}

fn differing(one: &Path, other: &Path) -> Vec<String> {
    let (one, other) = (parts(one), parts(other));
    assert!(one.keys().eq(other.keys()));
    one.into_iter().filter(|(name, bytes)| other[name] != *bytes).map(|(name, _)| name).collect()
}

/// A folder of files that is no repository, with a card in use.
fn in_plain_folder() -> Grid {
    let grid = Grid::stopped();
    fs::create_dir(&grid.repo.path).unwrap();
    python(&grid, &grid.repo.path, "make");
    for line in ["start", "card new Edit --project shop --new-project --stage doing", "card use 1"] {
        grid.ok(line);
    }
    grid
}

mod peers {
    use super::*;

    #[test]
    fn in_a_repository_the_edit_is_reviewed_by_cell_and_lands_like_any_work() {
        let grid = Grid::shop().checked();
        python(&grid, &grid.repo.path, "make");
        grid.repo.git("add .");
        grid.repo.git("commit -qm Files");
        let (source, original) = (grid.repo.join("report.xlsx"), grid.root.join("original.xlsx"));
        fs::copy(&source, &original).unwrap();
        grid.begin("Edit");
        let sets = r#"--set Sales!B2=14 --set 'sales!A9==1+1 <&> _x0041_' --set Sales!C2=007 --text Sales!C3=5 --set Sales!A5= --formula 'Sales!A7=B2*2'"#;
        let review = grid.data(&format!("office spreadsheet propose --task-id 1 --source report.xlsx {sets}"));
        assert_eq!(review["review_bundle"]["change_summary"][0], "Sales!B2: 10 → 14");
        assert_eq!(
            Vec::from_iter(review["validator_results"].as_array().unwrap().iter().map(|one| &one["state"])),
            ["passed"; 3]
        );
        assert_eq!(grid.data("office review show 1"), review);
        assert_has(grid.ok("card diff 1"), "-Sales!B2 10\n+Sales!B2 14\n+Sales!C2 \"007\"\n");
        assert_eq!(differing(&source, &original), [""; 0]);

        grid.approve(1);
        grid.wait_in(1, "verify");
        assert_eq!(differing(&source, &original), ["xl/worksheets/sheet1.xml"]);
        let cells = seen(&grid, &source);
        let expected = json!([
            [14, "n", true],
            ["007", "s", false],
            ["5", "s", false],
            [null, "n", false],
            ["=B2*2", "f", false],
            ["=SUM(B2:B3)", "f", false]
        ]);
        assert_eq!(json!(["B2", "C2", "C3", "A5", "A7", "B4"].map(|cell| &cells[format!("Sales!{cell}")])), expected);
        assert!(cells["Sales!A9"][1] == "s" && cells["Sales!A9"][0].as_str().unwrap().starts_with("=1+1 <&> "));
    }

    #[test]
    fn without_git_the_source_is_replaced_on_approval_and_only_if_it_is_unchanged() {
        let grid = in_plain_folder();
        let (source, original) = (grid.repo.join("brief.docx"), grid.root.join("original.docx"));
        fs::copy(&source, &original).unwrap();
        grid.ok("office docx propose --source brief.docx --replace 'Acme Ltd=Zenith & Co'");
        grid.ok("office docx propose --source brief.docx --replace today=now --replace Untouched=today");
        let diff = grid.ok("card diff 1");
        for part in [
            "+document: Made by Zenith & Co now.",
            "+table: Zenith & Co pays",
            "+document: today\n",
            "+header1: Zenith",
            "+footnotes: Zenith & Co note",
        ] {
            assert_has(&diff, part);
        }
        grid.run("card move 1 close").refused(5, "not approved");
        grid.finish(1);
        grid.run("office docx propose --source brief.docx --replace now=then").refused(4, "its work cannot change");
        grid.run("review approve 1 --snapshot 0000000").refused(4, "not the snapshot that you read");

        fs::write(&source, "somebody's save").unwrap();
        grid.run("review approve 1").refused(4, "has changed since the edit was proposed");
        grid.run("card move 1 close").refused(4, "has changed since");
        assert_eq!(read(&source), "somebody's save");
        fs::copy(&original, &source).unwrap();
        grid.ok("card move 1 close");
        assert_eq!(differing(&source, &original), ["word/document.xml", "word/footnotes.xml", "word/header1.xml"]);
        assert_eq!(seen(&grid, &source), json!([["Made by Zenith & Co", false], [" now.", false]]));
    }

    #[test]
    fn a_proposal_outlasts_an_undone_reject_and_a_rebuild() {
        let grid = in_plain_folder();
        grid.ok("office docx propose --source brief.docx --replace 'Acme Ltd=Zenith'");
        grid.finish(1);
        grid.run("card rm 1").refused(5, "it proposes an edit");
        for line in ["review reject 1 --close", "card undo 1", "stop"] {
            grid.ok(line);
        }
        for name in ["grid.db", "grid.db-wal", "grid.db-shm"] {
            let _ = fs::remove_file(grid.home.join("workspace").join(name));
        }
        grid.ok("start");
        assert_has(grid.ok("card diff 1"), "+document: Made by Zenith");
        grid.ok("review approve 1");
        eventually("it is applied", || seen(&grid, &grid.repo.join("brief.docx")).to_string().contains("Zenith"));
    }

    #[test]
    fn an_edit_of_a_file_that_git_ignores_is_a_proposal() {
        let grid = Grid::shop();
        python(&grid, &grid.repo.path, "make");
        grid.repo.commit(".gitignore", "*.docx\n").commit("grid.toml", "worktree.copy = ['brief.docx']\n");
        grid.begin("Edit");
        grid.ok("office docx propose 1 --source brief.docx --replace 'Acme Ltd=Zenith'");
        grid.approve(1);
        eventually("it is applied", || seen(&grid, &grid.repo.join("brief.docx")).to_string().contains("Zenith"));
    }

    #[test]
    fn exports_never_collide_and_a_proposal_whose_source_is_gone_can_be_withdrawn() {
        let grid = in_plain_folder();
        let export = |cell| {
            grid.data(&format!("office spreadsheet export --source report.xlsx --set Sales!B2={cell}"))["review_bundle"]
                ["artifact_paths"][1]
                .take()
        };
        let [first, second] =
            [7, 8].map(export).map(|path| seen(&grid, path.as_str().unwrap().as_ref())["Sales!B2"][0].take());
        assert_eq!([first, second], [7, 8]);

        grid.ok("office spreadsheet propose --source report.xlsx --set Sales!B2=9");
        grid.ok("office docx propose --source brief.docx --replace today=now");
        fs::remove_file(grid.repo.join("brief.docx")).unwrap();
        grid.finish(1);
        grid.run("review approve 1").refused(4, "brief.docx is gone");
        grid.ok("card move 1 doing");
        grid.ok("office withdraw --source brief.docx");
        grid.run("office withdraw --source brief.docx").refused(3, "proposes nothing");
        grid.approve(1);
        assert_eq!(seen(&grid, &grid.repo.join("report.xlsx"))["Sales!B2"][0], 9);
    }

    #[test]
    fn an_export_or_a_rejected_card_leaves_the_source_and_a_harmful_edit_is_refused() {
        let grid = in_plain_folder();
        let (source, propose) = (grid.repo.join("report.xlsx"), "office spreadsheet propose --source report.xlsx");
        let original = fs::read(&source).unwrap();
        for (edit, status, words) in [
            ("--set Nope!A1=1", 3, "no sheet Nope"),
            ("--set Sales!A0=1", 2, "does not name a cell"),
            ("--set Sales!E1=1", 4, "hidden in the merged cells D1:E1"),
            ("--set Sales!B1=Total", 4, "a table's header"),
            ("--formula Sales!C1=Gone!A1", 4, "the reference validator failed"),
            ("--formula 'Sales!C1=SUM(A1;A2)'", 4, "needs a comma"),
            ("--formula 'Sales!C1=SUM(A1'", 4, "open bracket"),
        ] {
            grid.run(&format!("{propose} {edit}")).refused(status, words);
        }
        grid.run("office docx propose --source brief.docx --replace Absent=x").refused(3, "has no \"Absent\"");
        grid.repo.write("fake.xlsx", "text");
        grid.run("office spreadsheet propose --source fake.xlsx --set A1=1").refused(4, "cannot be read");
        let export = r#"office spreadsheet export --source report.xlsx --set "'It''s = more'!A1=2" --output"#;
        assert_has(grid.ok(&format!("{export} new.xlsx")), "risk: It's = more!A1 loses its formula.");
        assert_eq!(seen(&grid, &grid.repo.join("new.xlsx"))["It's = more!A1"][0], 2);
        grid.run(&format!("{export} report.xlsx")).refused(2, "cannot write");
        grid.ok(&format!("{propose} --set Sales!B2=1"));
        grid.ok("review reject 1 --close");
        assert_eq!(fs::read(&source).unwrap(), original);
    }

    #[test]
    #[ignore = "needs LibreOffice"]
    fn libreoffice_reopens_each_makers_file_with_only_the_intended_change() {
        for is_resaved in [false, true] {
            let grid = in_plain_folder();
            let convert = |file: &str, to: &str, folder: &str| {
                Run::of(grid.program("soffice").args(["--headless", "--convert-to", to, "--outdir", folder, file]))
                    .ok();
            };
            for (name, kind) in [("report.xlsx", "xlsx"), ("brief.docx", "docx")].into_iter().filter(|_| is_resaved) {
                convert(name, kind, "resaved");
                fs::rename(grid.repo.join("resaved").join(name), grid.repo.join(name)).unwrap();
            }
            let opened = |folder: &str| {
                convert("report.xlsx", "fods", folder);
                convert("brief.docx", "fodt", folder);
                ["report.fods", "brief.fodt"].map(|name| grid.repo.read(&format!("{folder}/{name}")))
            };
            let before = opened("before");
            grid.ok("office spreadsheet propose --source report.xlsx --set Sales!B2=14");
            grid.ok("office docx propose --source brief.docx --replace 'Acme Ltd=Zenith'");
            grid.approve(1);
            let after = opened("after");
            let values = |flat: &str| {
                Vec::from_iter(
                    flat.split("calcext:value-type=\"float\">")
                        .skip(1)
                        .map(|rest| rest.split(['>', '<']).nth(2).unwrap()),
                )
                .join(" ")
            };
            assert_eq!([values(&before[0]), values(&after[0])], ["10 20 30 40 31", "14 20 34 40 35"]);
            assert_eq!((after[1].matches("Zenith").count(), after[1].matches("Acme").count()), (4, 1));
            let kept = |[sheet, text]: &[String; 2]| {
                [
                    "<chart:chart ",
                    "<draw:image",
                    "<office:annotation>",
                    "<office:annotation ",
                    "<text:note ",
                    "<table:table ",
                ]
                .map(|mark| sheet.matches(mark).count() + text.matches(mark).count())
            };
            assert_eq!(after[0].matches("\"bold\"").count(), before[0].matches("\"bold\"").count());
            assert_eq!(kept(&after), kept(&before));
            assert!(kept(&after)[..2].iter().all(|count| *count > 0));
        }
    }
}
