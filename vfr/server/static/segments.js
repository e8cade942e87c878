// Plays footage that the browser cannot, from short pieces that the server converts on demand.

import { address } from "./api.js";

const TYPES = { mp4: 'video/mp4; codecs="avc1.42c020, mp4a.40.2"', webm: 'video/webm; codecs="vp8, opus"' };
const AHEAD = 3; // pieces
const KEPT_SECONDS = 60;

const once = (target, event) => new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));

// Ends when `signal` is aborted, and throws if a piece cannot be had.
export async function playSegments(video, { duration, screen }, signal) {
  const Source = window.MediaSource ?? window.ManagedMediaSource;
  const container = Object.keys(TYPES).find((each) => Source?.isTypeSupported(TYPES[each]));
  if (!container) throw new Error("This browser can play neither H.264 nor VP8.");
  const source = new Source();
  video.disableRemotePlayback = true;
  video.src = URL.createObjectURL(source);
  await once(source, "sourceopen");
  source.duration = duration;
  const buffer = source.addSourceBuffer(TYPES[container]);
  const seconds = screen.segment_seconds;
  const count = Math.max(Math.ceil(duration / seconds - 1e-3), 1);
  const loaded = new Set();
  let wake;
  for (const event of ["seeking", "timeupdate", "waiting"]) video.addEventListener(event, () => wake?.(), { signal });

  async function remove(first, last) {
    for (const each of loaded) if (first <= each && each < last) loaded.delete(each);
    buffer.remove(first * seconds, last * seconds);
    await once(buffer, "updateend");
  }

  while (!signal.aborted) {
    const now = Math.min(Math.floor(video.currentTime / seconds), count - 1);
    const next = Array.from({ length: AHEAD }, (_, at) => now + at).find((each) => each < count && !loaded.has(each));
    if (next === undefined) {
      if (now + AHEAD >= count && source.readyState === "open") source.endOfStream();
      await new Promise((resolve) => (wake = resolve));
      continue;
    }
    const response = await fetch(address(`${screen.segments}/${next}`, { container }), { signal });
    if (!response.ok) throw new Error((await response.json()).detail);
    const data = await response.arrayBuffer();
    const reach = Math.ceil(KEPT_SECONDS / 2 / seconds);
    if (Math.min(...loaded) < now - reach) await remove(0, now - reach);
    if (Math.max(...loaded) > now + reach) await remove(now + reach, count + 1);
    buffer.timestampOffset = next * seconds;
    buffer.appendBuffer(data);
    await once(buffer, "updateend");
    loaded.add(next);
  }
}
