"""From a call for lists to its table: whom the lists are for, what shapes them, and the columns they get."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, as_csr, indptr_of, join_rows
from bipartite_rec.engine.lists import Lists, Query, Sources
from bipartite_rec.errors import DataError, require_choice
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.item_choices import ItemsByUser, read_item_choice
from bipartite_rec.graph.side import id_index, object_array
from bipartite_rec.recommenders.fitted import BYTES_PER_LISTED_ITEM, Fitted, require_room_for_lists
from bipartite_rec.recommenders.scorer import Contributions
from bipartite_rec.recommenders.serving.variety import pool_size, varied_lists
from bipartite_rec.resource_limits import no_garbage_collection

_BYTES_PER_REASON_LIST = 100
_BYTES_PER_REASON = 24


class ListOptions(NamedTuple):
    """What a caller asks of each list, checked."""

    n: int
    allowed: np.ndarray | None  # A mask of the items that may be listed, or None for all.
    missing: str
    reasons: int
    variety: float
    seen: bool = False
    among_by_user: ItemsByUser | None = None
    exclude_by_user: ItemsByUser | None = None

    def with_choices(self, B: Biadjacency, among: Any, exclude: Any, seen: bool) -> "ListOptions":
        """Return the options with the arguments that only the lists of users take."""
        require_choice("seen", seen, (True, False))
        wanted = read_item_choice(among, B, self.missing)
        unwanted = read_item_choice(exclude, B, self.missing)
        options = self._replace(seen=seen, among_by_user=wanted.by_user, exclude_by_user=unwanted.by_user)
        if wanted.for_everyone is not None:
            options = options.only_among(wanted.for_everyone)
        if unwanted.for_everyone is not None:
            options = options.only_among(~unwanted.for_everyone)
        return options

    def only_among(self, mask: np.ndarray) -> "ListOptions":
        """Return the options with only those of their items that `mask` marks."""
        return self._replace(allowed=mask if self.allowed is None else self.allowed & mask)

    @property
    def differs_by_user(self) -> bool:
        return self.among_by_user is not None or self.exclude_by_user is not None

    @property
    def pool_size(self) -> int:
        """How many of the best items each list is chosen from."""
        return pool_size(self.n) if self.variety else self.n


class Recipients(NamedTuple):
    """Those whom lists are made for: users or newcomers."""

    ids: Any  # An array of what the table's first column calls each.
    sources: Sources
    exclude: CSR  # The items that each one's list must not hold.

    def take(self, rows: np.ndarray) -> "Recipients":
        return Recipients(self.ids.take(rows), self.sources.take(rows), self.exclude.take(rows))


def all_users(fitted: Fitted) -> Recipients:
    return Recipients(fitted.graph.users.array, fitted.scorer.all_users, fitted.seen)


def named_users(fitted: Fitted, users: Any, missing: str) -> Recipients:
    """Return each of `users` once. With ``missing="skip"``, an unknown one is a user without links."""
    side = fitted.graph.user_side
    keys, rows = side.keys_and_positions(users, missing)
    if (rows >= 0).all():
        rows = pd.unique(rows)
        return Recipients(
            side.ids.array.take(rows), fitted.scorer.all_users.take(rows), fitted.seen.take(rows)
        )

    # In the table, an unknown user keeps the key that the caller gave.
    ids = side.ids[rows].tolist()
    row_by_id = {user_id if row >= 0 else key: row for key, user_id, row in zip(keys, ids, rows, strict=True)}
    rows = np.fromiter(row_by_id.values(), np.intp)
    degrees = np.where(rows >= 0, fitted.scorer.all_users.degrees[rows], 0)
    sources = Sources(_rows_or_empty(fitted.scorer.all_users.links, rows), rows, degrees)
    return Recipients(id_index(row_by_id).array, sources, _rows_or_empty(fitted.seen, rows))


def refuse_item_as_user(B: Biadjacency, user: Any) -> None:
    """Refuse a text that names no user but an item, and say which calls take an item."""
    # A number that is no user's id is an item's only by chance.
    is_name = isinstance(user, str) and not user.isdecimal()
    if is_name and not B.user_side.matches(user) and B.item_side.matches(user):
        raise DataError(
            f"There is no user {user!r}: that is an item, and this call starts with a user. For someone who "
            f"likes it, call model.recommend_for([{user!r}]). For items like it, model.similar({user!r})."
        )


def _rows_or_empty(matrix: CSR, rows: np.ndarray) -> CSR:
    """Return the `rows` of `matrix`, with an empty row for each -1."""
    lengths = np.where(rows >= 0, matrix.row_lengths[rows], 0)
    return matrix.take(rows[rows >= 0])._replace(indptr=indptr_of(lengths))


def serve(fitted: Fitted, recipients: Recipients, options: ListOptions, executor: Any = None) -> pd.DataFrame:
    """Make the lists, vary them, find their reasons, and return them as one table."""
    tie_order = fitted.scorer.tie_order
    if options.allowed is not None:
        tie_order = tie_order.among(options.allowed)
    candidates = None
    if options.among_by_user is not None:
        candidates = _own_items(options.among_by_user, recipients)
        with_candidates = np.flatnonzero(candidates.row_lengths)
        recipients = recipients.take(with_candidates)
        candidates = candidates.take(with_candidates)
    query = Query(recipients.sources, _left_out(recipients, options), tie_order, options.pool_size)
    lists = _varied(fitted.lists(query, executor, candidates, options.seen), options, fitted)

    reasons = None
    if options.reasons:
        k = min(options.reasons, recipients.sources.links.row_lengths.max(initial=1))
        require_room_for_lists(lists.items.size, _BYTES_PER_REASON_LIST + k * _BYTES_PER_REASON)
        reasons = fitted.scorer.reasons(recipients.sources, lists.items, k)
    return _list_table({"user": recipients.ids}, lists, reasons, fitted.graph.item_side)


def _left_out(recipients: Recipients, options: ListOptions) -> CSR:
    """Return the items that each list must not hold. With ``seen``, only the dislikes remain of its own."""
    exclude = recipients.exclude
    if options.seen:
        exclude = _without_links(exclude, recipients.sources.links)
    if options.exclude_by_user is None:
        return exclude
    return join_rows(exclude, _own_items(options.exclude_by_user, recipients))


def _own_items(chosen: ItemsByUser, recipients: Recipients) -> CSR:
    """Return a row for each recipient, with the items that were chosen for that recipient."""
    rows = chosen.rows_of(recipients.sources.users, recipients.ids)
    return _rows_or_empty(as_csr(chosen.matrix), rows)


def _without_links(rows: CSR, links: CSR) -> CSR:
    """Return the entries of `rows` that `links` lacks."""
    width = int(max(rows.indices.max(initial=0), links.indices.max(initial=0))) + 1
    is_kept = ~np.isin(rows.entry_rows * width + rows.indices, links.entry_rows * width + links.indices)
    lengths = np.bincount(rows.entry_rows[is_kept], minlength=rows.n_rows)
    return CSR(indptr_of(lengths), rows.indices[is_kept], UNWEIGHTED)


def serve_similar(
    fitted: Fitted, items: np.ndarray, owners: dict[str, Any], options: ListOptions, executor: Any = None
) -> pd.DataFrame:
    """Return the lists of the items most like each of `items`. `owners` is as in `_list_table`."""
    side = fitted.graph.item_side
    require_room_for_lists(len(items) * min(options.pool_size, len(side)), BYTES_PER_LISTED_ITEM)
    lists = fitted.similarity.nearest(items, options.pool_size, options.allowed, executor=executor)
    lists = _varied(lists, options, fitted)
    reasons = None
    if options.reasons:
        # The one reason for a similar item is the item that it is like.
        reasons = np.where(lists.scores > 0, items[:, None], -1)[:, :, None]
    return _list_table(owners, lists, reasons, side)


def _varied(lists: Lists, options: ListOptions, fitted: Fitted) -> Lists:
    if not options.variety:
        return lists
    n = min(options.n, lists.items.shape[1])
    return varied_lists(lists, n, options.variety, fitted.scorer.links)


def _list_table(owners: dict[str, Any], lists: Lists, reasons: np.ndarray | None, side: Side) -> pd.DataFrame:
    """Return a row for each listed item. `owners` holds the first column, with a value for each list."""
    n_lists, n = lists.items.shape
    # Usually every list is full, and then a slice saves a copy of each column.
    all_full = (lists.items[:, -1] >= 0).all()
    listed = slice(None) if all_full else lists.items.ravel() >= 0
    items = lists.items.ravel()[listed]
    columns = {
        **{name: ids.repeat(n)[listed] for name, ids in owners.items()},
        "item": side.ids.array.take(items),
        "rank": np.tile(np.arange(1, n + 1), n_lists)[listed],
        "score": lists.scores.ravel()[listed],
    }
    if side.titles is not None:
        columns["title"] = side.title_column.take(items)
    if reasons is not None:
        reasons_by_row = reasons.reshape(n_lists * n, reasons.shape[2])[listed]
        columns["reasons"] = _id_lists(reasons_by_row, side)
    return pd.DataFrame(columns, copy=False)


def _id_lists(positions: np.ndarray, side: Side) -> np.ndarray:
    """Return a list of ids for each row of `positions`, without the -1s that pad its end."""
    # Making a Python object of every id pays only if they are listed many times over.
    if positions.size > len(side):
        ids = side.ids.to_numpy(object)[positions]
    else:
        ids = side.ids.take(positions.ravel()).to_numpy(object).reshape(positions.shape)
    with no_garbage_collection():
        id_lists = object_array(ids.tolist())
    for row in np.flatnonzero(positions[:, -1] < 0).tolist():
        first_padding = positions[row].argmin()
        del id_lists[row][first_padding:]
    return id_lists


def explanation_table(contributions: Contributions, side: Side, B: Biadjacency, user: int) -> pd.DataFrame:
    """Return a row for each node of `side` that adds to a score, or takes from it, largest first.

    Where these are the items of a `user` of `B`, the table also has that user's ratings.
    """
    order = np.lexsort((contributions.positions, -contributions.amounts))
    order = order[contributions.amounts[order] != 0]
    positions = contributions.positions[order]
    columns = {
        "source": side.ids.array.take(positions),
        "contribution": contributions.amounts[order].astype(float),
    }
    if side.titles is not None:
        columns["title"] = side.title_column.take(positions)
    if side.kind == "item" and user >= 0 and "rating" in B.link_values:
        user_links = slice(B.matrix.indptr[user], B.matrix.indptr[user + 1])
        places = np.searchsorted(B.matrix.indices[user_links], positions)
        ratings = B.link_values["rating"][user_links][places]
        columns["rating"] = pd.Series(ratings).infer_objects().array
    return pd.DataFrame(columns, copy=False)


def explanation_with_attributes(
    contributions: Contributions, fitted: Fitted, user: int, item: int
) -> pd.DataFrame:
    """Return the `explanation_table` of a model with attributes, with the column ``attributes``.

    That names the values which a source shares with `item`. A value of the user has a row without a source.
    """
    assert fitted.values is not None
    B = fitted.graph
    positions, amounts = contributions
    is_item = positions < len(B.items)
    table = explanation_table(Contributions(positions[is_item], amounts[is_item]), B.item_side, B, user)
    table["attributes"] = fitted.values.shared(B.items.get_indexer(pd.Index(table["source"])), item)
    is_value = ~is_item & (amounts != 0)
    if not is_value.any():
        return table
    labels = object_array(fitted.values.user_labels())[positions[is_value] - len(B.items)]
    of_values = pd.DataFrame({"contribution": amounts[is_value].astype(float), "attributes": labels})
    table = pd.concat([table.astype({"source": object}), of_values])
    return table.sort_values("contribution", ascending=False, kind="stable", ignore_index=True)
