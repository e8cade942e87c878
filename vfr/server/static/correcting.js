// Corrections: each says what it did, and can be undone at once or from the history.

import { call, get, portrait } from "./api.js";
import { button, counted, dialog, empty, face, link, loadNames, nameForm, toast } from "./parts.js";
import { clock, fill, h } from "./player.js";

const WORDS = { moved: "Moved", merged: "Merged", ignored: "Hidden", "not a face": "Not a face", erased: "Erased for good" };

function words({ kind, name, people }) {
  if (kind === "enrolled") return `Added ${name ?? counted(people.length, "person", "people")}`;
  if (kind === "renamed") return `Renamed ${people.join(" to ")}`;
  if (kind === "joined") return `Merged ${people.join(" into ")}`;
  return WORDS[kind] ?? `${kind === "is" ? "Named" : "Not"} ${name}`;
}

// The page that is open shows itself again.
export function changed() {
  loadNames();
  dispatchEvent(new Event("changed"));
}

// Gives nothing if the user thinks better of it.
export async function correct(action, ids, more = {}, { quietly = false } = {}) {
  const send = (ask) => call("POST", "/corrections", { body: { action, ids, ask, ...more } });
  const made = await send(true).catch((error) => (error.person ? renameOr(error.person, more.name, () => send(false)) : Promise.reject(error)));
  if (!made) return;
  const { found = [], doubted = [] } = made;
  const text = [
    made.tracks ? `${words(made)}: ${counted(made.tracks, "track")}` : words(made),
    found.length > 0 && `${counted(found.length, "more appearance")} found`,
    doubted.length > 0 && `${counted(doubted.length, "other")} now in doubt`,
  ];
  toast(text.filter(Boolean).join(" · "), [
    found.length > 0 && button("Check", () => checkFound(found)),
    doubted.length > 0 && h("a.button", { href: "#/review" }, "Review"),
    button("Undo", () => undo(made.number)),
  ]);
  if (!quietly) changed();
  return made;
}

async function renameOr(person, name, nameThem) {
  const answer = await dialog(`This looks like ${person}`, (close) => [
    h("p", {}, `Is ${name} a new name for ${person}, or is this somebody else?`),
    h(".tools", {}, button(`Rename ${person}`, () => close("rename")), button("Somebody else", () => close("other"))),
  ]);
  if (answer !== "rename") return answer && nameThem();
  await call("PATCH", "/people", { body: { name: person, new_name: name } });
  return (await get("/corrections", { limit: 1 }))[0];
}

function checkFound(found) {
  const tile = ({ id, name }) => {
    const own = h(".tile", {}, face(portrait(id), name), button(`Not ${name}`, () => correct("reject", [id], { name }).then(() => own.remove())));
    return own;
  };
  return dialog("Also found", () => h(".grid.small", {}, found.map(tile)));
}

export async function undo(number) {
  number ??= (await get("/corrections", { limit: 1 }))[0]?.number;
  if (!number) return toast("There is nothing to undo.");
  toast(`Undone: ${words(await call("DELETE", `/corrections/${number}`))}`, button("Redo", redo));
  changed();
}

export async function redo() {
  const made = await call("POST", "/corrections/redo");
  toast(`Redone: ${words(made)}`, button("Undo", () => undo(made.number)));
  changed();
}

export function showHistory() {
  const list = h(".rows");
  async function load() {
    const facts = (each) => [each.tracks && counted(each.tracks, "track"), each.time && new Date(1000 * each.time).toLocaleString()];
    const row = (each) => h(".row", {},
      h("div", {}, h("b", {}, words(each)), h("p.muted", {}, facts(each).filter(Boolean).join(" · "))),
      each.kind !== "erased" && button("Undo", () => undo(each.number).then(load)));
    const made = await get("/corrections");
    fill(list, made.length ? made.map(row) : empty("Nothing to undo", "Every name and correction will be listed here."));
  }
  load();
  return dialog("History", () => [h(".tools", {}, button("Redo", () => redo().then(load))), list]);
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
