import numpy as np
import pytest

import srlab
from srlab.imaging.display import display_range


def test_psnr_scales_integers_and_takes_a_peak():
    dark, light = np.zeros((4, 4), np.uint8), np.full((4, 4), 51, np.uint8)
    assert srlab.psnr(light, dark) == pytest.approx(20 * np.log10(5))
    assert srlab.psnr(light.astype(float), dark.astype(float), data_range=255) == pytest.approx(
        20 * np.log10(5)
    )
    assert srlab.psnr(dark, dark) == np.inf


def test_ssim_of_flat_images_is_its_luminance_term():
    expected = (2 * 0.2 * 0.6 + 1e-4) / (0.2**2 + 0.6**2 + 1e-4)
    assert srlab.ssim(np.full((12, 12, 3), 0.2), np.full((12, 12, 3), 0.6)) == pytest.approx(expected)


@pytest.mark.parametrize("metric", [srlab.psnr, srlab.ssim])
def test_metrics_name_unequal_shapes(metric):
    with pytest.raises(srlab.InputError, match=r"\(12, 13\).*\(12, 12\)"):
        metric(np.zeros((12, 13)), np.zeros((12, 12)))


@pytest.mark.parametrize("name", srlab.samples.NAMES)
def test_each_sample_loads_as_floats_with_contrast(name):
    image = srlab.samples.load(name, grey=True, size=128)
    assert image.shape == (128, 128)
    assert 0 <= image.min() < image.max() - 0.3
    assert image.max() <= 1 + 1e-6


def test_other_units_are_stretched_for_display():
    ramp = np.linspace(0, 1, 400).reshape(20, 20)
    assert display_range(1.1 * ramp - 0.05) == (0, 1)
    assert display_range(1000 + 500 * ramp) == pytest.approx((1000, 1500), abs=1)
