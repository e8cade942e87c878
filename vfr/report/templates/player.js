// One clip: its picture with boxes and names, its appearances, and a timeline lane a person.
// The offline report and the server's pages share it. Text only ever goes in as text.

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
const TICK_PIXELS = 80;
const CLOSEST_VIEW_SECONDS = 10;
// Players round times, and could show the frame before an appearance's first.
const NUDGE = 0.01;

// An element from "tag.class.class", attributes or `on…` handlers, and children.
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export function clock(time, decimals = 2) {
  const seconds = Number(time.toFixed(decimals));
  const minutes = Math.floor(seconds / 60);
  const rest = (seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

export function duration(seconds) {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(Math.round(seconds) / 60);
  const two = (number) => String(number % 60).padStart(2, "0");
  return minutes < 60 ? `${minutes} min ${two(Math.round(seconds))} s` : `${Math.floor(minutes / 60)} h ${two(minutes)} min`;
}

export const percent = (share) => `${Math.round(100 * share)}%`;
export const chance = (share) => (share == null ? "" : share >= 0.995 ? ">99%" : percent(share));
export const sureness = (each) => (each.confirmed ? "confirmed" : chance(each.confidence) + (each.inferred ? ", from other shots" : ""));
export const bare = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase().trim();

const lasts = (each) => each.end - each.start;
const span = (each) => `${clock(each.start)} – ${clock(each.end)}`;
const label = (each) => h("b.name", {}, h("bdi", {}, each.label));

function boxAt(boxes, time) {
  const next = boxes.findIndex((row) => row[0] > time);
  const [from, to] = next < 0 ? [boxes.at(-1), boxes.at(-1)] : [boxes[Math.max(next - 1, 0)], boxes[next]];
  const share = to[0] > from[0] ? (time - from[0]) / (to[0] - from[0]) : 0;
  return [1, 2, 3, 4].map((at) => from[at] + share * (to[at] - from[at]));
}

export class Player {
  #time = 0;
  #chosen = null; // a track
  #views = new Map(); // by appearance: its match and its bar
  #boxes = new Map(); // by appearance in view

  // With `onFace`, a click on a face or its name calls that with its appearance.
  constructor(root, clip, onFace) {
    const [width, height] = clip.size;
    Object.assign(this, { root, clip, onFace, origin: clip.screen.origin ?? 0 });
    this.video = clip.screen.picture ? null : h("video", { controls: true, playsinline: true, preload: "metadata" });
    this.overlay = h(".boxes");
    const shown = this.video ?? h("img", { src: clip.screen.picture, alt: "The picture" });
    const picture = h(".picture", { style: { "--shape": width / height || 16 / 9 } }, shown, this.overlay);
    this.screen = h(".screen", {}, picture);
    this.list = h(".list");
    this.count = h("span.muted");
    this.lanes = h(".lanes");
    this.playhead = h(".playhead");
    const matches = h(".matches", {}, h(".bar-of-tools", {}, h("h3", {}, "Appearances ", this.count)), this.list);
    fill(root, h(".stage", {}, this.screen, matches), clip.duration > 0 && this.#timeline());
    shown.addEventListener("click", (event) => this.#hit(event));
    if (this.video) this.#follow(this.video);
    this.update(clip);
  }

  // Shows other appearances of the same clip, and leaves the video as it is.
  update(clip) {
    this.clip = clip;
    const people = [...Map.groupBy(clip.appearances, (each) => each.person)].sort(([a], [b]) => a - b).map(([, own]) => own);
    this.#views = new Map(clip.appearances.map((each) => [each, [this.#match(each), this.#bar(each)]]));
    this.#boxes.clear();
    fill(this.overlay);
    this.count.textContent = clip.appearances.length;
    const legend = h(".legend.muted", {}, ["Seen", "Enrolled"].map((text) => h("span", {}, text)));
    const nobody = h("p.muted", {}, `No face was found${clip.message ? " in the part that could be read" : ""}.`);
    fill(this.list, people.length ? legend : nobody, people.flat().map((each) => this.#views.get(each)[0]));
    if (this.axis) fill(this.lanes, this.axis, this.#shots(), people.map((own) => this.#lane(own)), this.playhead);
    this.#show(this.#time);
  }

  seek(time) {
    this.wanted = time;
    if (this.video?.readyState) this.#place();
    this.#show(time);
    this.screen.scrollIntoView({ block: "nearest" });
  }

  // Goes to an appearance, and singles it out in the picture, the list and the timeline.
  choose(each) {
    this.#chosen = each.track;
    this.seek(this.clip.duration ? each.start + NUDGE : 0);
    for (const view of this.#views.get(each)) {
      const pane = view.closest(".list, .timeline");
      if (!pane) continue;
      const [inner, outer] = [view, pane].map((own) => own.getBoundingClientRect());
      const isSeen = inner.top >= outer.top + 28 && inner.bottom <= outer.bottom;
      if (!isSeen) pane.scrollBy(0, inner.top - outer.top - (outer.height - inner.height) / 2);
    }
  }

  // Chromium learns the true end of an MP4 that starts late only bit by bit.
  #place() {
    this.isShort = this.origin + this.wanted > this.video.duration;
    this.video.currentTime = this.origin + this.wanted;
  }

  #follow(video) {
    const show = () => video.readyState && this.#show(Math.max(video.currentTime - this.origin, 0));
    const whilePlaying = () => {
      show();
      if (!video.paused && video.isConnected) requestAnimationFrame(whilePlaying);
    };
    this.wanted = 0;
    video.addEventListener("durationchange", () => this.isShort && this.#place());
    video.addEventListener("loadedmetadata", () => this.#place());
    video.addEventListener("timeupdate", show);
    video.addEventListener("play", whilePlaying);
  }

  #show(time) {
    this.#time = time;
    // A still stands for the first frame only.
    const pictured = this.video ? time : 0;
    const isAt = (each, when) => !this.clip.duration || (each.start <= when + 1e-3 && when + 1e-3 < each.end);
    for (const [each, views] of this.#views) {
      const isNow = this.clip.duration ? isAt(each, time) : each.track === this.#chosen;
      for (const view of [views[0].firstChild, views[1]]) view.classList.toggle("now", isNow);
      if (isAt(each, pictured)) this.#draw(each, pictured);
      else if (this.#boxes.has(each)) {
        this.#boxes.get(each).remove();
        this.#boxes.delete(each);
      }
    }
    if (!this.timeline) return;
    this.playhead.style.setProperty("--played", Math.min(time / this.clip.duration, 1));
    const { scrollLeft, scrollWidth, clientWidth } = this.timeline;
    const left = this.playhead.offsetLeft - scrollLeft;
    if (scrollWidth > clientWidth && (left < this.axis.firstChild.offsetWidth || left > clientWidth - 8)) this.#centre();
  }

  #draw(each, time) {
    if (!this.#boxes.has(each)) {
      const tag = this.onFace ? h("button.tag", { title: "Correct this face", onclick: () => this.onFace(each) }) : h("span.tag");
      const box = h(".box", { "data-label": each.label, style: { "--colour": each.colour } }, fill(tag, h("bdi", {}, each.label)));
      this.#boxes.set(each, this.overlay.appendChild(box));
    }
    const [box, [x, y, width, height], [across, down]] = [this.#boxes.get(each), boxAt(each.boxes, time), this.clip.size];
    const share = (part, whole) => `${(100 * part) / whole}%`;
    Object.assign(box.style, { left: share(x, across), top: share(y, down), width: share(width, across), height: share(height, down) });
    box.classList.toggle("chosen", each.track === this.#chosen);
    box.classList.toggle("high", y < 0.25 * down && y < down - y - height);
    box.classList.toggle("right", x + width / 2 > 0.66 * across);
  }

  // Boxes let clicks through, or a close-up would cover the video's own controls.
  #hit(event) {
    for (const [each, box] of this.onFace ? this.#boxes : []) {
      const { left, right, top, bottom } = box.getBoundingClientRect();
      if (left < event.clientX && event.clientX < right && top < event.clientY && event.clientY < bottom) {
        event.preventDefault();
        return this.onFace(each);
      }
    }
  }

  #match(each) {
    const face = (kind, src, alt) => h(`img.face.${kind}`, { src, alt, loading: "lazy" });
    const button = h("button.match", { "data-track": each.track, style: { "--colour": each.colour }, onclick: () => this.choose(each) },
      face("seen", each.portrait, "As seen"),
      each.enrolled ? face("enrolled", each.enrolled, "As enrolled") : h("span.face.nobody", { "aria-hidden": "true" }, each.name ? "" : "?"),
      h("span.about", {}, label(each), this.clip.duration > 0 && h("span.muted", {}, span(each)),
        each.name ? h("span.confidence", { title: "Confidence" }, sureness(each)) : h("span.reason.muted", {}, each.enrolled ? "likely" : each.reason)));
    const correct = this.onFace && h("button.correct", { "aria-label": `Correct ${each.label}`, onclick: () => this.onFace(each) }, "Correct");
    return h(".entry", { "data-label": each.label }, button, correct);
  }

  #placed(each) {
    return { left: `${(100 * each.start) / this.clip.duration}%`, width: `${(100 * lasts(each)) / this.clip.duration}%` };
  }

  // The list has the same appearances, so the keyboard need not pass through these too.
  #bar(each) {
    const title = `${each.label}, ${span(each)}`;
    return h("button.bar", { "data-track": each.track, title, tabindex: -1, style: this.#placed(each), onclick: () => this.choose(each) });
  }

  #lane(own) {
    const seconds = own.reduce((sum, each) => sum + lasts(each), 0);
    const longest = own.reduce((best, each) => (lasts(each) > lasts(best) ? each : best));
    return h(".lane", { "data-label": longest.label, style: { "--colour": longest.colour } },
      h(".who", {}, h("img.face", { src: longest.portrait, alt: "", loading: "lazy" }), label(longest), " ",
        h("span.muted", { title: "Screen time" }, duration(seconds)), " ",
        h("span.share.muted", { title: "Share of the clip" }, percent(seconds / this.clip.duration))),
      h(".rail", {}, own.map((each) => this.#views.get(each)[1])));
  }

  #shots() {
    const shots = this.clip.shots ?? [];
    const shot = (each, at) => h("button.shot", { title: `Shot ${at + 1}, ${span(each)}`, tabindex: -1, style: this.#placed(each), onclick: () => this.seek(each.start + NUDGE) });
    return shots.length > 1 && h(".shots", {}, h(".who.muted", {}, `${shots.length} shots`), h(".rail", {}, shots.map(shot)));
  }

  #timeline() {
    const [whole, rail] = [this.clip.duration, h(".rail")];
    this.axis = h(".axis", {}, h(".who.muted", {}, "Screen time"), rail);
    const onclick = ({ target, offsetX }) => target.matches(".rail") && this.seek((whole * offsetX) / target.clientWidth);
    this.timeline = h(".timeline", { onclick }, this.lanes);
    new ResizeObserver(() => {
      const least = (TICK_PIXELS * whole) / rail.clientWidth;
      const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? least;
      const tick = (_, at) => h("span", { style: { left: `${(100 * at * step) / whole}%` } }, clock(at * step, step < 1 ? 1 : 0));
      fill(rail, Array.from({ length: Math.ceil(whole / step - 0.5) }, tick));
      this.timeline.style.setProperty("--step", `${(100 * step) / whole}%`);
    }).observe(rail);
    const oninput = ({ target }) => {
      this.timeline.style.setProperty("--zoom", Math.max(whole / CLOSEST_VIEW_SECONDS, 4) ** target.value);
      this.#centre();
    };
    const zoom = h("input.zoom", { type: "range", min: 0, max: 1, step: 0.02, value: 0, oninput });
    return [h(".bar-of-tools", {}, h("h3", {}, "Timeline"), h("label.muted", {}, "Zoom ", zoom)), this.timeline];
  }

  #centre() {
    this.timeline.scrollLeft = this.playhead.offsetLeft - (this.timeline.clientWidth + this.axis.firstChild.offsetWidth) / 2;
  }
}
