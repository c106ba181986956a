"""Every public function, class and method has the help that a reader in Jupyter needs."""

import inspect
import re

import pytest

import bipartite_rec as br

# Users get these from other calls, so their docstrings describe attributes and not a constructor.
RESULT_TYPES = (
    br.Basket,
    br.Biadjacency,
    br.Communities,
    br.Comparison,
    br.Evaluation,
    br.Hierarchy,
    br.Projection,
    br.Significance,
    br.plot.Explorer,
)
# These pass their ``**options`` on.
OPTIONS_FROM = {"Biadjacency.read": br.read_graph, "Biadjacency.from_frame": br.from_frame}


def public_callables():
    """The package's functions and classes, and the methods that those classes define, by name."""
    found = {}
    for prefix, module in ("", br), ("datasets.", br.datasets), ("plot.", br.plot):
        for name in module.__all__:
            value = getattr(module, name)
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            if callable(value) and not is_error:
                found[prefix + name] = value
    for name, owner in list(found.items()):
        if inspect.isclass(owner):
            for member in vars(owner):
                if not member.startswith("_") and inspect.isroutine(getattr(owner, member)):
                    found[f"{name}.{member}"] = getattr(owner, member)
    return {name: value for name, value in found.items() if not inspect.ismethoddescriptor(value)}


CALLABLES = public_callables()
each_callable = pytest.mark.parametrize("name", CALLABLES)


def sections_of(name):
    parts = re.split(r"^([A-Z][\w ]+)\n-{4,}\n", inspect.getdoc(CALLABLES[name]), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def assert_documented(parameters, section):
    """Each parameter has an entry, in order, with its type, its default and a description."""
    entries = re.findall(r"^\**(\w+)(.*)\n    \S", section, flags=re.MULTILINE)
    assert [name for name, _ in entries] == [parameter.name for parameter in parameters]
    for parameter, (_, heading) in zip(parameters, entries, strict=True):
        assert heading.startswith(" : ") or parameter.kind is parameter.VAR_KEYWORD, parameter.name
        if parameter.default is parameter.empty:
            assert not re.search(", (optional|default)", heading), parameter.name
        elif parameter.default in (None, ()):
            assert heading.endswith(", optional"), parameter.name
        else:
            assert heading.replace('"', "'").endswith(f", default {parameter.default!r}"), parameter.name


def parameters_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [parameter for parameter in parameters if parameter.name != "self"]


def test_the_search_finds_functions_models_and_methods():
    expected = {"project", "plot.matrix", "NBI", "Recommender.recommend", "Communities.load"}
    assert expected <= set(CALLABLES)


@pytest.mark.parametrize("name", [name for name in CALLABLES if CALLABLES[name] not in RESULT_TYPES])
def test_every_parameter_is_documented_with_its_default(name):
    sections = sections_of(name)
    assert_documented(parameters_of(CALLABLES[name]), sections.get("Parameters", ""))
    if name in OPTIONS_FROM:
        assert_documented(parameters_of(OPTIONS_FROM[name])[1:], sections["Other Parameters"])


@each_callable
def test_the_result_an_example_and_related_calls_are_given(name):
    sections = sections_of(name)
    assert ">>> " in sections["Examples"]
    related = re.findall(r"^(\S+) : \S", sections["See Also"], flags=re.MULTILINE)
    assert related and set(related) <= set(CALLABLES)
    if not inspect.isclass(CALLABLES[name]):
        returns_something = inspect.signature(CALLABLES[name]).return_annotation != "None"
        assert ("Returns" in sections) == returns_something


@each_callable
def test_no_argument_is_explained_by_pointing_to_another_docstring(name):
    text = " ".join(inspect.getdoc(CALLABLES[name]).split())
    assert not re.search(r"\b([Aa]s (for|in)|are those of|passed on to) `\w", text)


@each_callable
def test_a_signature_has_short_type_names(name):
    signature = str(inspect.signature(CALLABLES[name]))
    assert not re.search(r"collections\.abc|typing\.|bipartite_rec\.|\.core\.|\.classes\.", signature)


def test_the_packages_own_help_names_every_function_and_model():
    for module in br, br.plot, br.datasets:
        named = set(re.findall(r"`(\w+)`", module.__doc__))
        for name in module.__all__:
            value = getattr(module, name)
            is_model = inspect.isclass(value) and issubclass(value, br.Recommender)
            assert name in named or not (inspect.isfunction(value) or is_model), name
