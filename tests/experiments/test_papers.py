import numpy as np
import pytest

import srlab
from srlab.experiments import filter_experiment, multiframe_experiment, upscaler_table


@pytest.fixture(scope="module")
def photograph():
    return multiframe_experiment("II", size=96, subsets=2, counts=[2, 6, 16], phis=[0.1, 0.25])


def test_psnr_rises_with_frames_and_with_snr(photograph):
    means = photograph.curves.pivot_table("psnr", "snr_db", "q")
    assert list(means.index) == [10, 20, 30]
    assert (np.diff(means, axis=0) > 0).all()
    assert (np.diff(means, axis=1) > 0).all()


def test_the_noise_table_uses_the_papers_sensors_and_scale(photograph):
    noise = photograph.noise
    assert noise.query("q == 5")["sensor"].tolist() == ["(0, 0)", "(1, 0)", "(1, 3)", "(2, 2)", "(2, 3)"]
    clean = srlab.simulate(255 * photograph.truth, 4, snr_db=None).frames
    assert noise.query("q == 16")["measured_true"].mean() == pytest.approx(clean.var() / 100, rel=0.05)
    assert photograph.noise_ratios().iloc[-1]["measured_ratio"] == pytest.approx(1, abs=0.2)


def test_phi_and_the_readings_change_the_result(photograph):
    by_phi = photograph.phi_effect.query("q == 16").groupby("phi")["psnr"].mean()
    assert by_phi[0.25] > by_phi[0.1] + 2
    centred, cornered, converged = photograph.readings()["psnr"][:3]
    quality = photograph.quality().set_index("method")["measured_db"]
    assert (centred, converged) == pytest.approx((quality["bilinear"], quality["MAP, q = 1"]))
    assert cornered < centred - 1


def test_a_large_alpha_prefers_the_widest_filter():
    shares = filter_experiment(crop=48, low_band_weights=[0, 1]).shares.pivot_table(
        "share", "low_band_weight", "rolloff"
    )
    assert shares.sum(axis=1).tolist() == pytest.approx([1, 1])
    assert shares[1][1] > shares[1][0]


def test_published_numbers_never_fill_a_measured_column():
    table = upscaler_table(["camera", "astronaut"], methods=["paper"], crop=48)
    rows = table.side_by_side().set_index("method")
    assert rows.filter(like="measured").loc[["sparse", "ridge"]].isna().all(axis=None)
    assert rows["published_gain_db"]["paper"] == pytest.approx(1.58)
    assert rows["measured_db"]["paper"] == pytest.approx(table.rows.query("method == 'paper'")["psnr"].mean())
    assert "not the paper's" in table.remark
