"""What Tab offers in Jupyter: all that the manual documents, and nothing else."""

import inspect
import re

import jedi
import pytest

import bipartite_rec as br
from tests.models import EVERY_MODEL, timed
from tests.strategies import random_links

B = timed(random_links(30, 20, 0.3))
MODEL_MEMBERS = """
    audience
    fit update save graph recommend recommend_all recommend_for similar similar_all scores score_users
    explain explain_for learn get_params set_params with_parameters parameters name grid trials
    explained_by personal
"""
COMMUNITIES_MEMBERS = """
    nodes sides labels sizes degrees inside modularity modularity_kind weight names membership stability
    evidence named only labels_of characteristic_items traits notes headline summary to_frame save load
    on profile shares count index
"""
BIADJACENCY_MEMBERS = """
    read from_frame from_graph from_scipy to_graph matrix users items nodes weighted user_side item_side
    link_values disliked graph_attributes occurrences
"""


def offered(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


@pytest.mark.parametrize(
    ("thing", "members"),
    [
        (B, BIADJACENCY_MEMBERS),
        (br.leiden(B), COMMUNITIES_MEMBERS),
        (br.datasets, "movielens planted southern_women"),
    ],
    ids=["Biadjacency", "Communities", "datasets"],
)
def test_no_internal_is_offered(thing, members):
    assert offered(thing) == set(members.split())


@pytest.mark.parametrize("model", EVERY_MODEL, ids=repr)
def test_a_model_offers_the_contract_and_its_own_arguments(model):
    # NBI and HeatS are a Diffusion with fixed exponents.
    exponents = {"a", "b"} if isinstance(model, br.Diffusion) else set()
    expected = {*MODEL_MEMBERS.split(), *model.get_params(), *exponents}
    assert offered(model.with_parameters().fit(B)) == expected


@pytest.mark.parametrize("public_class", [br.Biadjacency, br.Communities, br.Recommender])
def test_every_method_and_property_has_a_docstring_for_the_manual(public_class):
    for name, member in vars(public_class).items():
        if not name.startswith("_") and re.search("function|property|classmethod", type(member).__name__):
            assert inspect.getdoc(getattr(public_class, name)), name


@pytest.mark.parametrize("model", ["NBI()", "Hybrid()", "GraphFilter()"])
def test_the_result_of_fit_offers_recommend_before_it_has_run(model):
    completions = jedi.Interpreter(f"br.{model}.fit(G).", [{"br": br, "G": B}]).complete()
    assert "recommend" in {completion.name for completion in completions}
