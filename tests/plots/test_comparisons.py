import numpy as np
import pytest

import srlab
from srlab import plots
from srlab.experiments import compare, outputs, summarise

IMAGES = {name: srlab.samples.load(name, size=40) for name in ("camera", "text")}
METHODS = {"bicubic": "bicubic", r"_a$\b$": "nearest"}  # matplotlib would hide this name, or choke on it


def test_the_marks_are_the_summarys_numbers():
    table = compare(IMAGES, METHODS)
    summary, figure = summarise(table), plots.quality_against_time(table)
    marks = [line.get_xydata()[0] for line in figure.axes[0].lines]
    assert np.allclose(marks, summary[["seconds", "psnr"]])
    assert len(figure.axes[0].get_legend().texts) == 2
    differences = plots.paired_differences(summary)
    assert np.allclose(differences.axes[0].lines[3].get_xdata(), summary[["gain_low", "gain_high"]].iloc[1])
    assert figure.png(20)[:4] == differences.png(20)[:4] == b"\x89PNG"


def test_crops_find_the_detail_and_errors_keep_their_sign():
    image = np.full((60, 80), 0.5)
    image[44:52, 10:18] = np.eye(8)
    found = outputs(image, {"$bright$": lambda image, scale: np.full((60, 80), 0.9)})
    assert np.sum(plots.zoomed_crops(found, size=16).axes[1].images[0].get_array() == 1) == 8
    errors = plots.error_maps(found).axes[0].images[0]
    assert errors.get_array()[0, 0] == pytest.approx(102)
    assert sum(errors.get_clim()) == 0
    with pytest.raises(srlab.InputError, match=r"\(70, 5\)"):
        plots.zoomed_crops(found, centre=(70, 5))


def test_figures_leave_pyplot_alone(run_python):
    run_python(
        "import sys, srlab\n"
        "assert srlab.plots.gallery({'flat': [[0.5]]})._repr_png_()\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
