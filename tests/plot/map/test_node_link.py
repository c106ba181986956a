import pandas as pd

import bipartite_rec as br
from tests.figures import planted, texts


def test_a_nameless_community_does_not_shift_the_names_of_the_others():
    B, truth = planted()
    table = pd.DataFrame(
        [(node, number) for number, members in enumerate(truth) for node in members],
        columns=["node", "community"],
    )
    table["name"] = table["community"].map({1: "Jazz", 3: "Folk"})
    written = texts(br.plot.projection(B, table))
    # A heading is drawn as its number and then its name.
    assert written[written.index("1") + 1] == "Jazz"
    assert written[written.index("3") + 1] == "Folk"
    assert not [text for text in written if text.startswith("Community ")]
