//! Names, references to cards, and searches.

use grid_core::{
    CardRef, Slug, checked_title,
    plugin::Fingerprint,
    project_name,
    question::ItemKey,
    search::{Query, card_words},
    text::cut,
};

pub fn read_back(text: &str) {
    if let Ok(project) = project_name(text) {
        assert_eq!(project_name(&project).as_ref(), Ok(&project));
        assert!(!project.contains(['/', '\\', '.', ' ']) && !project.starts_with('-'));
        let slug = Slug { number: 41, project };
        assert_eq!(slug.to_string().parse().as_ref(), Ok(&slug));
        assert!(CardRef(format!("/cards/{slug}.md")).matches(&slug));
    }
    if let Ok(slug) = text.parse::<Slug>() {
        assert_eq!(slug.to_string().parse().as_ref(), Ok(&slug));
    }
    if let Ok(title) = checked_title(text) {
        assert_eq!(checked_title(&title).as_ref(), Ok(&title));
        // A card can be named by its title as it is shown, unless that could as well be a path.
        assert!(title.ends_with(".md") || CardRef(format!("41 {title}")).number() == Some(41));
    }
    if let (card, Some(key)) = ItemKey::split(text) {
        assert_eq!(ItemKey::split(&format!("{}.{key}", card.0)), (card, Some(key)));
    }
    if let Ok(Fingerprint(hex)) = text.parse() {
        assert_eq!(hex.len(), 64);
    }
    // A card is found by its own text.
    if let Ok(Query { terms }) = Query::new(text) {
        let words = card_words("Title", text);
        assert!(terms.iter().take(100).all(|term| words.contains(&format!(" {term} ")) && !term.contains(['"', '*'])));
    }
    assert!(cut(text, 16).len() <= 16);
}
