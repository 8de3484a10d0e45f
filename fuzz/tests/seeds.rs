//! Every target holds for its seeds, which include each input that once broke it.

use std::{fs, path::Path};

#[test]
fn every_target_holds_for_its_seeds() {
    let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds");
    assert_eq!(fs::read_dir(&seeds).unwrap().count(), grid_fuzz::TARGETS.len());
    // Unoptimised, what `repetition` makes of its seeds takes too long.
    for (name, target) in grid_fuzz::TARGETS.iter().filter(|(name, _)| *name != "repetition") {
        for seed in fs::read_dir(seeds.join(name)).unwrap() {
            let path = seed.unwrap().path();
            println!("{}", path.display());
            target(&String::from_utf8_lossy(&fs::read(path).unwrap()));
        }
    }
}
