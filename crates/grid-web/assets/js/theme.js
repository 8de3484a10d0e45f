// Light or dark. The system decides until the reader chooses otherwise.

import { on } from "./dom.js";

const THEME = "grid.theme";
const root = document.documentElement;

function apply() {
  root.dataset.theme = localStorage.getItem(THEME) ?? "";
}

on("click", "[data-theme-switch]", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if ((root.dataset.theme || system) === system) localStorage.setItem(THEME, system === "dark" ? "light" : "dark");
  else localStorage.removeItem(THEME);
  apply();
});
addEventListener("storage", (event) => event.key === THEME && apply());
apply();
