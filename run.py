"""Set up a virtual environment in .venv, then run the demo or the checks. It needs only Python.

python3 run.py demo
python3 run.py test [PYTEST OPTIONS]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).absolute().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def call(program: str, *words: str) -> None:
    if status := subprocess.call([PROGRAMS / program, *words], cwd=ROOT):
        sys.exit(status)


def install(extra: str) -> None:
    """Nothing happens if this extra is there and the requirements have not changed since."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"{extra}-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if not stamp.exists():
        print(f"Installing vfr into {VENV} ...", flush=True)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        call("python", "-m", "pip", "install", "-q", "-c", "constraints.txt", "-e", f".[{extra}]")
        stamp.touch()


def main() -> None:
    job, *options = sys.argv[1:] or [""]
    if job == "demo":
        install("demo")
        call("vfr", "demo", *options)
        print(f"The command is {(PROGRAMS / 'vfr').relative_to(ROOT)}.")
    elif job == "test":
        install("dev")
        call("ruff", "check")
        call("ruff", "format", "--check")
        call("mypy")
        call("lint-imports")
        call("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *options)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
