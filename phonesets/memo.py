"""Remembering a function's results, for loops in which even a cached call is too slow."""

from collections.abc import Callable


class Memo[Key, Value](dict[Key, Value]):
    """A function's results, each worked out when it is first indexed."""

    def __init__(self, function: Callable[[Key], Value]) -> None:
        self._function = function

    def __missing__(self, key: Key) -> Value:
        value = self[key] = self._function(key)
        return value
