"""The store beside delta-rs and DuckLake: `python -m benchmarks.store`.

Each runs in a fresh process on the same files, and their answers must agree.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from statistics import median

from benchmarks.contenders import CONTENDERS
from benchmarks.timing import print_table, timed, typical
from benchmarks.workload import RELOADS, UPSERTS, watched, write_files

ROOT = Path(__file__).parents[1]
OLD_VERSION = 5


def measure(name: str, files: Path, folder: Path, keys: list[str]) -> dict[str, object]:
    def new_folder() -> Path:
        return Path(tempfile.mkdtemp(dir=files))

    CONTENDERS[name](new_folder()).first_load(files / "upsert_0.csv")  # Imports are not timed.
    store, *spares = (CONTENDERS[name](each) for each in (folder, new_folder(), new_folder()))
    first = median(timed(each.first_load, files / "whole_0.csv") for each in (*spares, store))
    reloads = [timed(store.reload, files / f"whole_{n + 1}.csv") for n in range(RELOADS)]
    kept = (path for path in folder.rglob("*") if "cache" not in path.relative_to(folder).parts)
    disk = sum(path.stat().st_size for path in kept if path.is_file())
    seconds = {
        "first load": first,
        "whole file again, 1% changed": median(reloads),
        "one row's history": median(timed(store.amounts_of, key, RELOADS) for key in keys),
        "aggregate over an old version": typical(lambda: store.aggregate(OLD_VERSION)),
        "diff of first and last": typical(lambda: store.diff(0, RELOADS)),
    }
    answers = [store.amounts_of(keys[0], RELOADS), store.diff(0, RELOADS).height]
    upserts = [timed(store.upsert, files / f"upsert_{n}.csv") for n in range(UPSERTS)]
    answers += [sorted(store.aggregate(v).rows()) for v in (OLD_VERSION, RELOADS + UPSERTS)]
    figures = seconds | {"upsert of 1%": median(upserts), "disk in MB, cache aside": disk / 1e6}
    return {"figures": figures, "answers": repr(answers)}


def peers_python() -> Path:
    folder = ROOT / ".venv-peers"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    python = folder / "bin" / "python"
    install = ["-m", "pip", "install", "-q", "-r", ROOT / "benchmarks" / "peers.txt"]
    subprocess.run([python, *install], check=True)
    return python


def compare(rows: int, runs: int) -> None:
    pythons = dict.fromkeys(CONTENDERS, peers_python()) | {"Headwater": sys.executable}
    results: dict[str, list[dict]] = {name: [] for name in CONTENDERS}
    with tempfile.TemporaryDirectory() as files:
        write_files(Path(files), rows)
        for _ in range(runs):
            for name, python in pythons.items():
                command = [python, "-m", "benchmarks.store", "--measure", name, files]
                command += ["--rows", str(rows)]
                results[name].append(json.loads(subprocess.check_output(command, cwd=ROOT)))
    if len(answers := {run["answers"] for each in results.values() for run in each}) > 1:
        sys.exit("The answers differ:\n" + "\n".join(answers))
    table = []
    for line in results["Headwater"][0]["figures"]:
        ours, *peers = (median(run["figures"][line] for run in each) for each in results.values())
        table.append([line, ours, *peers, min(peers) / ours])
    print_table([f"{rows:,} rows", *CONTENDERS, "better peer ÷ Headwater"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        name, files = arguments.measure
        with tempfile.TemporaryDirectory(dir=files) as folder:
            print(json.dumps(measure(name, Path(files), Path(folder), watched(arguments.rows))))
    else:
        compare(arguments.rows, arguments.runs)
