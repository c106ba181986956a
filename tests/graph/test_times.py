import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bipartite_rec.graph.times import DIGIT_LAYOUTS, dates_in_layout, require_period

TWO_DIGITS = [st.integers(0, highest) for highest in (13, 32, 24, 60, 60)]


def seconds(*fields):
    return datetime.datetime(*fields, tzinfo=datetime.UTC).timestamp()


@pytest.mark.parametrize(("layout", "field_count"), list(zip(DIGIT_LAYOUTS, [1, 2, 3, 5, 6], strict=True)))
@given(fields=st.tuples(st.integers(1901, 2099), *TWO_DIGITS))
def test_digits_are_the_date_that_python_makes_of_them_or_none(layout, field_count, fields):
    given_fields = fields[:field_count]
    number = int("".join(f"{field:02}" for field in given_fields))
    try:
        expected = seconds(*given_fields, *(1, 1, 1, 0, 0, 0)[field_count:])
    except ValueError:
        expected = np.nan
    np.testing.assert_equal(dates_in_layout(np.array([number]), layout), [expected])


def test_a_calendar_period_counts_back_by_the_calendar():
    assert require_period("horizon", "1M").before(seconds(2024, 3, 31, 12), 1) == seconds(2024, 2, 29, 12)
    assert require_period("horizon", "1Y").before(seconds(1650, 1, 1), 1.5) == seconds(1648, 7, 1)
    assert require_period("horizon", "1min").before(600, 2) == 480
