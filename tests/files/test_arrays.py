"""Whatever holds the same values gives the same result, and is left as it was."""

import numpy as np
import pytest
from PIL import Image

import srlab

PHOTO = (srlab.samples.load("astronaut", size=20) * 255).round().astype(np.uint8)
SHIFTS = [(0, 0), (0.5, 0), (0, 0.5)]
FRAMES = np.stack([PHOTO, np.roll(PHOTO, 1, 0), np.roll(PHOTO, 1, 1)])


def upscaled(image):
    return srlab.upscale(image, 2).image


def reconstructed(frames):
    return srlab.reconstruct(frames, 2, shifts=SHIFTS).image


@pytest.mark.parametrize("dtype", [">u2", "u4", "u8", ">i2", "i8", "f2", ">f4", ">f8", "longdouble"])
@pytest.mark.parametrize(
    ("method", "pixels"), [(upscaled, PHOTO), (reconstructed, FRAMES)], ids=["one", "many"]
)
def test_any_dtype_byte_order_and_stride(method, pixels, dtype):
    unsigned = np.dtype(dtype).kind == "u"
    values = pixels.astype(dtype) * (np.iinfo(dtype).max // 255) if unsigned else pixels
    argument = np.asfortranarray(values[::-1].astype(dtype))[::-1]
    argument.flags.writeable = False
    assert abs(method(argument) / (1 if unsigned else 255) - method(pixels)).mean() < 1e-3


@pytest.mark.parametrize(
    ("method", "pixels"), [(upscaled, PHOTO), (reconstructed, FRAMES)], ids=["one", "many"]
)
def test_an_input_that_needs_no_conversion_is_not_modified(method, pixels):
    argument = pixels.astype(np.float32)
    method(argument)
    np.testing.assert_array_equal(argument, pixels)


@pytest.mark.parametrize("mode", ["RGB", "RGBX", "P", "CMYK", "YCbCr", "HSV", "LAB"])
def test_a_pillow_image_counts_by_its_colours(mode):
    image = Image.fromarray(PHOTO).convert(mode)
    np.testing.assert_array_equal(upscaled(image), upscaled(np.array(image.convert("RGB"))))


def test_a_list_of_frames_is_a_burst():
    frames = [FRAMES[0], Image.fromarray(FRAMES[1]), FRAMES[2].astype(np.uint16) * 257]
    np.testing.assert_allclose(reconstructed(frames), reconstructed(FRAMES), atol=1e-3)
