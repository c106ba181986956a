"""The list that an explorer's ``selected`` and ``basket`` return."""

from collections.abc import Hashable, Iterable
from typing import Any, NoReturn


class NodeList(list[Hashable]):
    """A copy of an explorer's nodes. It refuses changes in place, since the map would not hear of them.

    ``page.basket += [node]`` is allowed, because Python then assigns the result to the explorer.
    """

    def __init__(self, nodes: Iterable[Hashable], attribute: str) -> None:
        super().__init__(nodes)
        self._attribute = attribute

    def _refuse_change(self, *_: Any, **__: Any) -> NoReturn:
        name = f"page.{self._attribute}"
        raise TypeError(
            f"{name} cannot be changed in place. Assign a new list, as in {name} = [*{name}, node]. "
            f"For a copy of your own, take list({name})."
        )

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse_change
    __setitem__ = __delitem__ = _refuse_change

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a plain list."""
        return list, (list(self),)
