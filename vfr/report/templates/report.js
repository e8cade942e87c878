"use strict";

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
const TICK_PIXELS = 80;
const CLOSEST_VIEW_SECONDS = 10;
// Players round times, and could show the frame before an appearance's first.
const NUDGE = 0.005;

function clock(seconds, decimals) {
  const minutes = Math.floor(seconds / 60);
  const rest = (seconds % 60).toFixed(decimals).padStart(decimals ? 4 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

// Returns the function that moves the video to a time from its first frame.
function setUpPlayer(clip, show) {
  const video = clip.querySelector("video");
  if (!video) return () => {};
  const picker = clip.querySelector(".picker");
  let origin = Number(video.dataset.origin);
  let wanted = 0;
  let isShort = false;

  // Chromium learns the true end of an MP4 that starts late only bit by bit.
  function place() {
    isShort = origin + wanted > video.duration;
    video.currentTime = origin + wanted;
  }
  video.addEventListener("durationchange", () => isShort && place());
  video.addEventListener("error", () => (picker.hidden = false));
  video.addEventListener("loadedmetadata", () => {
    picker.hidden = video.videoWidth > 0; // an unknown codec plays as sound only
    place();
  });
  video.addEventListener("timeupdate", () => show(video.currentTime - origin));
  picker.querySelector("input").addEventListener("change", ({ target }) => {
    if (!target.files.length) return;
    // An annotated copy starts at 0, whatever its source does.
    origin = target.files[0].name === video.dataset.source ? Number(video.dataset.origin) : 0;
    video.src = URL.createObjectURL(target.files[0]);
  });
  if (video.dataset.url) video.src = video.dataset.url;
  else picker.hidden = false;

  return (time) => {
    wanted = time;
    if (video.readyState) place();
  };
}

function setUpTimeline(clip, duration, seek) {
  const timeline = clip.querySelector(".timeline");
  const axis = timeline.querySelector(".axis .rail");
  const zoom = clip.querySelector(".zoom");

  new ResizeObserver(() => {
    const least = (TICK_PIXELS * duration) / axis.clientWidth;
    const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? least;
    const ticks = Array.from({ length: Math.ceil(duration / step - 0.5) }, (_, index) => {
      const tick = document.createElement("span");
      tick.textContent = clock(index * step, step < 1 ? 1 : 0);
      tick.style.left = `${(100 * index * step) / duration}%`;
      return tick;
    });
    axis.replaceChildren(...ticks);
    timeline.style.setProperty("--step", `${(100 * step) / duration}%`);
  }).observe(axis);

  // The playhead stays in the middle of the view.
  zoom.addEventListener("input", () => {
    timeline.style.setProperty("--zoom", Math.max(duration / CLOSEST_VIEW_SECONDS, 4) ** zoom.value);
    const names = timeline.querySelector(".who").offsetWidth;
    timeline.scrollLeft = clip.querySelector(".playhead").offsetLeft - (timeline.clientWidth + names) / 2;
  });

  timeline.addEventListener("click", ({ target, offsetX }) => {
    if (target.matches(".rail")) seek((duration * offsetX) / target.clientWidth);
  });
}

function setUp(clip) {
  const duration = Number(clip.dataset.duration);
  const appearances = clip.querySelectorAll("[data-track]");
  const playhead = clip.querySelector(".playhead");

  function show(time) {
    for (const each of appearances) {
      each.classList.toggle("now", each.dataset.start <= time && time < each.dataset.end);
    }
    playhead?.style.setProperty("--played", Math.min(time / duration, 1));
  }
  const moveVideo = setUpPlayer(clip, show);
  function seek(time) {
    moveVideo(time);
    show(time);
  }
  if (playhead) setUpTimeline(clip, duration, seek);

  // A click on a bar brings its match into view, and the other way round.
  clip.addEventListener("click", ({ target }) => {
    const chosen = target.closest("[data-track]");
    if (!chosen) return;
    seek(Number(chosen.dataset.start) + NUDGE);
    const twin = clip.querySelector(`${chosen.matches(".bar") ? ".match" : ".bar"}[data-track="${chosen.dataset.track}"]`);
    if (!twin) return;
    const pane = twin.closest(".list, .timeline");
    const [inner, outer] = [twin, pane].map((each) => each.getBoundingClientRect());
    pane.scrollBy(inner.left - outer.left - outer.width / 2, inner.top - outer.top - (outer.height - inner.height) / 2);
  });

  clip.querySelector(".filter")?.addEventListener("input", ({ target }) => {
    for (const each of clip.querySelectorAll("[data-label]")) {
      each.hidden = !each.dataset.label.toLowerCase().includes(target.value.trim().toLowerCase());
    }
  });
}

// Browsers allow only so many players, so each clip waits until it is near the view.
const nearView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearView.unobserve(target);
      setUp(target);
    }
  },
  { rootMargin: "100% 0px" },
);
document.querySelectorAll(".clip").forEach((clip) => nearView.observe(clip));
