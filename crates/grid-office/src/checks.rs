//! The structure, reference and policy validators.

use grid_core::{
    Refusal,
    office::{Category, ValidatorResult, ValidatorState},
};

use crate::{package::Package, xml};

/// What an edit noticed as it went.
#[derive(Default)]
pub struct Notes {
    pub broken_references: Vec<String>,
    pub risks: Vec<String>,
}

pub fn validate(package: &Package, notes: &mut Notes) -> Result<Vec<ValidatorResult>, Refusal> {
    let (mut malformed, mut dangling) = (Vec::new(), Vec::new());
    for (part, text) in &package.changed {
        malformed
            .extend(text.as_deref().and_then(|text| xml::check(text).err()).map(|cause| format!("{part}: {cause}")));
        let missing = package.relations(part)?.into_iter().filter(|relation| !package.has(&relation.part));
        dangling
            .extend(missing.map(|relation| format!("{part} already referred to {}, which is missing", relation.part)));
    }
    let marks = [
        ("_xmlsignatures/", "The file is signed, and the edit voids its signature."),
        ("vbaProject", "The file has macros, which are kept and were not read."),
        ("externalLinks/", "The file links to other workbooks, which were not read."),
    ];
    let marked = marks.iter().filter(|(mark, _)| package.parts.keys().any(|part| part.contains(mark)));
    notes.risks.extend(marked.map(|(_, risk)| (*risk).into()));

    let result = |category: Category, summary: &str, faults: &[String], doubts: &[String]| ValidatorResult {
        validator_id: category.to_string(),
        category,
        state: match (faults, doubts) {
            ([], []) => ValidatorState::Passed,
            ([], _) => ValidatorState::Partial,
            _ => ValidatorState::Failed,
        },
        summary: summary.into(),
        findings: [faults, doubts].concat(),
    };
    Ok(vec![
        result(Category::Structure, "Each changed part is well formed, and the others are copied.", &malformed, &[]),
        result(
            Category::Reference,
            "What new formulas and changed parts refer to is there.",
            &notes.broken_references,
            &dangling,
        ),
        result(Category::Policy, "Nothing is protected, signed or able to reach outside the file.", &[], &notes.risks),
    ])
}
