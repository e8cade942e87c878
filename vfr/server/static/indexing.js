// Follows the server's indexing, and tells the page that is open by an "indexing" event.

import { get } from "./api.js";
import { percent } from "./player.js";

const POLL_SECONDS = 0.7;
let timer;
export let indexing = { state: "idle" };

export async function followIndexing() {
  const before = indexing;
  indexing = await get("/indexing");
  const busy = document.querySelector("#busy");
  busy.hidden = indexing.state !== "running";
  busy.textContent = `Indexing ${percent(indexing.share)}`;
  const hasNews = ["state", "files", "done"].some((key) => before[key] !== indexing[key]);
  dispatchEvent(new CustomEvent("indexing", { detail: { hasNews, hasEnded: before.state === "running" && busy.hidden } }));
  clearTimeout(timer);
  if (!busy.hidden) timer = setTimeout(followIndexing, 1000 * POLL_SECONDS);
}
