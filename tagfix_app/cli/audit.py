"""The commands that say how clean the tags are."""

import json
import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tagfix
from tagfix import audit as auditing
from tagfix.wording import counted
from tagfix_app.cli.options import Where
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import deliver, say

if TYPE_CHECKING:
    from tagfix.audit import Audit


AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]


@on_collection
def audit(
    target: Target,
    questions: Annotated[
        int | None, typer.Option(metavar="N", help="Start an audit, and print its N questions.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The same seed draws the same ones.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="NAME", help="Audit this tag alone.")] = None,
    more: Annotated[
        int | None, typer.Option(metavar="N", help="Add N questions to the audit, and print the open ones.")
    ] = None,
    remaining: Annotated[
        bool, typer.Option("--remaining", help="Print the open questions and second looks.")
    ] = False,
    as_json: AsJson = False,
    require_precision: Annotated[
        float | None, typer.Option(metavar="P", min=0, max=1, help="Exit 1 unless the lower bound reaches P.")
    ] = None,
    require_recall: Annotated[
        float | None, typer.Option(metavar="R", min=0, max=1, help="Exit 1 unless the lower bound reaches R.")
    ] = None,
    where: Where = None,
) -> None:
    """Measure the tags' precision and recall with random questions.

    --questions prints image,tag,look. Add a column `present` with yes, no or unsure, working from the top,
    and record it with `tagfix review`. Then do the same with --remaining, which asks some of them again.
    Without either it gives the latest audit's result.
    """
    required = {"precision": require_precision, "recall": require_recall}
    floors = {name: floor for name, floor in required.items() if floor is not None}
    asking = (questions is not None) + (more is not None) + remaining
    if asking + bool(as_json or floors) > 1:
        raise typer.BadParameter("ask for one of --questions, --more, --remaining, or the result")
    if seed is not None and questions is None:
        raise typer.BadParameter("--seed goes with --questions")
    with target.opened(read_only=questions is None and more is None) as (project, _):
        if questions is not None:
            chosen = project.start_audit(questions, tag=tag, where=where, seed=seed)
        else:
            # An audit of one tag, or of some images, must not pass a whole collection.
            chosen = _latest(project, tag, where, any_scope=tag is None and where is None and not floors)
        if more is not None:
            chosen = project.extend_audit(more, number=chosen.number)
        if asking:
            deliver(chosen.questions_csv(), None)
            say(f"Audit {chosen.number} has {counted(chosen.remaining, 'question')} to answer, from the top.")
        else:
            typer.echo(json.dumps(_audit_figures(chosen)) if as_json else str(chosen))
            _require(chosen, floors)


@on_collection
def status(target: Target, as_json: AsJson = False) -> None:
    """Say what was changed, how many errors are left, and what to do next."""
    with target.opened(read_only=True) as (project, _):
        found = project.status()
        if not as_json:
            typer.echo(str(found))
            if found.errors is None:
                say(f"To count the errors: tagfix audit COLLECTION --questions {auditing.QUICK_AUDIT}")
            return
        names = ("errors_left", "errors_low", "errors_high", "fixes_per_100", "disputed")
        figures: dict[str, Any] = {"seen": found.seen._asdict(), "unseen": found.unseen._asdict()}
        figures |= {name: getattr(found, name) for name in names}
        figures |= {
            name: getattr(found, name) for name in ("found", "check", "remarks", "next_step", "reason")
        }
        typer.echo(json.dumps(figures | {"audit": found.audit and _audit_figures(found.audit)}))


def _latest(project: "tagfix.Project", tag: str | None, where: str | None, any_scope: bool) -> "Audit":
    where = (where or "").strip() or None
    if found := [each for each in project.audits() if any_scope or (each.tag, each.where) == (tag, where)]:
        return found[-1]
    scope = "the whole collection" if tag is None else repr(tag)
    scope += f" where {where}" if where else ""
    raise tagfix.TagfixError(f"{project.source}: there is no audit of {scope}; start one with --questions N")


def _require(audit: "Audit", floors: dict[str, float]) -> None:
    faults = [
        f"the lower bound of the {name} is {low:.4f}, short of {floor:g}"
        for name, floor in floors.items()
        if (low := getattr(audit, name).low) < floor
    ]
    if floors and audit.outdated:
        faults.append(f"audit {audit.number} is outdated by {counted(audit.later_changes, 'later change')}")
    if faults:
        raise tagfix.TagfixError("; ".join(faults))


def _audit_figures(audit: "Audit") -> dict[str, Any]:
    intervals = {
        name: {end: _number(value) for end, value in vars(getattr(audit, name)).items()}
        for name in ("precision", "recall", "missing", "wrong", "slip_rate")
    }
    others = ("number", "tag", "time", "remaining", "unsure", "answers_to_halve", "outdated", "later_changes")
    more = ("where", "awaiting_second_look")
    return {"answered": audit.answered} | intervals | {name: getattr(audit, name) for name in others + more}


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(value) else value
