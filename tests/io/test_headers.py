"""Only a table's first row can be its header, and no guess about it may lose or invent a link."""

import pandas as pd
import pytest

import bipartite_rec as br
from tests.links import links

BY_POSITION = {"user": 0, "item": 1}


@pytest.mark.parametrize(
    ("text", "options", "count"),
    [
        ("ann,chess/bob,tennis/student,book/cy,chess", BY_POSITION, 4),
        ("ann,chess,5/reader,film,4/user,item,3", {}, 3),
        ("student,book,5/ann,tea,4", {}, 2),
        ("student,book/ann,tea", {"header": False}, 2),
        ("who,what/student,book/ann,tea", {"header": True, **BY_POSITION}, 2),
        ("ann,Fargo,NA/bob,Heat,4/cy,Heat,5", {}, 3),
        ("ann,Fargo,/bob,Heat,4/cy,Heat,5", {}, 3),
        ("ann,034545104X/bob,155061224", BY_POSITION, 2),
        ("# c,tea,5/ann,jam,4", {}, 2),
        ("plant,pollinator/rose,bee/iris,bee", {}, 2),
        ("Host,Parasite/cat,flea", {}, 1),
        ("author_id,paper_id/a,p", {}, 1),
        ("Source,Target,Weight/a,p,2", {}, 1),
        ("ann,tea/bob,jam", {}, 2),
        ("0,1/ann,tea/bob,tea", {}, 2),
        (",0,1,2/0,ann,tea,4/1,bob,tea,5", {}, 2),
        ("0,1/0,2/1,1", {}, 3),
        ("Exported:,today/user,item/ann,tea", {}, 1),
        ("Exported,today,/,,/user,item,rating/ann,tea,5", {}, 1),
        ("user,item/ann,tea/user,item/bob,tea", {}, 2),
        ("user,item/ann,tea/user,item", {"header": True}, 2),
    ],
)
def test_every_link_is_kept_and_none_is_invented(write, text, options, count):
    assert len(links(br.read_graph(write(text.replace("/", "\n")), **options))) == count


@pytest.mark.parametrize(
    ("text", "options", "hint"),
    [
        ("userId,1,2/10,5,3/20,0,4", {}, "format='incidence'"),
        ("who,1,2,3/10,5,3,0/20,0,4,1", {}, "format='incidence'"),
        (",1,2/10,5,3/20,0,4", {}, "format='incidence'"),
        ("ann,Fargo/bob,300/cy,1917", BY_POSITION, "header=False"),
        ("student,chess/bob,tennis", BY_POSITION, "header=False"),
        ("ann,chess//student,book/cy,chess", {}, "header=False"),
        ("user,item/user,tea/user,item", {}, "header=True"),
        ("ann,a;b/bob,c;d", {}, "sep=';' or sep=','"),
    ],
)
def test_doubt_is_a_question(write, text, options, hint):
    with pytest.raises(br.DataError, match=hint):
        br.read_graph(write(text.replace("/", "\n")), **options)


def test_a_pivot_table_reads_as_advised(write):
    G = br.read_graph(write("userId,1,2\n10,5,3\n20,0,4\n"), format="incidence")
    assert links(G, "rating") == {(10, 1, 5), (10, 2, 3), (20, 2, 4)}


@pytest.mark.parametrize("text", ["b1,Heat\nitem,Title\n", "sku,name\nb1,Heat\nitem,Title\n"])
def test_a_catalog_follows_the_same_rule(write, text):
    B = br.Biadjacency.from_frame(pd.DataFrame({"user": 1, "item": ["b1", "item"]}), titles=write(text))
    assert B.item_side.titles.tolist() == ["Heat", "Title"]
