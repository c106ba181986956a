"""The arithmetic of `GraphFilter` and `Forecast`, the two models that fit their own coefficients.

A score is made in two stages. First, the user's links are sent along a few fixed walks between items, and
what reaches an item along each walk is one *term*. `terms.py` runs such walks and defines those of
`GraphFilter`. `ordered_walks.py` defines those of `Forecast`, which know the order of links, and its trends.
Second, `blend.py` transforms the terms into *basis* functions and adds these up, with weights that depend on
*context features* such as the degrees of the user and the item. `fitting.py` finds the coefficients of that
sum, so that the held-out links of a model's validation folds rank above the *negatives*, the items that the
user did not take. `format_1.py` stands apart: it scores for a `GraphFilter` loaded from a file of format 1.

docs/fitted-models.md gives the formulas.
"""
