import bz2
import gzip
import io
import logging
import lzma
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

import bipartite_rec as br
from tests.links import links, same

PLAIN = "user,item,rating\n1,10,4.5\n1,20,3\n2,10,1\n"
BODY = PLAIN.partition("\n")[2]
EXPECTED = {(1, 10, 4.5), (1, 20, 3.0), (2, 10, 1.0)}
FORMS = {
    "plain": PLAIN,
    "no header": BODY,
    "no last line end": PLAIN.strip(),
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "decimal commas in every row": "1;10;4,5\n1;20;3,0\n2;10;1,0\n",
    "decimal commas between spaces": "1 10 4,5\n1 20 3,0\n2 10 1,0\n",
    "quoted decimal commas": PLAIN.replace("4.5", '"4,5"'),
    "tabs": BODY.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "colons": BODY.replace(",", "::"),
    "spaces": BODY.replace(",", " "),
    "aligned": "user  item  rating\n   1    10     4.5\n   1    20       3 \n   2\t10       1\n",
    "padded": PLAIN.replace(",", " , "),
    "padded quotes": 'user, item, rating\n"1", "10", "4.5"\n"1", "20", "3"\n"2", "10", "1"\n',
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "CR CR LF": PLAIN.replace("\n", "\r\r\n"),
    "end-of-file mark": PLAIN + "\x1a",
    "upper case": "USER_ID,Movie Id,STARS\n" + BODY,
    "RecBole": "user_id:token,item_id:token,rating:float\n" + BODY,
    "other order": "rating,item,user\n4.5,10,1\n3,20,1\n1,10,2\n",
    "title": "My ratings, as of March\n\n" + PLAIN,
    "padded title": "My ratings,,\n,,\n" + PLAIN + ",,\n",
    "title and no header": "My ratings of 2024\n" + BODY,
    "title with a comma and no header": "Ratings, March\n\n" + BODY,
    "Excel's hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "comments": "# made, by, me\n#today\n" + BODY + "# the end\n",
    "comment as wide as the table": "1 10 4.5\n# a note\n1 20 3\n2 10 1\n",
    "padded comment": "user,item,rating\n1,10,4.5\n# a note,,\n1,20,3\n2,10,1\n",
    "header in a comment": "# item user rating\n10 1 4.5\n20 1 3\n10 2 1\n",
    "blank rows": "\n" + PLAIN.replace("\n", "\n\n") + "  \n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators in rows": "user,item,rating\n" + BODY.replace("\n", ",\n"),
    "some trailing separators": "1,10,4.5,\n1,20,3\n2,10,1,,\n",
    "empty first column": ",1,10,4.5\n,1,20,3\n,2,10,1\n",
    "pandas' index": ",user,item,rating\n0,1,10,4.5\n1,1,20,3\n2,2,10,1\n",
    "R's row names": '"user" "item" "rating"\n"1" 1 10 4.5\n"2" 1 20 3\n"3" 2 10 1\n',
    "line break in a cell": 'user,item,rating,note\n1,10,4.5,"so\n""good"""\n1,20,3,\n2,10,1\n',
    "joined files": "\ufeffuser,item,rating\n1,10,4.5\n\ufeffuser,item,rating\n1,20,3\n2,10,1\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_links(write, form):
    assert links(br.read_graph(write(FORMS[form])), "rating") == EXPECTED


@pytest.mark.parametrize("form", [form for form in FORMS if form != "R's row names"])
def test_long_files_give_the_same_links(write, form):
    lines = [line * 300 if "20" in line and "3" in line else line for line in FORMS[form].splitlines(True)]
    assert links(br.read_graph(write("".join(lines))), "rating") == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        *((name, "Amélie") for name in ("utf-8", "utf-8-sig", "utf-16", "latin-1")),
        ("cp1252", "Ma mère, l’été"),
        ("cp1251", "Ирония судьбы"),
        ("gb18030", "霸王别姬"),
        ("cp932", "となりのトトロ"),
    ],
)
def test_encodings(write, encoding, title):
    path = write(f"user\titem\nann\t{title}\nbob\tHeat\n".encode(encoding))
    assert links(br.read_graph(path)) == {("ann", title), ("bob", "Heat")}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


PACKED = {
    "a.csv.gz": gzip.compress(PLAIN.encode()),
    "a.csv.bz2": bz2.compress(PLAIN.encode()),
    "a.csv.xz": lzma.compress(PLAIN.encode()),
    "a.zip": zipped({"export/a.csv": PLAIN, "export/README.txt": "", "__MACOSX/._a.csv": "x"}),
}


@pytest.mark.parametrize("name", PACKED)
def test_compression(write, name):
    assert links(br.read_graph(write(PACKED[name], name)), "rating") == EXPECTED
    with pytest.raises(br.DataError, match=f"{name}.*cut short"):
        br.read_graph(write(PACKED[name][:-9], name))


def test_a_zip_of_several_files_is_refused(write):
    with pytest.raises(br.DataError, match=r"'a\.csv', 'b\.csv'"):
        br.read_graph(write(zipped({"a.csv": PLAIN, "b.csv": PLAIN}), "two.zip"))


def workbook(path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_excel(tmp_path):
    table = [
        ["Survey"],
        [],
        [None, "User", "Film", "Score", "Date"],
        [None, 1.0, "007", 4.5, datetime(1970, 1, 2)],
    ]
    path = workbook(tmp_path / "a.xlsx", notes=[["Made by", "me"]], data=table)
    assert links(br.read_graph(path), "rating", "time") == {(1, "007", 4.5, 86_400)}


def test_signs_in_a_sheets_text_cells(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["user", "item", "rating"], ["-a", 1, "-1"], ["-a", 2, "-"]])
    assert links(br.read_graph(path), "rating") == {("-a", 1, -1), ("-a", 2, None)}


def test_excel_with_two_tables_needs_a_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", may=[["user", "item"], [1, 2]], june=[["user", "item"], [3, 4]])
    with pytest.raises(br.DataError, match="sheet='may'"):
        br.read_graph(path)
    assert links(br.read_graph(path, sheet="june")) == {(3, 4)}


def test_parquet_and_json_lines(tmp_path):
    frame = pd.read_csv(io.StringIO(PLAIN))
    frame.set_index("user").to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    assert links(br.read_graph(tmp_path / "a.parquet"), "rating") == EXPECTED
    assert links(br.read_graph(tmp_path / "a.jsonl"), "rating") == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,1\n1,2\n2,1\n", {(1, 1), (1, 2), (2, 1)}),
        ("a,x\nb,x\n", {("a", "x"), ("b", "x")}),
        ("a,x\n", {("a", "x")}),
        ("a,x\na,x\n", {("a", "x")}),
        ("a,007\na,7\nNA,null\n", {("a", "007"), ("a", "7"), ("NA", "null")}),
        ("-1,99999999999999999999\n", {(-1, 99999999999999999999)}),
        ("Ann Lee,Toy Story\nBob Ray,Toy Story\n", {("Ann Lee", "Toy Story"), ("Bob Ray", "Toy Story")}),
        ("ann,book\nbob,book\n", {("ann", "book"), ("bob", "book")}),
        ("#python,a\n#rust,a\n", {("#python", "a"), ("#rust", "a")}),
        ("1,034545104X\n2,155061224\n", {(1, "034545104X"), (2, "155061224")}),
        ("1\tMatrix, The\n2\tBirds, The\n", {(1, "Matrix, The"), (2, "Birds, The")}),
        ('1\t"Weird Al" Yankovic\n2\t12" Mix\n', {(1, '"Weird Al" Yankovic'), (2, '12" Mix')}),
        ('1;"say \\"hi\\""\n', {(1, 'say "hi"')}),
    ],
)
def test_ids_with_no_header(write, text, expected):
    assert links(br.read_graph(write(text))) == expected


def test_a_user_and_an_item_of_one_id_are_two_nodes(write):
    assert list(br.read_graph(write("1,1\n1,2\n2,1\n"))) == ["user:1", "user:2", "item:1", "item:2"]


def test_a_third_column_of_times_is_no_rating(write):
    assert links(br.read_graph(write("1,2,881250949\n")), "rating", "time") == {(1, 2, None, 881250949)}
    assert links(br.read_graph(write("1,2,1970-01-02,4\n")), "rating", "time") == {(1, 2, 4, 86_400)}


DAY = 1706745600  # 1 February 2024


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (DAY, DAY + 13 * 86_400),
        (DAY * 1000, (DAY + 13 * 86_400) * 1000),
        (DAY * 10**9, (DAY + 13 * 86_400) * 10**9),
        ("1.7067456E+09", "1707868800.0"),
        ("1.706.745.600", "1.707.868.800"),
        ("1 706 745 600", "1 707 868 800"),
        ("2024-02-01", "2024-02-14 00:00"),
        ("2024-02-01T01:00:00+01:00", "2024-02-14T00:00:00Z"),
        ("2024/02/01", "2024/2/14"),
        ("01/02/2024", "14/02/2024"),
        ("2/1/24 12:00 AM", "2/14/24 0:00"),
        ("01.02.2024", "14.02.2024"),
        ("1 Feb 2024", "February 14, 2024"),
        ("01-Feb-24", "14-Feb-24"),
        (20240201, 20240214),
        (45323, 45336),
    ],
)
def test_times(write, first, second):
    G = br.read_graph(write(f"user\titem\tdate\na\tx\t{first}\na\ty\t{second}\n"))
    assert links(G, "time") == {("a", "x", DAY), ("a", "y", DAY + 13 * 86_400)}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,200", "3,5"], [1.2, 3.5]),
        (["1,200", "1,000,000"], [1200, 1e6]),
        (["1.200", "1.200,5"], [1200, 1200.5]),
        (["1.200", "3.5"], [1.2, 3.5]),
        (["1\xa0200", "−1"], [1200, -1]),
        (["TRUE", "false"], [1, 0]),
        (["n/a", "4"], [None, 4]),
    ],
)
def test_numbers(write, cells, expected):
    G = br.read_graph(write("user;item;plays\na;x;{}\na;y;{}\n".format(*cells)))
    assert [rating for *_, rating in G.edges(data="rating")] == expected


@pytest.mark.parametrize(
    ("text", "hint", "options", "expected"),
    [
        ("who,what\n1,2\n", "user='who', item='what'", {"user": "who", "item": "WHAT"}, (1, 2, None, None)),
        ("user,reviewer,item\n1,2,3\n", "user='user'", {"user": 1}, (2, 3, None, None)),
        ("1,2,3,4,5\n", "user=0, item=1", {"user": 4, "item": 0, "rating": 2}, (5, 1, 3, None)),
        ("1,0,1\n", "format='incidence'", {"format": "table"}, (1, 0, 1, None)),
        ("a,x,1,01/02/2024\n", "dayfirst=True", {"dayfirst": True}, ("a", "x", 1, DAY)),
        ("a,x,1,02/01/2024\n", "dayfirst=False", {"dayfirst": False}, ("a", "x", 1, DAY)),
        ('a,x,"1,200"\n', "decimal='.'", {"decimal": "."}, ("a", "x", 1200, None)),
        ("a;x;1.200\n", "decimal=','", {"decimal": ","}, ("a", "x", 1200, None)),
        ("user,item,rating\na,x,good\n", "rating=False", {"rating": False}, ("a", "x", None, None)),
        ("user,item,time\na,x,12:30\n", "time=False", {"time": False}, ("a", "x", None, None)),
        ("a~x\n", "sep=", {"sep": "~"}, ("a", "x", None, None)),
    ],
)
def test_a_doubt_stops_and_its_argument_settles_it(write, text, hint, options, expected):
    path = write(text)
    with pytest.raises(br.DataError, match=hint):
        br.read_graph(path)
    assert links(br.read_graph(path, **options), "rating", "time") == {expected}


def test_an_unknown_header_above_text_is_not_taken_for_a_link(write):
    path = write("flower,insect\nrose,bee\nrose,fly\niris,bee\n")
    with pytest.raises(br.DataError, match="user='flower', item='insect'"):
        br.read_graph(path)
    assert len(links(br.read_graph(path, user="flower", item="insect"))) == 3
    with pytest.raises(br.DataError, match="header=True"):
        br.read_graph(path, user=0, item=1)
    assert len(links(br.read_graph(path, user=0, item=1, header=True))) == 3
    assert len(links(br.read_graph(path, header=False))) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("user,item\n", "is empty"),
        ("user,item\n,\n", "empty"),
        (np.random.default_rng(0).bytes(500), "binary"),
        ("1\n2\n", "a user column and an item column"),
        (PLAIN + "3,1", "line 5.*cut short"),
        (PLAIN + '3,"Toy St', "line 5.*quote"),
        ('user,item\n1,"Heat\n2,Fargo\n3,"Big"\n', "line 2.*quote"),
        (PLAIN + "3,Matrix, The,4\n", "line 5.*separator"),
        (PLAIN + "\nTotal,,8.5\n", "line 6.*item is missing"),
        (PLAIN + "3,10,inf\n", "line 5.*not a number"),
        ("user,item,date\n1,2,13/01/2024\n1,3,01/13/2024\n", "line 3.*not a date"),
        ("0 1 2\n1 3\n2 4 5\n", "line 2.*adjlist"),
        (",x,y\na,1,0\nb,0,1\n", "format='incidence'"),
        ("user,Fargo,Heat\na,1,0\n", "format='incidence'"),
        ("Date,Name,Year,Letterboxd URI\n2021-07-17,Heat,1995,x\n", "--liked"),
    ],
)
def test_a_faulty_file_gives_one_line_that_names_it(write, content, cause):
    with pytest.raises(br.DataError, match=cause) as caught:
        br.read_graph(write(content, "faulty.csv"))
    assert "faulty.csv" in str(caught.value)
    assert "\n" not in str(caught.value)


@given(
    st.text('12a,;\t "\n\r#.:-', max_size=25),
    st.sampled_from(["", "user,item\n", "1 2 3\n"]),
    st.sampled_from([None, "incidence", "adjlist", "baskets", "konect"]),
)
def test_any_text_gives_a_graph_or_a_data_error(tmp_path_factory, text, start, format):
    path = tmp_path_factory.mktemp("any") / "data.txt"
    path.write_bytes((start + text).encode())
    try:
        B = br.Biadjacency.read(path, format=format)
    except br.DataError as error:
        assert "data.txt" in str(error)
    else:
        assert same(br.Biadjacency.from_graph(B.to_graph()).to_graph(), B.to_graph())


def test_a_missing_file_or_column(write, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.csv") as caught:
        br.read_graph(tmp_path / "gone.csv")
    assert isinstance(caught.value, br.DataError)
    with pytest.raises(br.DataError, match=r"no column 'user'.*user='customer'"):
        br.read_graph(write("customer,sku,stars\n1,2,3\n"), user="user")


@pytest.mark.parametrize(
    "options",
    [{"format": "csv2"}, {"min_rating": "3"}, {"sep": ""}, {"encoding": "x"}, {"user": [0]}, {"decimal": 1}],
)
def test_a_nonsense_argument_is_named(write, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        br.read_graph(write(PLAIN), **options)


def test_the_log_says_what_was_read(write, caplog):
    with caplog.at_level(logging.INFO, "bipartite_rec"):
        br.read_graph(write("My list\nuser,item,rating,note\n1,2,5,\n1,2,1,\n2,2,4,\n"), min_rating=3)
    for fact in ("as table", "over: 1", "rating='rating'", "Not used: 'note'", "pair: 1", "no links: 1"):
        assert fact in caplog.text


@pytest.mark.parametrize("row_with_break", [0, 150, 199, 200, 400])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_quoted_line_break_in_a_long_file_keeps_the_links_and_the_line_numbers(
    write, row_with_break, line_end
):
    rows = [f"{row % 50},{row},3,ok" for row in range(500)]
    rows[row_with_break] = rows[row_with_break].replace("ok", f'"one,{line_end}two{line_end}three"')
    lines = ["user,item,rating,note", *rows, ""]
    B = br.Biadjacency.read(write(line_end.join(lines).encode()))
    assert B.matrix.nnz == 500
    assert B.items.tolist() == list(range(500))

    lines[451] = "1,2,bad,ok"
    with pytest.raises(br.DataError, match="line 454"):
        br.Biadjacency.read(write(line_end.join(lines).encode()))
