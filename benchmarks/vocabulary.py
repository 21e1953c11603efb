"""How good the proposed rules and synonyms are, on MIRFLICKR."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import datasets
import tagfix

RULES = [
    tagfix.Rule(tag, "implies", parent)
    for parent, tags in {"animals": "dog bird", "people": "male female portrait", "sky": "clouds"}.items()
    for tag in tags.split()
]
SYNONYMS = [{"bw", "blackandwhite"}, {"colour", "color"}, {"nyc", "newyorkcity"}, {"italy", "italia"}]
NO_SYNONYMS = {"glass", "glasses"}
LISTED = 50


def accept_all(project: tagfix.Project, benchmark: datasets.Benchmark) -> tuple[float, int]:
    """The F1, and how often the six rules are broken, once everything at 0.5 is accepted."""
    project.review(pair.accepted("bulk") for pair in project.suggestions())
    held = {image.path: image.tags for image in project.images()}
    cleaned = np.array([[tag in held[image] for tag in benchmark.tags] for image in benchmark.images])
    broken = len(project.rules.broken(RULES))
    project.history.undo()
    return datasets.f1(cleaned, benchmark.truth), broken


def rules(data: Path, seed: int, folder: Path) -> str:
    benchmark = datasets.load("mirflickr-mixed", seed, data)
    benchmark.lay_out(folder)
    with tagfix.open(folder) as project:
        proposed = [project.rules.propose()]
        project.run(views={"image": folder / "dinov2.npz"})
        proposed.append(project.rules.propose())
        without = accept_all(project, benchmark)
        project.rules.add(RULES)
        project.run(reset=True)
        with_rules = accept_all(project, benchmark)
    found = [f"{len(set(RULES) & set(each))} among {len(each)}" for each in proposed]
    outcomes = [f"{f1:.4f} | {broken}" for f1, broken in (without, with_rules)]
    return f"| {seed} | {' | '.join(found + outcomes)} |"


def synonyms(data: Path, folder: Path, meaning: bool) -> None:
    records = map(json.loads, (data / "mirflickr/truth.jsonl").read_text("utf-8").splitlines())
    rows = (json.dumps({"file_name": each["file_name"], "tags": each["user_tags"]}) for each in records)
    (folder / "metadata.jsonl").write_text("\n".join(rows), "utf-8")
    shutil.copyfile(data / "mirflickr/dinov2.npz", folder / "dinov2.npz")
    with tagfix.open(folder) as project:
        for stage in ("Before learning", "After learning"):
            if stage == "After learning":
                project.run(1, views={"image": folder / "dinov2.npz"})
            found = project.synonyms(meaning=meaning)
            pairs = [{each.tag, each.into} for each in found]
            places = [pairs.index(pair) + 1 if pair in pairs else None for pair in (*SYNONYMS, NO_SYNONYMS)]
            print(
                f"\n{stage}: {len(found)} proposals. The pairs are at {places[:4]}, glasses at {places[4]}."
            )
            print("; ".join(f"{each.tag} → {each.into}" for each in found[:LISTED]), flush=True)
        print("\nNo view can see:", ", ".join(project.vocabulary.invisible()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["rules", "synonyms"])
    parser.add_argument("--data", type=Path, required=True, help="the benchmark data")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--meaning", action="store_true", help="also compare the names with MiniLM")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "synonyms":
            synonyms(arguments.data, Path(folder), arguments.meaning)
            return
        print(
            "| Seed | Proposed before learning | After | F1 without rules | Broken | F1 with them | Broken |"
        )
        print("|---" * 7 + "|")
        for seed in arguments.seeds:
            print(rules(arguments.data, seed, Path(folder, str(seed))), flush=True)


if __name__ == "__main__":
    main()
