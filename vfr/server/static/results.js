// A search's answer: appearances by file, each a click from playing, and the ways to download it.

import { form, portrait, request } from "./api.js";
import { button, check, counted, dialog, extent, face, fileName, link, places, toast } from "./parts.js";
import { clock, fill, h, sureness } from "./player.js";

const SHOWN_AT_ONCE = 150;
const FORMATS = {
  Tables: { csv: "Appearances (CSV)", cast: "Cast of each file (CSV)", totals: "Screen time totals (CSV)", json: "JSON lines", mot: "Boxes (MOTChallenge)" },
  "For editors": { otio: "OpenTimelineIO", xml: "Premiere or Resolve XML", fcpxml: "Final Cut Pro", edl: "EDL" },
  "To watch": { supercut: "Supercut (MP4)", annotate: "Videos with names (MP4)", vtt: "Subtitles (WebVTT)", srt: "Subtitles (SubRip)", report: "Offline report" },
};

export function summary(results) {
  const all = results.flatMap((each) => each.appearances);
  const seconds = all.reduce((sum, each) => sum + each.end - each.start, 0);
  const files = results.filter((each) => each.appearances.length).length;
  return `${counted(all.length, "appearance")} in ${counted(files, "file")}${seconds ? ` · ${extent(seconds)}` : ""}`;
}

export function resultList(results, { selection, labels, shown = { count: SHOWN_AT_ONCE } } = {}) {
  const root = h(".results");
  const tile = (file, each) => {
    const when = file.duration ? clock(each.start, 1) : "Photo";
    return h(each.name || !each.label.endsWith("?") ? ".tile" : ".tile.likely", {},
      h("a", { href: link("file", { id: file.id, at: each.id }), "aria-label": `Play ${each.label} in ${fileName(file.source)}, ${when}` }, face(portrait(each.id))),
      selection?.box(each, `${fileName(file.source)}, ${when}`),
      labels && h("b.name", {}, h("bdi", {}, each.label)),
      h("span", {}, when, file.duration > 0 && h("span.muted", {}, ` · ${extent(each.end - each.start)}`)),
      h("span.muted", {}, each.name ? sureness(each) : each.label.endsWith("?") && "likely"));
  };
  function show() {
    let left = shown.count;
    const sections = results.filter((file) => file.appearances.length).map((file) => {
      const own = file.appearances.slice(0, Math.max(left, 0));
      left -= file.appearances.length;
      return own.length > 0 && h("section.card", {},
        h("header", {}, h("h2", {}, h("a", { href: link("file", { id: file.id }) }, h("bdi", {}, fileName(file.source)))), h("p.muted.path", {}, h("bdi", {}, places(file).join(" · ")))),
        h(".grid.small", {}, own.map((each) => tile(file, each))));
    });
    const coarsest = results.reduce((most, each) => Math.max(most, each.shortest ?? 0), 0);
    const unread = results.filter((each) => each.message).length;
    const known = results.flatMap((file) => file.appearances).find((each) => each.taken_for)?.taken_for;
    fill(root,
      known && h("p.notice", {}, `The photo was taken for ${known}, so what was said of ${known} applies.`),
      unread > 0 && h("p.notice", {}, `${counted(unread, "file")} not read whole, so people may be missing. `, h("a", { href: "#/files" }, "See which")),
      coarsest > 0.5 && h("p.notice", {}, `Some files were only skimmed, so appearances under ${coarsest} s may be missing.`),
      sections,
      left < 0 && button(`Show more of ${counted(-left, "other")}`, () => ((shown.count += 4 * SHOWN_AT_ONCE), show()), "more"));
    return root;
  }
  return show();
}

export function downloadButton(query, file) {
  return button("Download…", () => dialog("Download", (close) => {
    const markers = check("For editors: whole sources with markers, in place of selects");
    async function download(format, chosen) {
      chosen.disabled = true;
      const how = { query: { ...query, format, markers: markers.firstChild.checked }, body: file && form({ file }) };
      const response = await request(file ? "POST" : "GET", "/search", how).finally(() => (chosen.disabled = false));
      const [, encoded, plain] = response.headers.get("Content-Disposition").match(/filename(?:\*=utf-8''(.*)|="(.*)")/);
      const [name, href] = [plain ?? decodeURIComponent(encoded), URL.createObjectURL(await response.blob())];
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      close();
      toast(`Downloaded ${name}`);
    }
    const group = ([title, own]) => h("div", {}, h("h3", {}, title), h(".tools", {}, Object.entries(own).map(([format, text]) => button(text, ({ target }) => download(format, target)))));
    return [Object.entries(FORMATS).map(group), markers];
  }));
}
