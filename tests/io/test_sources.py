import gzip
import shutil

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

import bipartite_rec as br
from tests.links import links

FRAME = pd.DataFrame({"user": ["007", "007", "a b"], "item": [1, 2, 2], "rating": [5, 3, 4]})
LINKS = set(FRAME.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Peña"),
        ("cp1250", "Dvořák"),
        ("cp1251", "Иванов"),
        ("cp932", "さくら①"),
        ("cp874", "สวัสดีครับ"),
    ],
)
def test_one_name_among_numbers_tells_the_code_page(write, caplog, encoding, name):
    text = "user,item\n" + "12,345\n" * 2000 + f"{name},7\n"
    assert (name, 7) in links(br.read_graph(write(text.encode(encoding))))
    assert f"read as {encoding}, which gives '{name},7'" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("title", ["Heat", "Amélie"])
def test_unicode_that_is_not_detected_is_named_in_the_advice(write, encoding, title):
    path = write(f"user,item\nann,{title}\n".encode(encoding))
    with pytest.raises(br.DataError, match=f"encoding='{encoding}'"):
        br.read_graph(path)
    assert links(br.read_graph(path, encoding=encoding)) == {("ann", title)}


@pytest.mark.parametrize(
    "data", [b"SQLite format 3\0\x10", b"\x89PNG\r\n\x1a\n\0\0", gzip.compress(b"1,2", mtime=0)]
)
def test_a_binary_file_is_called_so(write, data):
    with pytest.raises(br.DataError, match="binary"):
        br.read_graph(write(data))


@pytest.mark.parametrize("format", ["tar", "gztar", "bztar", "xztar"])
def test_a_tar_archive_is_read_as_a_zip_is(write, tmp_path, format):
    write("movieId,title\n1,Heat\n", "ml/movies.csv")
    folder = write("userId,movieId\n7,1\n", "ml/ratings.csv").parent
    for root, base in ((tmp_path, "ml"), (folder, ".")):
        archive = shutil.make_archive(tmp_path / "packed", format, root, base)
        assert br.read_graph(archive).nodes["item:1"]["title"] == "Heat"


def test_other_archives_must_be_unpacked(write):
    with pytest.raises(br.DataError, match="Unpack it first"):
        br.read_graph(write(b"7z\xbc\xaf", "a.7z"))


@pytest.mark.parametrize("name", ["x.parquet.gzip", "x.parquet.gz", "x.parquet.snappy", "part-0"])
def test_parquet_is_known_by_its_content(write, name):
    assert links(br.read_graph(write(FRAME.to_parquet(compression="gzip"), name)), "rating") == LINKS


def test_feather_keeps_large_ids_beside_a_gap(tmp_path):
    ids = [2**53, 2**53 + 1]
    pd.DataFrame({"user": "a", "item": pd.array([*ids, None], "Int64")}).to_feather(tmp_path / "a.feather")
    assert br.Biadjacency.read(tmp_path / "a.feather", drop_missing=True).items.tolist() == ids


def test_the_parts_of_a_table_are_read_in_order(write):
    write(FRAME.assign(rating=1).to_parquet(), "out/part.2.parquet")
    write(FRAME.iloc[[2, 0, 1]].astype({"item": np.int32}).to_parquet(), "out/part.10.parquet")
    write("", "out/.part.2.parquet.crc")
    assert links(br.read_graph(write("", "out/_SUCCESS").parent), "rating") == LINKS


@pytest.mark.parametrize("columns", [["user"], ["item", "user"]])
def test_partitions_give_their_columns_back(tmp_path, columns):
    folder = tmp_path / "out"
    FRAME.convert_dtypes().to_parquet(folder, partition_cols=columns)
    assert links(br.read_graph(folder), "rating") == LINKS
    assert links(br.read_graph(shutil.make_archive(folder, "zip", tmp_path, "out")), "rating") == LINKS


def test_different_tables_in_a_folder_are_not_joined(write):
    write(FRAME.to_parquet(), "out/ratings.parquet")
    folder = write(FRAME[["user"]].to_parquet(), "out/users.parquet").parent
    with pytest.raises(br.DataError, match="several tables"):
        br.read_graph(folder)


@pytest.mark.parametrize("names", [("train", "rest"), ("validation-0", "test-0")])
def test_the_sets_of_a_split_are_not_joined(write, names):
    paths = [write(FRAME.to_parquet(), f"out/{name}.parquet") for name in names]
    with pytest.raises(br.DataError, match="stay apart"):
        br.read_graph(paths[0].parent)


def test_a_workbooks_escaped_line_break_makes_no_second_item(tmp_path):
    book = Workbook()
    for item in ("item", "Heat", "Heat_x000D_", "Heat_x000D_\n", "tile_x0041_"):
        book.active.append(["user", item])
    book.save(tmp_path / "a.xlsx")
    assert br.Biadjacency.read(tmp_path / "a.xlsx").items.tolist() == ["Heat", "tile_x0041_"]
