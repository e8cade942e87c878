// Named people and unnamed groups, by screen time.

import { call, enrolled, form, get, portrait } from "../api.js";
import { askName, changed, correct, undo } from "../correcting.js";
import { areYouSure, button, counted, dialog, dropZone, empty, extent, face, filterBox, heading, link, nameForm, Selection, sentence, toast } from "../parts.js";
import { fill, h } from "../player.js";

const PAGE = 60;
const KINDS = { all: "All", named: "Named", unnamed: "Unnamed", hidden: "Hidden" };
const NOBODY = {
  all: ["Nobody yet", "People appear here as footage is indexed.", h("a.button.primary", { href: "#/files" }, "Add footage")],
  named: ["Nobody has a name yet", "Type one under any face, or add a person from a photo."],
  unnamed: ["Everybody has a name"],
  hidden: ["Nothing is hidden", "Tick a face and choose Hide to leave it out of every answer."],
};

export default async function people(root, query, { on }) {
  const wanted = { show: Object.hasOwn(KINDS, query.get("show")) ? query.get("show") : "all", text: "", limit: PAGE };
  const [selection, body] = [new Selection(actions), h(".stack")];
  const top = heading("People", " ", filterBox("Find a name", (text) => load({ text, limit: PAGE })), button("Add from a photo", addPerson));
  const tab = ([show, text]) => h("a", { href: link("people", { show }), "aria-current": show === wanted.show && "true" }, text);
  let asked = 0;

  async function load(changes) {
    const turn = ++asked;
    const { total, items } = await get("/groups", Object.assign(wanted, changes));
    if (turn !== asked) return;
    // After one name is typed, the next field is ready for the next.
    const typing = [...body.querySelectorAll(".naming input")].indexOf(document.activeElement);
    selection.clear();
    top.querySelector("p").textContent = `${counted(total, "face")}, longest in view first`;
    fill(body,
      total ? h(".grid", {}, items.map((each) => tile(each, selection))) : empty(...(wanted.text ? ["Nobody has that name"] : NOBODY[wanted.show])),
      total > items.length && button("Show more", () => load({ limit: wanted.limit + 4 * PAGE }), "more"));
    body.querySelectorAll(".naming input")[typing]?.focus();
  }

  on("changed", () => load());
  on("indexing", ({ detail }) => (detail.hasEnded || (detail.hasNews && body.querySelector(".empty"))) && !selection.items.size && !document.activeElement.value && load());
  fill(root, top, h(".tabs", {}, Object.entries(KINDS).map(tab)), body, selection.bar);
  await load();
}

function tile(each, selection) {
  const { name, group, seconds, tracks, cover, hidden_by, likely } = each;
  const [title, size] = [name ?? "this unnamed group", tracks ? extent(seconds, tracks) : "Not seen yet"];
  return h(".tile", { "data-group": group },
    h("a", { href: link("person", name ? { name } : { id: group }), "aria-label": `Open ${title}, ${size}` }, face(cover ? portrait(cover) : enrolled(name))),
    !hidden_by && selection.box(each, title),
    hidden_by ? button("Show again", () => undo(hidden_by)) : name ? h("b.name", {}, h("bdi", {}, name)) : nameForm((name) => correct("name", [group], { name })),
    h("span.muted", {}, size, likely && [" · ", h("bdi", {}, likely), "?"]));
}

function actions(tiles) {
  const names = tiles.map((each) => each.name).filter(Boolean);
  const groups = tiles.filter((each) => !each.name).map((each) => each.group);

  async function merge() {
    if (!names.length) return correct("merge", groups);
    const [name, ...others] = names;
    const warning = `${others.join(" and ")} will become ${name}, with all their enrolled faces.`;
    if (others.length && !(await areYouSure(`Merge into ${name}?`, warning, "Merge"))) return;
    for (const other of others) await call("PATCH", "/people", { body: { name: other, new_name: name, merge: true } });
    return groups.length ? correct("name", groups, { name }) : changed();
  }

  async function deny(action) {
    const found = names.length ? await get("/search", { name: names }) : [];
    const theirs = found.flatMap((file) => file.appearances.map((each) => each.id));
    return groups.length + theirs.length ? correct(action, [...groups, ...theirs]) : toast("There is nothing of them in the footage.");
  }

  return [
    tiles.length > 1 && button(names.length ? `Merge into ${names[0]}` : "Merge", merge, "primary"),
    !names.length && button("Name…", () => askName(groups)),
    button("Hide", () => deny("ignore")),
    !names.length && button("Not a face", () => deny("not-a-face")),
  ];
}

function addPerson() {
  return dialog("Add a person from a photo", (close) => {
    const [chosen, doubt] = [h("p.muted", {}, "The photo is not kept; only the face is."), h(".stack")];
    let file;
    async function enroll(name, more = {}) {
      if (!file) return fill(doubt, h("p.notice", {}, "Choose a photo first."));
      const result = await call("POST", "/people", { body: form({ file, name, ...more }) });
      if (result.faces || result.status === "known") return close(), toast(`Added ${name}`), changed();
      const choice = (each) => h("button.choice", { type: "button", onclick: () => enroll(name, { face: each.face }) }, face(each.portrait, `Face ${each.face}`));
      const mayChoose = result.choices.length > 0 && !more.face;
      fill(doubt,
        h("p.notice", {}, mayChoose ? `Which face is ${name}?` : `${sentence(result.message.split(";")[0])}.`),
        h(".tools", {}, mayChoose ? result.choices.map(choice) : result.status === "unclear" && button("Save it anyway", () => enroll(name, { ...more, force: true }))));
      doubt.querySelector("button")?.focus();
    }
    const naming = nameForm((name) => enroll(name), { placeholder: "Their name", verb: "Add" });
    const onFile = (own) => ((file = own), (chosen.textContent = own.name), fill(doubt), naming.firstChild.focus());
    return [dropZone("Drop a photo here, or choose one", onFile), chosen, naming, doubt];
  });
}
