"""The walks of the models of format 2. Loading adds these to any file that does not store its own."""

from bipartite_rec.recommenders.filters.layout import Layout, Path, Step

_GRAPH_FILTER_PATHS = (
    *(Path((Step(0.5),) * n_steps) for n_steps in range(1, 5)),
    *(Path((Step(1.0),) * n_steps, item_exponent=1.0) for n_steps in range(1, 5)),
)

_NEXT = Step(user_exponent=0.25, decay=0.4, earlier=False)
_LATER = Step(user_exponent=0.25, decay=0.85, earlier=False)
_BEFORE = _NEXT.transposed
_EARLIER = _LATER.transposed
_AROUND = Step(user_exponent=0.5, decay=0.85)
_FORECAST_STEPS_BY_HISTORY_DECAY = {
    0.5: (
        (_NEXT,),
        (_BEFORE,),
        (_LATER,),
        (_EARLIER,),
        (_LATER, _AROUND),
        (_EARLIER, _AROUND),
        (_LATER, _AROUND, _AROUND),
        (_LATER, _LATER),
        (_EARLIER, _EARLIER),
        (_LATER, _EARLIER),
        (_NEXT, _BEFORE),
        (_NEXT, _BEFORE, _NEXT),
    ),
    0.1: ((_NEXT,), (_LATER,), (_EARLIER,), (_LATER, _EARLIER)),
    0.85: ((_NEXT,), (_BEFORE,), (_LATER,), (_EARLIER,), (_LATER, _AROUND), (_LATER, _EARLIER)),
}
_FORECAST_PATHS = tuple(
    Path(steps, history_decay=history_decay)
    for history_decay, all_steps in _FORECAST_STEPS_BY_HISTORY_DECAY.items()
    for steps in all_steps
)

LAYOUT_BY_MODEL = {
    "GraphFilter": Layout(_GRAPH_FILTER_PATHS, n_trends=0, gates=(0, 2, 4)),
    "Forecast": Layout(_FORECAST_PATHS, n_trends=4, gates=(2, 4, 12)),
}
