import numpy as np
import pytest

import srlab
from srlab import plots


@pytest.mark.parametrize(("shifts", "notes"), [(np.zeros((4, 2)), ["not tested"]), (None, [])])
def test_an_empty_panel_says_why(shifts, notes):
    burst = srlab.simulate(srlab.samples.chart(64), 2, count=4, shifts=shifts, rng=0)
    result = srlab.reconstruct(burst.frames, 2, method="paper", shifts=burst.shifts)
    assert [text.get_text() for text in plots.diagnosis(result).axes[2].texts] == notes
