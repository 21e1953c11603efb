"""What the window remembers between sittings, whatever the collection."""

import json
from dataclasses import asdict, dataclass, field

from PySide6.QtCore import QByteArray, QSettings

MOST_RECENT = 8


@dataclass
class Preferences:
    theme: str = "system"
    card_width: int = 155
    show_why: bool = True
    relearn_after: int = 50
    """How many verdicts start a quick iteration; 0 for never."""
    recent: list[list[str]] = field(default_factory=list)
    """Each collection with its project folder, or "" for the usual one, the latest first."""
    layouts: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls) -> "Preferences":
        """What is damaged, or from another release, gives way to the defaults."""
        try:
            stored = dict(json.loads(str(_settings().value("window", "{}"))))
        except (ValueError, TypeError):
            return cls()
        return cls(**{k: stored[k] for k, usual in vars(cls()).items() if type(stored.get(k)) is type(usual)})

    def save(self) -> None:
        _settings().setValue("window", json.dumps(asdict(self)))

    def add_recent(self, collection: str, project: str) -> None:
        others = [entry for entry in self.recent if entry[0] != collection]
        self.recent = [[collection, project], *others][:MOST_RECENT]
        self.save()

    def layout(self, name: str) -> QByteArray:
        return QByteArray.fromBase64(self.layouts.get(name, "").encode())

    def keep_layout(self, name: str, state: QByteArray) -> None:
        self.layouts[name] = bytes(state.toBase64().data()).decode()


def _settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "tagfix", "tagfix")
