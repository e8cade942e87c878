// What several pages are made of.

import { address, get, Refusal } from "./api.js";
import { duration, fill, h } from "./player.js";

const TOAST_SECONDS = 9;
let toastTimer;

export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
export const extent = (seconds, count) => (seconds ? duration(seconds).replaceAll(" ", "\u00a0") : counted(count, "photo"));
export const fileName = (path) => path.split(/[\\/]/).at(-1);
// A recording's path, then those of its copies and proxies.
export const places = ({ source, copies = [], proxies = [] }) => [source, ...copies.map((path) => `copy: ${path}`), ...proxies.map((path) => `proxy: ${path}`)];
export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replaceAll("`", "");
export const link = (page, query) => address(`#/${page}`, query);
export const button = (text, onclick, kind = "") => h(`button.button${kind && `.${kind}`}`, { type: "button", onclick }, text);
export const face = (src, alt = "") => h("img.face", { src, alt, loading: "lazy" });
export const empty = (title, ...more) => h(".empty", {}, h("h2", {}, title), more.map((each) => (typeof each === "string" ? h("p.muted", {}, each) : each)));
export const heading = (title, note, ...tools) => h("header.heading", {}, h("div", {}, h("h1", {}, h("bdi", {}, title)), note && h("p.muted", {}, note)), h(".tools", {}, tools));
export const check = (text, attributes) => h("label.check", {}, h("input", { type: "checkbox", ...attributes }), text);

export function toast(text, action, isError = false) {
  const place = document.querySelector("#toast");
  fill(place, h(isError ? ".toast.error" : ".toast", {}, h("span", {}, text), action));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), 1000 * TOAST_SECONDS);
}

// Whatever the server refuses is said, wherever it was asked for.
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  const open = document.querySelector("dialog[open] .problem");
  if (open) open.textContent = sentence(event.reason.message);
  else toast(sentence(event.reason.message), null, true);
});

// `content` is given the function that closes it. The promise has what that was called with.
export function dialog(title, content) {
  return new Promise((resolve) => {
    const element = h("dialog", { "aria-label": title, onclose: () => (element.remove(), resolve()) });
    const close = (answer) => (resolve(answer), element.close());
    const cross = h("button.plain", { type: "button", "aria-label": "Close", onclick: () => close() }, "✕");
    fill(element, h("h2", {}, h("bdi", {}, title)), content(close), h("p.problem", { role: "alert" }), cross);
    document.body.append(element);
    element.showModal();
  });
}

// The safe answer has the focus.
export function areYouSure(title, warning, verb) {
  return dialog(title, (close) => [h("p", {}, warning), h(".tools", {}, button("Cancel", () => close(false)), button(verb, () => close(true), "danger"))]);
}

export async function loadNames() {
  const people = await get("/people");
  fill(document.querySelector("#names"), people.map(({ name }) => h("option", { value: name })));
}

// A name with completion. A name that differs from a known one only in its capitals is that one.
export function nameForm(onName, { text = "Name", placeholder = "Add a name", value, verb, exact } = {}) {
  const input = h("input", { list: "names", placeholder, value, "aria-label": text, required: true, maxlength: 200, autocomplete: "off", dir: "auto" });
  async function onsubmit(event) {
    event.preventDefault();
    const typed = input.value.trim();
    const known = [...document.querySelector("#names").options].map((each) => each.value);
    const name = exact || known.includes(typed) ? typed : (known.find((each) => each.toLowerCase() === typed.toLowerCase()) ?? typed);
    if (!name || input.readOnly) return;
    input.readOnly = true;
    await Promise.resolve(onName(name, input)).finally(() => (input.readOnly = false));
  }
  return h("form.naming", { onsubmit }, input, verb && h("button.button.primary", {}, verb));
}

// A place to drop a file or to choose one.
export function dropZone(text, onFile) {
  const input = h("input", { type: "file", accept: "image/*,video/*,.heic", onchange: () => take(input.files) });
  function take([file]) {
    if (file) onFile(file);
    input.value = "";
  }
  const over = (isOver) => (event) => (event.preventDefault(), zone.classList.toggle("over", isOver));
  const ondrop = (event) => (over(false)(event), take(event.dataTransfer.files));
  const zone = h("label.drop", { ondragover: over(true), ondragleave: over(false), ondrop }, input, text);
  return zone;
}

// Calls `show` once typing pauses.
export function filterBox(text, show) {
  let timer;
  const oninput = ({ target }) => (clearTimeout(timer), (timer = setTimeout(() => show(target.value.trim()), 200)));
  return h("input.filter", { type: "search", placeholder: text, "aria-label": text, oninput });
}

// The things that are ticked, and a bar of what can be done with them.
export class Selection {
  items = new Set();
  bar = h(".selection", { hidden: true, role: "toolbar", "aria-label": "Selected" });

  constructor(actions) {
    this.actions = actions;
  }

  box(item, text) {
    const onchange = ({ target }) => (this.items[target.checked ? "add" : "delete"](item), this.#show());
    return h("input.tick", { type: "checkbox", "aria-label": `Select ${text}`, onchange });
  }

  clear() {
    this.items.clear();
    for (const each of document.querySelectorAll(".tick:checked")) each.checked = false;
    this.#show();
  }

  #show() {
    const items = [...this.items];
    this.bar.hidden = !items.length;
    fill(this.bar, items.length > 0 && [h("b", {}, `${items.length} selected`), this.actions(items), button("Clear", () => this.clear())]);
  }
}
