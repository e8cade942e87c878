// A picked copy may be this much longer or shorter, in seconds: sound outlasts pictures.
const SAME_LENGTH = 1;

// The video is a file beside the page. If it is not there or cannot play, the user picks one.
function setUpVideo(player) {
  const { video, clip, root } = player;
  const warning = h("p.notice", { hidden: true, role: "alert" });
  const input = h("input", { type: "file", accept: "video/*", hidden: true });
  const choose = (kind, text) => h(`button.${kind}`, { onclick: () => input.click() }, text);
  const picker = h(".picker", { hidden: Boolean(clip.screen.video) },
    h("h3", {}, "The video is not here, or this browser cannot play it"),
    h("p", {}, "Choose it, or a copy made with --annotate. Nothing is uploaded."),
    choose("choose", "Choose a video"));
  player.screen.append(picker);
  root.prepend(warning);
  root.querySelector(".matches .bar-of-tools").append(choose("quiet", "Choose another video"), input);

  video.addEventListener("error", () => (picker.hidden = false));
  video.addEventListener("loadedmetadata", () => {
    picker.hidden = video.videoWidth > 0; // an unknown codec plays as sound only
    const lengths = [video.duration, video.duration - player.origin];
    warning.hidden = !video.src.startsWith("blob:") || lengths.some((own) => Math.abs(own - clip.duration) < SAME_LENGTH);
    warning.textContent = warning.hidden ? "" : `This video lasts ${duration(video.duration)}, and the report's ${duration(clip.duration)}. It may be another one, and then the names are wrong.`;
  });
  input.addEventListener("change", () => {
    const [file] = input.files;
    if (!file) return;
    // An annotated copy starts at 0, whatever its source does.
    player.origin = file.name === clip.source.split(/[\\/]/).at(-1) ? clip.screen.origin : 0;
    root.classList.remove("annotated");
    video.src = URL.createObjectURL(file);
    input.value = "";
  });
  if (clip.screen.video) video.src = clip.screen.video;
}

// Browsers allow only so many videos, so each waits until it is near the view.
const players = new Map();
const nearView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearView.unobserve(target);
      setUpVideo(players.get(target));
    }
  },
  { rootMargin: "100% 0px" },
);

for (const root of document.querySelectorAll(".player")) {
  const player = new Player(root, JSON.parse(root.dataset.clip));
  players.set(root, player);
  root.classList.toggle("annotated", Boolean(player.clip.screen.is_annotated));
  if (player.video) nearView.observe(root);
  else if (player.clip.duration) player.screen.append(h("p.hint", {}, "The first frame. Add --annotate OUT.mp4 to play this clip here."));
}

document.querySelector(".filter")?.addEventListener("input", ({ target }) => {
  const text = bare(target.value);
  for (const each of document.querySelectorAll(":is(.entry, .lane)[data-label]")) each.hidden = !bare(each.dataset.label).includes(text);
  for (const clip of document.querySelectorAll(".clip")) {
    // Anybody may be in a file that was not read whole.
    clip.hidden = Boolean(text) && !clip.querySelector(".entry:not([hidden]), :scope > .notice");
    document.querySelector(`tr[data-clip="${clip.id}"]`)?.toggleAttribute("hidden", clip.hidden);
  }
});
