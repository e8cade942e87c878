// Corrections: each says what it did, and can be undone at once or from the history.

import { call, get } from "./api.js";
import { button, counted, dialog, empty, face, link, loadNames, nameForm, toast } from "./parts.js";
import { clock, fill, h } from "./player.js";

const WORDS = { moved: "Moved", merged: "Merged", ignored: "Hidden", "not a face": "Not a face" };
const words = ({ kind, name }) => WORDS[kind] ?? `${kind === "is" ? "Named" : "Not"} ${name}`;

// The page that is open shows itself again.
export function changed() {
  loadNames();
  dispatchEvent(new Event("changed"));
}

export async function correct(action, ids, more = {}, { quietly = false } = {}) {
  const made = await call("POST", "/corrections", { body: { action, ids, ...more } });
  toast(`${words(made)}: ${counted(made.tracks, "track")}`, button("Undo", () => undo(made.number)));
  if (!quietly) changed();
  return made;
}

export async function undo(number) {
  number ??= (await get("/corrections", { limit: 1 }))[0]?.number;
  if (!number) return toast("There is nothing to undo.");
  toast(`Undone: ${words(await call("DELETE", `/corrections/${number}`))}`);
  changed();
}

export function showHistory() {
  const list = h(".rows");
  async function load() {
    const row = (each) => h(".row", {},
      h("div", {}, h("b", {}, words(each)), h("p.muted", {}, counted(each.tracks, "track"), each.time && ` · ${new Date(1000 * each.time).toLocaleString()}`)),
      button("Undo", () => undo(each.number).then(load)));
    const made = await get("/corrections");
    fill(list, made.length ? made.map(row) : empty("Nothing to undo", "Every name and correction will be listed here."));
  }
  load();
  return dialog("History", () => list);
}

export const askName = (ids) => dialog("Who is this?", (close) => nameForm((name) => correct("name", ids, { name }).then(close), { verb: "Name" }));

// For one face of a file.
export function correctFace(each) {
  return dialog(each.name ?? "Who is this?", (close) => {
    const whole = h("input", { type: "checkbox" });
    const act = (action, more) => correct(action, [whole.checked ? each.group : each.id], more).then(close);
    const guess = each.name ?? (each.enrolled && each.label.slice(0, -1));
    const page = each.name ? link("person", { name: each.name }) : each.group && link("person", { id: each.group });
    return [
      nameForm((name) => act("name", { name }), { placeholder: each.name ? "Another name" : "Add a name", verb: "Name" }),
      h(".row", {}, face(each.portrait, "As seen"), each.enrolled && face(each.enrolled, "As enrolled"),
        h("div", {}, each.end > 0 && h("p", {}, `${clock(each.start)} – ${clock(each.end)}`), page && h("a", { href: page, onclick: () => close() }, "All appearances"))),
      each.group && h("label.check", {}, whole, "Apply to the whole group of this face, in every file"),
      h(".tools", {},
        guess && !each.confirmed && button(`Yes, ${guess}`, () => act("name", { name: guess })),
        guess && button(`Not ${guess}`, () => act("reject", { name: guess })),
        button("Hide", () => act("ignore")),
        button("Not a face", () => act("not-a-face"))),
    ];
  });
}
