import pytest

from bipartite_rec.plurals import counted

PAIRS = (
    "women woman, countries country, movies movie, species species, people person, classes class, bees bee, "
    "roll calls roll call, smaller communities smaller community, branches branch, taxa taxon, fish fish, "
    "purchases purchase, Senators Senator, viruses virus, 映画 映画, parties party, children child, "
    "members of Congress member of Congress, heroes hero, wolves wolf, theses thesis, smoothies smoothie, "
    "press press, point of sale terminals point of sale terminal, COUNTRIES COUNTRY"
)


@pytest.mark.parametrize("pair", PAIRS.split(", "))
def test_one_takes_the_singular(pair):
    words = pair.split()
    plural = " ".join(words[: len(words) // 2])
    singular = " ".join(words[len(words) // 2 :])
    assert [counted(count, plural) for count in (0, 1, 2)] == [f"0 {plural}", f"1 {singular}", f"2 {plural}"]
