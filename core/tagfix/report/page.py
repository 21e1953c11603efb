"""Puts the report together."""

from html import escape
from importlib.resources import files

from tagfix.audit.auditing import list_audits
from tagfix.audit.status import project_status
from tagfix.report.changes_section import before_and_after, changes_by_tag, decisions
from tagfix.report.cleanliness_section import audit_section, errors_left_section
from tagfix.report.learning_section import Learning, learning_parts
from tagfix.report.markup import when
from tagfix.report.shown_names import ShownNames
from tagfix.report.thumbnails import Thumbnails
from tagfix.store.database import now
from tagfix.store.store import Store

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def report_html(store: Store, learning: Learning | None, thumbnails: bool) -> str:
    state = store.state
    if not (state.log.done or store.audits.all):
        store.last_iteration()  # With nothing learned either, there is nothing to report.
    standing, shown = project_status(store), ShownNames(state)
    title = escape(
        store.home.name if store.source.path.is_dir() else f"{store.home.name}/{store.source.path.name}"
    )
    body = [
        f"<header><p>tagfix report · {when(now())}</p><h1>{title}</h1></header>",
        before_and_after(state, standing),
        audit_section(standing.audit, list_audits(store, state), shown),
        errors_left_section(standing),
        decisions(state, shown),
        changes_by_tag(state, shown, Thumbnails(store) if thumbnails else None),
        *(learning_parts(store, learning, shown) if learning else ()),
    ]
    style = files(__package__).joinpath("style.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}: tagfix report</title><style>{style}</style></head>\n<body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )
