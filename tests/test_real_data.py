"""Attributes and repeated rows, on the data sets that call for them."""

import pandas as pd

import bipartite_rec as br
from tests.links import links


def test_the_womens_half_of_movielens(shared_data):
    folder = shared_data / "ml-100k"
    women = br.subset(br.Biadjacency.read(folder), where={"gender": "F"})
    people = pd.read_csv(folder / "u.user", sep="|", header=None)
    ratings = pd.read_csv(folder / "u.data", sep="\t", header=None)
    assert women.users.tolist() == people[0][people[2] == "F"].tolist()
    assert women.matrix.nnz == ratings[0].isin(women.users).sum()


def test_the_senates_yeas_with_each_senators_party(shared_data):
    folder = shared_data / "senate116"
    votes = br.Biadjacency.read(folder / "votes.csv.gz", user="icpsr", item="rollnumber", rating="cast_code")
    yeas = br.annotate(br.subset(votes, where={"cast_code": 1}), users=folder / "members.csv")
    parties = pd.read_csv(folder / "members.csv", index_col="icpsr")["party_code"]
    assert yeas.matrix.nnz == 47_283
    assert yeas.user_side.attributes["party_code"].tolist() == parties[yeas.users].tolist()


def test_the_vltava_plots_with_their_soil(shared_data):
    folder = shared_data / "vltava"
    plots = br.read_graph(folder / "vltava-spe.txt", format="incidence")
    plots = br.annotate(plots, users=folder / "vltava-env.txt")
    soil = pd.read_csv(folder / "vltava-env.txt", sep="\t")
    assert plots.number_of_edges() == 2658
    assert [plots.nodes[f"user:{plot}"]["pH"] for plot in soil["PLOT"]] == soil["pH"].tolist()


def test_no_last_click_was_clicked_earlier(shared_data):
    path = shared_data / "yoochoose" / "clicks.tsv.gz"
    train, probe = br.split(br.Biadjacency.read(path, user="SessionId"), by="last")
    clicks = pd.read_csv(path, sep="\t")
    first_times = clicks.groupby(["SessionId", "ItemId"])["Time"].min()
    by_visit = first_times.groupby("SessionId")
    latest_new = first_times[(first_times == by_visit.transform("max")) & (by_visit.transform("size") > 1)]
    assert links(probe) <= set(latest_new.index)
    assert probe.matrix.nnz == latest_new.index.get_level_values(0).nunique()

    cutoffs = latest_new.groupby("SessionId").max()
    training = br.to_frame(train)
    assert not (training["time"] > training["user"].map(cutoffs) + 1e-6).any()
