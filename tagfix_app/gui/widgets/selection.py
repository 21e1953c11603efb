"""The cursor and the selected places in a list of any length."""

from collections.abc import Sequence


class Selection:
    def __init__(self, count: int = 0) -> None:
        self.count = count
        self.current = 0
        self._anchor = 0
        self._places: range | set[int] = range(min(count, 1))

    def __contains__(self, place: int) -> bool:
        return place in self._places

    def __len__(self) -> int:
        return len(self._places)

    def places(self) -> Sequence[int]:
        return self._places if isinstance(self._places, range) else sorted(self._places)

    def move(self, place: int, extend: bool = False) -> None:
        """Select that place alone or, with `extend`, all from where the selection began."""
        if not self.count:
            return
        self.current = min(max(place, 0), self.count - 1)
        if not extend:
            self._anchor = self.current
        self._places = range(min(self._anchor, self.current), max(self._anchor, self.current) + 1)

    def toggle(self, place: int) -> None:
        self.current = self._anchor = place
        self._places = set(self._places) ^ {place}

    def select(self, places: range) -> None:
        self._places = places
