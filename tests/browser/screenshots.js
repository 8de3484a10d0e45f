// Takes a screenshot of every view and dialog, in both themes and at phone width.
// Usage: node tests/browser/screenshots.js <folder> [name…]

import { LOOKS, launch, signedIn, visit } from "./support/browser.js";
import { DIALOGS, fill, VIEWS } from "./support/busy.js";
import { Grid } from "./support/grid.js";

const [folder, ...only] = process.argv.slice(2);
const [grid, browser] = [new Grid(), await launch()];
try {
  await fill(grid);
  for (const [look, options] of Object.entries(LOOKS)) {
    const { page, faults } = await signedIn(browser, grid, options);
    const shots = Object.entries({ ...VIEWS, ...DIALOGS }).filter(([name]) => only.length === 0 || only.includes(name));
    for (const [name, shot] of shots) {
      const [address, key] = [shot].flat();
      await visit(page, address);
      if (key) await page.keyboard.press(key).then(() => page.waitForTimeout(300));
      await page.screenshot({ path: `${folder}/${name}-${look}.png` });
    }
    for (const fault of faults) console.error(fault);
  }
} finally {
  await browser.close();
  grid.remove();
}
