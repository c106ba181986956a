"""Only a table's first row can be its header, and no guess about it may lose or invent a link."""

import ast
import re

import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import open_sources
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.opening import open_table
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
        ("ann,tea/bob,jam", {"header": False}, 2),
        ("A1,B1/A2,B2/A10,B3", {}, 3),
        ("ann,p1/bob,p2", {}, 2),
        ("```csv/user,item/ann,tea/```", {}, 1),
        ("| user | item |/|:---|---|/| ann | tea |", {}, 1),
        ("user item/---- ----/ann tea/bob tea", {}, 2),
        (" user | item/------+-----/ ann | tea", {}, 1),
        ("ann,tea/" + "bob,jam/" * 300 + "cy,tea", {}, 3),
        ("ann,tea,5//bob,jam,4/cy,jam,3", {}, 3),
        ("ann, tea/bob,jam/ann,jam", {}, 3),
        ("a,x,user,movie/b,y,user,movie/c,z,user,movie", BY_POSITION, 3),
        ("a,x,customer,product,web/b,y,customer,product,shop", BY_POSITION, 2),
        ("student,book/student,pen/teacher,book", {}, 3),
        ("user,item/ann,item/bob,tea", {}, 2),
        ("user,item,rating/user,item,5", {}, 1),
        ("Orders, March 2024/Kunde,Artikel/1,10/2,20/2,10", BY_POSITION, 3),
        ("Orders, March 2024/Kunde,Artikel/1,10/2,20/2,10", {"header": True, **BY_POSITION}, 3),
        ("Orders, March//ann,tea/bob,tea", {}, 2),
        ("Shop/March, 2024/All branches//ann,tea,4/bob,tea,5", {}, 2),
        ("My ratings/1\t10/2\t10", {}, 2),
        ("Orders, March,/1,10,4/2,10,5", {}, 2),
        ('"","user","item"/"1","ann","tea"/"2","bob","tea"', {}, 2),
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
        ("ann,tea/bob,jam", {}, "header=False"),
        ("ann a;b 1/bob a;b 3", {}, "header=False"),
        ("V1,V2/u1,i1/u2,i2", {}, "header=False"),
        ("ann, tea, 5//bob,jam,4/cy,jam,3", {}, "header=False"),
        ("ann, tea//bob,tea/cy,jam", {}, "header=False"),
        ("gene,disease/BRCA1,cancer/TP53,sarcoma", BY_POSITION, "header=True"),
        ("gene,disease/BRCA1,cancer/gene,disease/TP53,sarcoma", {}, "user='gene'"),
        ("student,book/ann,book/bob,pen", {}, "header=False"),
        ("Orders, 2024/ann,10/bob,20", {}, "header=False"),
        ("Export,2024-03-01//ann,tea/bob,tea", {}, "header=False"),
        ("ann,/ann,tea/bob,tea", {}, "line 1: the item is missing"),
        ("ann tea/bob a,b/cy c,d", {}, "sep=',' or sep=' '"),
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


@pytest.mark.parametrize(
    "title", ["Members", "Members,,", "Members, March", "Members, March, all/,,", "A,B,C"]
)
def test_a_title_is_passed_over_where_a_header_is_promised(write, title):
    path = write(f"{title}/id,state,born/1,AL,1954/2,AK,1957".replace("/", "\n"))
    table = open_table(open_sources(path)[0], FileOptions(), HeaderHints(header=True))
    assert table.names == ["id", "state", "born"]
    assert table.column(1).tolist() == ["AL", "AK"]


def advice(path):
    """Return the message of the error that reading a file gives."""
    with pytest.raises(br.DataError) as caught:
        br.Biadjacency.read(path)
    return str(caught.value).replace(str(path), "")


def advised_columns(path):
    pairs = re.findall(r"(user|item)=('[^']*'|\d+)", advice(path))
    return {role: ast.literal_eval(column) for role, column in pairs}


NUMBERS = "1,10/2,20/2,10"
NUMBER_LINKS = {(1, 10), (2, 20), (2, 10)}
GENES = "BRCA1,cancer/TP53,cancer"
GENE_LINKS = {("BRCA1", "cancer"), ("TP53", "cancer")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Orders, March 2024/Kunde,Artikel/{NUMBERS}", NUMBER_LINKS),
        (f"Orders,March 2024/Kunde,Artikel/{NUMBERS}", NUMBER_LINKS),
        (f"Report,2024/Shop,north/Kunde,Artikel/{NUMBERS}", NUMBER_LINKS),
        (f"gene,disease/{GENES}", GENE_LINKS),
        (f"Genes, March 2024/gene,disease/{GENES}", GENE_LINKS),
        (f"Genes,2024/gene,disease/{GENES}", GENE_LINKS),
        ("Orders,2024/Kunde,Artikel/ann,10/bob,10", {("ann", 10), ("bob", 10)}),
        (f"Genes,March/user,item/{GENES}", GENE_LINKS),
        ('"","gene","disease"/"1","BRCA1","cancer"/"2","TP53","cancer"', GENE_LINKS),
        ('"","gene","disease"/"a","BRCA1","cancer"/"b","TP53","cancer"', GENE_LINKS),
        (",Kunde,Artikel/0,1,10/1,2,20/2,2,10", NUMBER_LINKS),
        ("price,Kunde,Artikel/2.5,1,10/3,2,20/2.5,2,10", NUMBER_LINKS),
    ],
)
def test_the_advised_columns_give_the_links(write, text, expected):
    path = write(text.replace("/", "\n"))
    assert links(br.read_graph(path, **advised_columns(path))) == expected


@pytest.mark.parametrize(
    ("text", "formats"),
    [
        ("Kunde,Artikel,Menge/1,10,4/1,20,3", []),
        ("1,24,M,writer,85711/2,53,F,other,94043", []),
        ("1,10,4/1,20,3/2,10,5/2,30,1/3,10,2/3,20", []),
        ("milk,bread,jam/jam,milk,bread", ["baskets"]),
        ("user,tea,book,jam,milk/ann,1,0,0,1/bob,0,1,0,0", ["incidence"]),
    ],
)
def test_a_format_is_advised_only_where_the_cells_fit_it(write, text, formats):
    assert re.findall(r"format='(\w+)'", advice(write(text.replace("/", "\n")))) == formats


def test_advice_for_real_files(shared_data):
    assert advised_columns(shared_data / "yoochoose/clicks.tsv.gz") == {"user": "SessionId"}
    votes = shared_data / "senate116/votes.csv.gz"
    assert set(advised_columns(votes).values()) == {"icpsr", "rollnumber"}
    assert "incidence" not in advice(votes)
    matrix = shared_data / "field-files/lastfm-matrix-germany.csv.gz"
    assert "format='incidence'" in advice(matrix)
    assert not advised_columns(matrix)
