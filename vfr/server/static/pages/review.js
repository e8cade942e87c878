// Doubtful matches, one at a time, each settled with one key.

import { enrolled, get, portrait } from "../api.js";
import { askName, correct, undo } from "../correcting.js";
import { button, counted, empty, extent, face, heading, link } from "../parts.js";
import { chance, fill, h } from "../player.js";

const BATCH = 50;

export default async function review(root, _, { on }) {
  const skipped = new Set();
  let keys = {};

  // Every answer teaches, so the order is worked out anew.
  async function load() {
    const all = await get("/review", { limit: BATCH + skipped.size });
    const doubts = all.filter((each) => !skipped.has(each.group));
    const left = doubts.length < BATCH ? counted(doubts.length, "doubtful match", "doubtful matches") : "Many doubtful matches";
    keys = { u: () => undo() };
    fill(root, heading("Review", doubts.length > 0 && `${left}, the most useful first`), doubts.length ? question(doubts[0]) : finished());
  }

  function finished() {
    if (skipped.size) return empty("Only skipped matches are left", button("Go through them again", () => (skipped.clear(), load())));
    return empty("Nothing to review", "When a face may or may not be somebody whom you have named, it waits for you here.", h("a.button", { href: "#/people" }, "See the people"));
  }

  function question({ group, name, confidence, seconds, tracks, appearances: [best, ...others] }) {
    // An answer counts only for the question that is showing.
    const only = (act) => async () => {
      if (keys !== own) return;
      keys = {};
      await act().catch((error) => ((keys = own), Promise.reject(error)));
    };
    const answers = {
      y: ["Yes", only(() => correct("name", [group], { name })), "primary"],
      n: ["No", only(() => correct("reject", [group], { name }))],
      o: ["Somebody else", () => askName([group])],
      x: ["Not a face", only(() => correct("not-a-face", [group]))],
      s: ["Skip", only(() => (skipped.add(group), load()))],
    };
    const own = (keys = { ...keys, ...Object.fromEntries(Object.entries(answers).map(([key, [, act]]) => [key, act])) });
    return h("section.card.question", {},
      h("h2", {}, "Is this ", h("bdi", {}, name), "?"),
      h(".pair", {},
        h("figure", {}, face(portrait(best), "As seen"), h("figcaption.muted", {}, "As seen")),
        h("figure", {}, face(enrolled(name, best), "As enrolled"), h("figcaption.muted", {}, "As enrolled"))),
      others.length > 0 && h(".tools", {}, others.map((each) => face(portrait(each), "Also in this group"))),
      h("p.muted", {}, `${chance(confidence)} likely · ${extent(seconds, tracks)} · `, h("a", { href: link("person", { id: group }) }, "Watch")),
      h(".tools", {}, Object.entries(answers).map(([key, [text, act, kind]]) => button([text, h("kbd", {}, key.toUpperCase())], act, kind))),
      h("p.muted", {}, h("kbd", {}, "U"), " undoes the last answer."));
  }

  on("changed", load);
  on("keydown", (event) => {
    const act = keys[event.key.toLowerCase()];
    if (!act || event.repeat || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    event.preventDefault();
    act();
  });
  await load();
}
