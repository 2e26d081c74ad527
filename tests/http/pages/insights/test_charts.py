from hypothesis import given
from hypothesis import strategies as st

from app.http.pages.insights.charts import columns

stacks = st.lists(st.lists(st.none() | st.integers(0, 10**9), min_size=2, max_size=2), min_size=1, max_size=53)


@given(stacks, st.booleans())
def test_every_bar_stays_inside_the_plot(values, seconds):
    names = list(map(str, range(len(values))))
    chart = columns(names, names, values, seconds=seconds)
    assert all(0 <= top <= top + height <= 100.02 for bar in chart.bars for top, height in bar.parts)
    assert chart.width / 2 <= chart.bars[0].middle <= chart.bars[-1].middle <= 100 - chart.width / 2
    assert 1 <= sum(bool(bar.label) for bar in chart.bars) <= 7


def test_an_axis_of_time_has_whole_units_and_bars_to_its_scale():
    chart = columns(["a", "b"], ["a", "b"], [[3 * 3600], [None]], seconds=True)
    assert [text for _, text in chart.ticks] == ["0", "2 h", "4 h"]
    assert [(bar.parts, bar.texts) for bar in chart.bars] == [([(25, 75)], ["3 h"]), ([(100, 0)], ["none"])]
