"""The report's account of how clean the tags are."""

from collections.abc import Sequence

from tagfix.audit.result import Audit
from tagfix.audit.status import Status
from tagfix.report.markup import grid, paragraphs, section, when
from tagfix.report.shown_names import ShownNames

METHOD = (
    "Method. Pairs of an image and a tag were drawn at random, from groups with a like chance of error, and "
    "more densely where errors seemed likely. Each question was put without the model’s opinion or the "
    "tag’s state. Each answer counts for as many pairs as it stands for, so the figures hold even if the "
    "model is wrong. The 95% intervals allow for the luck of the draw, and for unsure answers going either "
    "way. They also allow for slips: answers that contradicted the tags were to be asked again, which "
    "measures how often the auditor errs by accident. Tags that are left out of the learning, and excluded "
    "images, are not measured."
)
TERMS = (
    "Precision is the share of the tags that are right. Recall is the share of the true tags that are there."
)


def audit_section(main: Audit | None, audits: Sequence[Audit], shown: ShownNames) -> str:
    """Every audit is listed, so that nobody can pick the best of several."""
    lead = str(main) if main else "Nobody has audited the whole collection, so how clean it is is not known."
    rows = (
        [
            str(each.number),
            when(each.time),
            ("All tags" if each.tag is None else shown[each.tag])
            + (", on some images" if each.where else ""),
            "Earlier tags" if each.outdated else "The present tags",
            f"{each.answered:,} of {len(each.questions):,}",
            each.precision.in_percent,
            each.recall.in_percent,
        ]
        for each in audits
    )
    heads = ["Audit", "Drawn", "Of", "Measures", "Answers", "Precision", "Recall"]
    notes = (TERMS, METHOD) if audits else ()
    return section("Audit", paragraphs(lead), grid(heads, rows, 4), paragraphs(*notes))


def errors_left_section(status: Status) -> str:
    return section(status.headline, paragraphs(*status.remarks, status.found))
