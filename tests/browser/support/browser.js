// Real Chromium, signed in to a scratch Grid.

import { chromium } from "playwright-core";
import { onPath, PATIENCE } from "./grid.js";

export const DESKTOP = { viewport: { width: 1440, height: 900 } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
export const LOOKS = { light: DESKTOP, dark: { ...DESKTOP, colorScheme: "dark" }, phone: PHONE };

export function launch() {
  const executablePath = process.env.GRID_TEST_CHROMIUM ?? ["chromium", "chromium-browser"].map(onPath).find(Boolean);
  if (!executablePath) throw new Error("install Chromium, or name it in GRID_TEST_CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update"] });
}

/** A signed-in page. `faults` gathers uncaught errors and breaches of the content security policy. */
export async function signedIn(browser, grid, options = DESKTOP) {
  const context = await browser.newContext({ baseURL: grid.url, ...options });
  context.setDefaultTimeout(PATIENCE);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  context.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  const page = await context.newPage();
  await page.goto(grid.link());
  await page.locator("#columns").waitFor();
  return { context, page, faults };
}

export async function visit(page, address) {
  await page.goto(address);
  await page.locator("main[data-title]").waitFor();
}
