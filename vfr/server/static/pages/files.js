// The footage: add a folder, watch it being indexed, and see what could not be read.

import { call, get, portrait } from "../api.js";
import { followIndexing, indexing } from "../indexing.js";
import { button, counted, dialog, empty, face, fileName, filterBox, heading, link, sentence } from "../parts.js";
import { duration, fill, h } from "../player.js";

const PAGE = 60;

export default async function files(root, _, { on }) {
  const wanted = { text: "", limit: PAGE };
  const [top, progress, list] = [h("div"), h("div"), h(".rows")];
  const tools = [filterBox("Find a file", (text) => load({ text, limit: PAGE })), button("Add footage", addFootage, "primary")];
  let asked = 0;

  async function load(changes) {
    const turn = ++asked;
    const { total, items } = await get("/files", Object.assign(wanted, changes));
    if (turn !== asked) return;
    const isStart = !total && !wanted.text;
    if (isStart) fill(top);
    else if (!top.firstChild) fill(top, heading("Files", " ", tools));
    top.querySelector("p")?.replaceChildren(counted(total, "file"));
    list.classList.toggle("card", total > 0);
    fill(list, items.map(row), total > items.length && button("Show more", () => load({ limit: wanted.limit + 4 * PAGE }), "more"));
    if (isStart && indexing.state !== "running") fill(list, welcome());
    else if (!total && wanted.text) fill(list, empty("No file has that in its path"));
  }

  const showProgress = progressCard(progress);
  on("indexing", ({ detail }) => (showProgress(), detail.hasNews && load()));
  fill(root, top, progress, list);
  showProgress();
  await load();
}

function welcome() {
  return empty("Who is in your footage, and when?",
    "Add a folder of videos or photos. vfr finds the faces and sorts them by person, and you give the names. Your files are only read, and nothing leaves this machine.",
    button("Add footage", addFootage, "primary"));
}

function row({ id, source, problem, is_waiting, duration: seconds, cover }) {
  const title = h("bdi", {}, fileName(source));
  return h(".row", {},
    cover ? face(portrait(cover)) : h("span.face.nobody", { "aria-hidden": "true" }, problem && !is_waiting && "!"),
    h("div", {}, h("b", {}, id ? h("a", { href: link("file", { id }) }, title) : title), h("p.muted.path", {}, h("bdi", {}, source)),
      problem && !is_waiting && h("p.doubtful", {}, sentence(problem))),
    h("span.muted.aside", {}, is_waiting ? "Not read yet" : id && (seconds ? duration(seconds) : "Photo")));
}

// Its parts stay in place, so that the focus does too.
function progressCard(place) {
  const [title, note, bar] = [h("h2"), h("p.muted", { role: "status" }), h("progress", { max: 1, "aria-label": "Indexing" })];
  const cancel = button("Cancel", () => call("DELETE", "/indexing").then(followIndexing));
  const onward = h("a.button.primary", { href: "#/people" }, "Name the people");
  fill(place, h("section.card.progress", {}, h(".row", {}, h("div", {}, title, note), cancel, onward), bar));
  return () => {
    const { state, files, done, share, seconds_left: left, unread, error } = indexing;
    const [headline, detail] = {
      idle: [],
      running: ["Indexing", files ? `${done} of ${counted(files, "file")}${left ? `, about ${duration(left)} left` : ""}. The other pages work meanwhile.` : "Looking for footage…"],
      done: ["Indexed", `${counted(files ?? 0, "new file")}.${unread ? ` ${unread} could not be read whole, and ${unread === 1 ? "is" : "are"} listed first.` : ""}`],
      cancelled: ["Cancelled", `${done} of ${counted(files ?? 0, "file")} read. Add the same folder again to go on.`],
      failed: ["Indexing failed", error && sentence(error)],
    }[state];
    place.hidden = state === "idle";
    title.textContent = headline;
    note.textContent = detail;
    bar.value = share ?? 0;
    bar.hidden = cancel.hidden = state !== "running";
    onward.hidden = state !== "done";
  };
}

async function addFootage() {
  const { folders: roots } = await get("/folders");
  return dialog("Add footage", (close) => {
    const body = h(".stack");
    async function browse(path) {
      const here = await get("/folders", { path });
      const entry = (text, to) => h("button.folder", { type: "button", onclick: () => browse(to) }, h("bdi", {}, text));
      const start = () => call("POST", "/indexing", { body: { path } }).then(close).then(followIndexing);
      fill(body,
        h("p.path", {}, h("bdi", {}, here.path ?? "Choose a folder")),
        h(".folders", {}, path && (here.parent || roots.length > 1) && entry("↑ Up", here.parent), here.folders.map((each) => entry(path ? `${fileName(each)}/` : each, each))),
        path && h("p.muted", {}, `${counted(here.files, "video or photo", "videos or photos")} here${here.folders.length ? ", and whatever is in its folders" : ""}.`),
        path && h(".tools", {}, button("Index this folder", start, "primary")),
        h("p.muted", {}, "For footage elsewhere, start the server as “vfr serve FOLDER”."));
      body.querySelector(".primary, .folder").focus();
    }
    browse(roots.length === 1 ? roots[0] : null);
    return body;
  });
}
