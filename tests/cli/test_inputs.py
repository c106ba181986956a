from argparse import ArgumentParser
from pathlib import Path

import pytest

from bipartite_rec.cli.inputs import add_input_options, read_data
from tests.links import links

MAY = "user,item,plays,date\n1,x,4,2024-05-01\n1,y,1,2024-05-02\n2,x,1,2024-05-03\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("may.csv --since 2024-05-02 --until 2024-05-03", {(1, "y", 1)}),
        ("may.csv --only-users who.txt", {(2, "x", 1)}),
        ("may.csv --core 1,2", {(1, "x", 4), (2, "x", 1)}),
        ("may.csv --merge june.csv --only-users who.txt", {(2, "x", 6)}),
        ("may.csv --merge none.csv --only-users who.txt", {(2, "x", 1)}),
        ("may.csv --user-attributes people.csv --only gender=F --only plays=1|2", {(1, "y", 1)}),
        ("may.csv --item-attributes goods.csv --item-id-column new --only old=x", {(1, "y", 1)}),
        ("may.csv --merge june.csv --repeats last --only-users who.txt", {(2, "x", 5)}),
        (
            "odd.csv --header False --explode + --drop-missing",
            {("user", "item", None), ("user", "b", None), ("c", "d", None)},
        ),
        ("who.txt --input-format baskets", {(0, 2, None)}),
    ],
)
def test_options_read_and_cut_the_data(tmp_path, monkeypatch, line, expected):
    monkeypatch.chdir(tmp_path)
    files = {
        "may.csv": MAY,
        "june.csv": "user,item,plays\n2,x,5\n",
        "none.csv": "user,item,plays\n",
        "people.csv": "user,gender\n1,F\n2,M\n",
        "goods.csv": "old,new\nx,y\ny,x\n",
        "who.txt": "2\n",
        "odd.csv": "user,item+b\nc,d\n,e\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    parser = ArgumentParser()
    add_input_options(parser)
    parser.set_defaults(quiet=True, switches=set())
    arguments = parser.parse_args(line.split())
    assert links(read_data(arguments), "rating") == expected


@pytest.mark.parametrize(
    ("content", "line", "advice"),
    [
        (b"user;height\n1;1,250\n", "r.csv --user-attributes a.csv", "--attributes-decimal ,"),
        (
            "user,age\n1,20\n".encode("utf-16-le"),
            "r.csv --user-attributes a.csv",
            "--attributes-encoding utf-16-le",
        ),
        (b"site,kind,cod\nA,reef,1\n", "a.csv --input-format incidence", "--attributes kind"),
    ],
)
def test_advice_about_attributes_can_be_typed_as_it_stands(run, content, line, advice):
    Path("a.csv").write_bytes(content)
    _, error = run(f"project {line}", status=2)
    assert advice in error
    run(f"project {line} {advice}")
