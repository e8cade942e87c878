"""From standard to heteroscedastic PLDA, step by step."""

from measuring.bench import SETS, Bench, table
from measuring.poses import write_splits

# Each recipe's frame size for the harder splits: faces of about 35 and 22 pixels.
_SIZES = {"classic": (128, 96), "neural": (80, 60)}
_STEPS = {"plda": "Standard", "hplda,shrinkage=1e12": "+ clusters", "hplda": "+ local covariances"}


def section(bench: Bench) -> str:
    tables = []
    for recipe, size in _SIZES.items():
        write_splits(bench.data / "video" / "pointing04", bench.scratch / recipe, size)
        videos = {name: SETS[name][0] for name in ("pose", "walk")}
        videos |= {name: f"SCRATCH/{recipe}/{name} --enrol enrol*" for name in ("tilts", "glances")}
        photos = {"tv": "DATA/video/tv --enrol photo*", "photos": SETS["photos"][0]}
        tables += [f"`{recipe}`:\n", _table(bench, recipe, videos), _table(bench, recipe, photos)]
    return "\n".join(tables)


def _table(bench: Bench, recipe: str, sets: dict[str, str]) -> str:
    options = f"--recipe {recipe} --closed-set --ablation"
    runs = [bench.evaluate(f"{words} {options}").rows for words in sets.values()]
    first, rows = next(iter(runs[0])), []
    for key in runs[0]:
        step, _, faces = key[1].partition(",faces=")
        name = _STEPS.get(step) or f"with `{step.rpartition('=')[2]}`"
        cells = [name, *(_cell(run[key]) for run in runs)]
        rows.append([faces.replace("5000", "all"), *cells] if faces else cells)
    headers = [f"{name} ({run[first]['probes']})" for name, run in zip(sets, runs, strict=True)]
    labels = ["Faces", "PLDA"] if "faces" in first[1] else ["PLDA"]
    return table(labels + headers, rows, len(labels))


def _cell(row: dict) -> str:
    if (paired := row["paired"]) is None:
        return str(row["right"])
    text = f"{row['right']} (+{paired['wins']} −{paired['losses']})"
    return f"**{text}, p = {paired['p']:.2g}**" if paired["p"] < 0.05 else text
