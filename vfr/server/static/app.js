// The frame round the pages: which one is open, the keys that work everywhere, and indexing.

import { get, Refusal } from "./api.js";
import { redo, showHistory, undo } from "./correcting.js";
import { followIndexing } from "./indexing.js";
import file from "./pages/file.js";
import files from "./pages/files.js";
import people from "./pages/people.js";
import person from "./pages/person.js";
import review from "./pages/review.js";
import search from "./pages/search.js";
import { button, empty, loadNames, sentence } from "./parts.js";
import { fill, h } from "./player.js";

const PAGES = { people, person, review, files, file, search };
const SECTIONS = { person: "people", file: "files" };
const main = document.querySelector("main");
let leaving = new AbortController();

// A page fills `root`. Its `signal` is aborted when it is left, and `on` listens until then.
async function open() {
  const [, name, query] = location.hash.match(/^(?:#\/(\w*)\??)?(.*)/);
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const on = (event, listener) => addEventListener(event, listener, { signal });
  const root = h(".page");
  fill(main, root);
  loadNames();
  for (const each of document.querySelectorAll("dialog")) each.close();
  for (const each of document.querySelectorAll("nav a")) each.ariaCurrent = each.hash === `#/${SECTIONS[name] ?? name}` ? "page" : null;
  try {
    if (!Object.hasOwn(PAGES, name)) return location.replace((await get("/files", { limit: 1 })).total ? "#/people" : "#/files");
    await PAGES[name](root, new URLSearchParams(query), { signal, on });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    fill(root, empty("This cannot be shown", sentence(error.message), button("Try again", open)));
  }
  if (signal.aborted) return;
  document.title = `${root.querySelector("h1, h2")?.textContent} · vfr`;
  if (!root.contains(document.activeElement)) main.focus({ preventScroll: true });
}

// The token has become a cookie, and need not stay in sight.
history.replaceState(null, "", `/${location.hash}`);
addEventListener("hashchange", open);
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox])") && event.target.value;
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && !event.repeat && !isTyping) {
    event.preventDefault();
    (event.shiftKey ? redo : undo)();
  }
});
document.querySelector("#history").addEventListener("click", showHistory);
open();
followIndexing();
