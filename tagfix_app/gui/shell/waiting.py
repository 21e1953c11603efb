"""How much waits on each page. The side bar asks in the background, once the reviewer pauses."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tagfix_app.gui.shell.session import Session


def suggestions(session: Session) -> int:
    return sum(tag.additions + tag.removals for tag in session.tags.values())


def spelling_variants(session: Session) -> int:
    return len(session.project.vocabulary.spelling_variants())


def unexported_images(session: Session) -> int:
    return session.project.history.unexported_images()


def audit_questions(session: Session) -> int:
    return sum(audit.remaining for audit in session.project.audits()[-1:])


def disputes(session: Session) -> int:
    return len(session.project.team.disputes())
