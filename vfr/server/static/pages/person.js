// Every appearance of a person, or of a group that has no name.

import { call, enrolled, get, portrait } from "../api.js";
import { askName, correct } from "../correcting.js";
import { button, counted, dialog, empty, face, heading, link, nameForm, Selection, sentence, toast } from "../parts.js";
import { fill, h } from "../player.js";
import { downloadButton, resultList, summary } from "../results.js";

export default async function person(root, query, { on }) {
  const [name, id] = [query.get("name"), query.get("id")];
  const [wanted, shown] = [name ? { name } : { id }, { count: 150 }];
  const selection = new Selection((chosen) => {
    const ids = chosen.map((each) => each.id);
    return [
      name && button("Confirm", () => correct("name", ids, { name }), "primary"),
      name ? button(`Not ${name}`, () => correct("reject", ids, { name })) : button("Split off", () => correct("split", ids), "primary"),
      button("Name…", () => askName(ids)),
      button("Hide", () => correct("ignore", ids)),
      button("Not a face", () => correct("not-a-face", ids)),
    ];
  });

  async function load() {
    const isIndexed = (await get("/files", { limit: 1 })).total > 0;
    const results = isIndexed || id ? await get("/search", { ...wanted, likely: true }) : [];
    const first = results[0]?.appearances[0];
    const go = (page, to) => () => (location.hash = link(page, to));
    const tools = name
      ? [button("Rename…", () => rename(name)), button("Forget…", () => forget(name), "danger")]
      : [nameForm((name) => correct("name", [id], { name }, { quietly: true }).then((made) => made && go("person", { name })()), { verb: "Name" }),
        button("Hide", () => correct("ignore", [id], {}, { quietly: true }).then(go("people")))];
    const top = heading(name ?? "Unnamed", summary(results), tools, first && downloadButton(wanted));
    top.prepend(face(name ? enrolled(name) : portrait(first.id)));
    selection.clear();
    fill(root, top, resultList(results, { selection, shown }), !first && empty("Not found in the footage", "They will be looked for in whatever is indexed later."), selection.bar);
  }

  // An undone naming takes the person with it.
  on("changed", () => load().catch(() => location.replace("#/people")));
  await load();
}

function rename(name) {
  const save = (new_name) => call("PATCH", "/people", { body: { name, new_name } }).then(() => location.replace(link("person", { name: new_name })));
  return dialog("Rename", () => nameForm(save, { value: name, verb: "Rename", exact: true }));
}

async function forget(name) {
  const { people, files, erased, doubtful, unreached } = await get("/people/erasure", { name });
  const also = new Set();
  const tick = (id) => h("input.tick", { type: "checkbox", "aria-label": "Erase this face too", onchange: ({ target }) => also[target.checked ? "add" : "delete"](id) });
  const faces = (ids, more) => h(".grid.small.faces", {}, ids.map((id) => h(".tile", {}, face(portrait(id)), more?.(id))));
  const isSure = await dialog(`Forget ${name}?`, (close) => [
    h("p", {}, `This erases ${people.join(" and ")} for good: the name, the enrolled faces, and ${counted(erased.length, "appearance")} in ${counted(files, "file")}. It cannot be undone, and indexing the same files again will not bring them back. Your footage itself is not changed.`),
    h(".tools", {}, button("Cancel", () => close(false)), button("Forget for good", () => close(true), "danger")),
    unreached.map((each) => h("p.notice", {}, `${sentence(each)}.`)),
    doubtful.length > 0 && [h("h3", {}, `These may be ${name}, and stay unless you tick them`), faces(doubtful, tick)],
    erased.length > 0 && [h("h3", {}, "These will go"), faces(erased)],
  ]);
  if (!isSure) return;
  const done = await call("DELETE", "/people", { query: { name, also: [...also] } });
  toast(`Erased ${name}, and ${counted(done.tracks, "track")} in ${counted(done.files, "file")}`);
  location.replace("#/people");
}
