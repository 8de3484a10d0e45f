// wit/gate.wit describes all that a gate can ask for. Its kebab-case names are camelCase here.

import { settings } from "grid:gate/context@0.1.1";
import { changedFiles } from "grid:gate/work@0.1.1";

/**
 * @param {{card: {sections: {heading: string, text: string}[]}}} move
 * @returns {{tag: "allow"} | {tag: "warn" | "block", val: {reason: string, fix: string}}}
 */
export function check({ card }) {
  const { heading } = JSON.parse(settings());
  console.log(`changed files: ${changedFiles().length}`);
  if (card.sections.some((one) => one.heading.toLowerCase() === heading.toLowerCase() && one.text.trim())) {
    return { tag: "allow" };
  }
  return { tag: "block", val: { reason: `the card has no ${heading} section`, fix: `add ## ${heading} to the card` } };
}
