// Search by names or by a photo, and download the answer.

import { call, form, get } from "../api.js";
import { button, check, dropZone, empty, heading, link, nameForm, sentence } from "../parts.js";
import { fill, h } from "../player.js";
import { downloadButton, resultList, summary } from "../results.js";

const SWITCHES = { together: "Only together", likely: "Likely matches too", named: "Named people only" };

export default async function search(root, query, { on }) {
  const wanted = { name: query.getAll("name"), min_length: query.get("min_length") };
  for (const key in SWITCHES) wanted[key] = query.has(key);
  const [chips, answer] = [h(".tools"), h(".stack", { "aria-live": "polite" })];
  let [file, isEverybody, asked] = [null, false, 0];

  async function load(changes) {
    const turn = ++asked;
    history.replaceState(null, "", link("search", Object.assign(wanted, changes)));
    const chip = (text, remove) => h("button.chip", { type: "button", "aria-label": `Remove ${text}`, onclick: remove }, h("bdi", {}, text), " ✕");
    fill(chips,
      wanted.name.map((name) => chip(name, () => load({ name: wanted.name.filter((each) => each !== name) }))),
      file && chip(file.name, () => ((file = null), load())));
    const people = wanted.name.length + Boolean(file);
    if (!people && !isEverybody) {
      return fill(answer, empty("Whom are you looking for?", "Type a name or drop a photo. With several, you can ask for the moments that they share.", button("List everybody", () => ((isEverybody = true), load()))));
    }
    const own = { ...wanted, together: wanted.together && people > 1 };
    fill(answer, h("p.muted", {}, "Searching…"));
    const results = await (file ? call("POST", "/search", { query: own, body: form({ file }) }) : get("/search", own)).catch((error) => error);
    if (turn !== asked) return;
    if (results instanceof Error) return fill(answer, empty("That search did not work", sentence(results.message)));
    const isFound = results.some((each) => each.appearances.length);
    fill(answer,
      isFound && h(".row", {}, h("div", {}, h("h2", {}, summary(results))), downloadButton(own, file)),
      resultList(results, { labels: people !== 1 }),
      !isFound && empty("No match", wanted.likely ? "" : "Likely matches may find weaker ones."));
  }

  const addName = (name, input) => ((input.value = ""), load({ name: [...new Set([...wanted.name, name])] }));
  const length = h("input.short", { value: wanted.min_length, inputmode: "decimal", placeholder: "0", onchange: () => load({ min_length: length.value }) });
  on("changed", () => load());
  fill(root, heading("Search"),
    h("section.card.stack", {},
      h(".asking", {}, nameForm(addName, { placeholder: "A name", verb: "Search" }), dropZone("Drop a photo here, or choose one", (own) => ((file = own), load()))),
      chips,
      h(".tools", {}, Object.entries(SWITCHES).map(([key, text]) => check(text, { checked: wanted[key], onchange: ({ target }) => load({ [key]: target.checked }) })),
        h("label.check", {}, "At least", length, "seconds"))),
    answer);
  await load();
}
