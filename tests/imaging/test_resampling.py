import numpy as np
import pytest
from PIL import Image

import srlab

KERNELS = {
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", [(7, 50), (46, 62), (1, 1), (61, 13)])
def test_resize_matches_pillow(kernel, shape):
    image = np.random.default_rng(0).random((23, 31), np.float32)
    expected = Image.fromarray(image).resize(shape[::-1], KERNELS[kernel])
    np.testing.assert_allclose(srlab.resize(image, shape, kernel=kernel), expected, atol=1e-5)


def test_nearest_repeats_pixels_of_each_channel():
    image = np.random.default_rng(0).integers(256, size=(4, 5, 3), dtype=np.uint8)
    np.testing.assert_allclose(
        srlab.resize(image, (12, 15), kernel="nearest"), image.repeat(3, 0).repeat(3, 1) / 255, atol=1e-7
    )


def test_a_replicated_border_is_an_enlargement_of_the_padded_image():
    image = np.random.default_rng(0).random((6, 7))
    padded = srlab.resize(np.pad(image, 3, "edge"), (24, 26))
    np.testing.assert_allclose(srlab.resize(image, (12, 14), border="replicate"), padded[6:-6, 6:-6])
