"""Makes the project folder that stands for this release's format: `python -m promises.released` in tests/."""

import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import tagfix
from sample_collection import make_sample
from tagfix import Verdict
from tagfix.store.database import SCHEMA_VERSION
from tagfix.store.home.records import stored_record

RELEASED = Path(__file__).with_name("projects")


def contents(project):
    """All that a user would miss."""
    return {
        "images": {image.path: list(image.tags) for image in project.images()},
        "tags": [[tag.name, tag.count, tag.status] for tag in project.tags()],
        "verdicts": [line.rsplit(",", 3)[0] for line in project.history.verdicts_csv().splitlines()],
        "steps": [step.label for step in project.history.steps()],
        "undone": [step.label for step in project.history.undone_steps()],
        "iterations": [
            [done.settings.method, done.settings.seed, done.step, done.flips] for done in project.iterations
        ],
        "suggestions": [
            [
                f"{s.image} {s.action} {s.tag} {s.probability:.3f} {s.state}"
                for s in project.suggestions(iteration=done.number, state="any", min_probability=0.5)
            ]
            for done in project.iterations
        ],
        "flagged": [[s.image, s.tag] for s in project.suggestions(state="flagged")],
    }


def later_contents(project):
    """What format 2 added."""
    return {
        "captions": {image.path: image.text for image in project.images() if "hand" in image.text},
        "pinned": project.edit.pinned,
        "rules": [str(rule) for rule in project.rules.all()],
        "keywords": project.vocabulary.export_list(),
        "excluded": project.excluded(),
        "audits": [[[q.image, q.tag, q.answer] for q in audit.questions] for audit in project.audits()],
        "assumed": dict(project.settings.assume),
    }


def team_contents(project):
    """What format 3 added."""
    return {
        "answers": sorted(
            [v.image, v.tag, v.present, v.reviewer, v.look, v.settles] for v in project.history.verdicts()
        ),
        "disputes": [[each.image, each.tag, str(each)] for each in project.team.disputes()],
        "shares": [[each.reviewer, each.questions, each.answered] for each in project.team.assignments()],
        "set_aside": [each.name for each in project.team.people() if each.set_aside],
    }


def use_format_3(project, shares):
    project.team.assign(["simulated-a", "simulated-b", "simulated-c"], 18, shares)
    for name, answer in (("a", "yes"), ("b", "no"), ("c", "no")):
        share = project.team.open_share(shares / f"simulated-{name}.csv")
        project.review(question.verdict(answer) for question in share.questions())
    project.history.set_aside("simulated-c")
    project.review([project.team.disputes()[0].settled("yes")])
    project.review([Verdict("b/001.png", "dog", "yes", look=look) for look in (1, 2)])


def use_format_2(sample, project):
    project.edit.caption("a/002.png", "A caption written by hand.")
    project.edit.pin(["dog"])
    project.edit.reorder("a/000.png", project.image("a/000.png").tags[::-1])
    project.vocabulary.add("puppy", "a young dog", examples=[sample.holding("dog")])
    project.rules.add([tagfix.Rule("puppy", "implies", "dog")])
    project.exclude(["b/047.png"])
    questions = project.start_audit(20, seed=1).questions
    project.review(
        Verdict(q.image, q.tag, "yes" if q.tag in sample.truth[q.image] else "no") for q in questions[:5]
    )


def make(folder, scratch):
    os.environ["TAGFIX_PROJECTS"] = str(scratch / "projects")
    sample = make_sample(folder, count=48)
    with sample.open() as project:
        sample.learn(project, method="co-labeling")
        project.run(1, method="mitl-paper")
        project.run(1, method="mitl", seed=3)
        first, second, third = project.suggestions(min_probability=0.01, limit=3)
        project.review([first.accepted(), second.rejected(), Verdict(third.image, third.tag, "unsure")])
        project.review([Verdict(image := sample.holding("bird"), "bird", "yes")])
        sample.save(sample.given | {image: [tag for tag in sample.given[image] if tag != "bird"]})
        project.refresh()
        project.vocabulary.rename("cat", "chat é")
        project.vocabulary.delete("fish", [image.path for image in project.images(folder="a")][:6])
        project.vocabulary.leave_out("tree")
        use_format_2(sample, project)
        use_format_3(project, scratch / "shares")
        project.run(1, assume={"twins": False})
        before_export = sample.metadata.read_text("utf-8")
        project.export(in_place=True, accept_above=0.6)
        project.review([Verdict("a/000.png", "undone", "yes")])
        project.history.undo()
        expected = {"contents": contents(project), "before_export": before_export}
        expected["later_contents"] = later_contents(project)
        expected["team_contents"] = team_contents(project)
    for needless in (project.folder / "cache", folder / "a", folder / "b"):
        shutil.rmtree(needless)
    (project.folder / "writer.lock").unlink(missing_ok=True)
    record = stored_record(project.folder.parent)
    replace(record, collection="elsewhere").save()
    shutil.copytree(record.folder, folder / "projects" / record.id)
    (folder / "expected.txt").write_text(json.dumps(expected, indent=1), "utf-8")


if __name__ == "__main__":
    os.environ["LOGNAME"] = "simulated"
    target = RELEASED / f"format-{SCHEMA_VERSION}"
    if target.exists():
        raise SystemExit(f"{target} was released, and must stay as it is")
    with tempfile.TemporaryDirectory() as scratch:
        make(target, Path(scratch))
    print(f"tagfix {tagfix.__version__} made {target}")
