"""The lists that a project gives. Each has `to_pandas`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any, TypeVar, get_args, overload

from tagfix.errors import TagfixError

T = TypeVar("T")


class Records(list[T]):
    """A list whose items are all of one `kind`."""

    def __init__(self, kind: type[T], items: Iterable[T]) -> None:
        super().__init__(items)
        self._kind = kind

    def to_pandas(self) -> Any:
        """A `DataFrame` with a column for each field. A mapping gets one for each key, as `views.image`."""
        return _data_frame(self, self._kind)


class LazyList(Sequence[T]):
    """Its items are made when they are looked at, so that a million of them cost nothing."""

    def __init__(self, count: int, make: Callable[[int], T], kind: type[T] | None = None) -> None:
        self._kind = kind
        self._places = range(count)
        self._make = make

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, place: int) -> T: ...
    @overload
    def __getitem__(self, place: slice) -> list[T]: ...
    def __getitem__(self, place: int | slice) -> T | list[T]:
        if isinstance(place, slice):
            return [self._make(each) for each in self._places[place]]
        return self._make(self._places[place])

    def to_pandas(self) -> Any:
        """As `Records.to_pandas`."""
        return _data_frame(self, self._kind or get_args(getattr(self, "__orig_bases__", [None])[0])[0])


def _data_frame(items: Sequence[Any], kind: object) -> Any:
    try:
        pandas = import_module("pandas")
    except ImportError as error:
        raise TagfixError("to_pandas needs pandas: run `pip install pandas`") from error
    names = _field_names(type(items[0]) if items else kind)
    if items and not names:
        return pandas.DataFrame({"value": list(items)})
    rows: list[dict[str, object]] = []
    for item in items:
        rows.append({})
        for name in names:
            if isinstance(value := getattr(item, name), Mapping):
                rows[-1] |= {f"{name}.{key}": own for key, own in value.items()}
            else:
                rows[-1][name] = value
    return pandas.DataFrame(rows, columns=None if rows else names)


def _field_names(kind: object) -> list[str]:
    names = [field.name for field in fields(kind)] if is_dataclass(kind) else getattr(kind, "_fields", ())
    return [name for name in names if not name.startswith("_")]
