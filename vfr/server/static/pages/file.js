// One file in the player. A click on a face corrects it.

import { get } from "../api.js";
import { correctFace } from "../correcting.js";
import { counted, fileName, heading, places, sentence } from "../parts.js";
import { duration, fill, h, Player } from "../player.js";
import { playSegments } from "../segments.js";

export default async function file(root, query, { on, signal }) {
  const load = () => get(`/files/${encodeURIComponent(query.get("id"))}`);
  const [clip, place, notice] = [await load(), h(".player"), h("p.notice", { hidden: true, role: "alert" })];
  const top = heading(fileName(clip.source), " ");
  const say = (text) => Object.assign(notice, { hidden: false, textContent: text });
  function describe({ appearances }) {
    const people = [...new Map(appearances.map((each) => [each.person, each])).values()];
    const named = people.filter((each) => each.name).length;
    const cast = people.length ? `${named} named · ${people.length - named} unnamed` : "no face";
    const timing = clip.duration ? [duration(clip.duration), clip.shots && counted(clip.shots.length, "shot")] : [];
    top.querySelector("p").textContent = [...timing, cast, ...places(clip)].filter(Boolean).join(" · ");
  }

  fill(root, top, clip.message && h("p.notice", {}, `People may be missing from this file. ${sentence(clip.message)}`), notice, h("section.card", {}, place));
  const player = new Player(place, clip, (each) => (player.video?.pause(), correctFace(each)));
  const { video } = player;
  describe(clip);
  on("changed", () => load().then((now) => (player.update(now), describe(now))));
  signal.addEventListener("abort", () => video && (video.removeAttribute("src"), video.load()));

  let isConverted = false;
  function convert() {
    if (isConverted) return say("This browser could not play the footage. Its faces and times still show.");
    [isConverted, player.origin] = [true, 0];
    playSegments(video, clip, signal).catch((error) => signal.aborted || say(`The footage cannot be played. ${sentence(error.message)}`));
    start();
  }
  const wanted = clip.appearances.find((each) => each.id === query.get("at"));
  // A browser may refuse to play by itself, and then the play button is one more click.
  const start = () => wanted && video.play().catch(() => {});

  if (wanted) player.choose(wanted);
  if (!video) return;
  if (!clip.screen.segments) {
    video.controls = false;
    return say(`${sentence(clip.screen.problem)}. Its faces and times still show.`);
  }
  video.addEventListener("error", convert, { signal });
  if (!clip.screen.video) return convert();
  // An unknown codec plays as sound only.
  video.addEventListener("loadedmetadata", () => video.videoWidth || convert(), { signal, once: true });
  video.src = clip.screen.video;
  start();
}
