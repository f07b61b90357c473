"""Seeded property tests: what is written comes back, for any shape, dtype and memory layout."""

import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from srlab import read_frames, read_image, write_image
from srlab.files import open_image

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

NUMBERS = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8"]
LOSSLESS = {
    ".png": (["u1", "u2"], [1, 2, 3, 4]),
    ".pnm": (["u1", "u2"], [1, 3]),
    ".bmp": (["u1"], [1, 3]),
    ".webp": (["u1"], [3]),
    ".tif": ([*NUMBERS, "f2"], [1, 2, 3, 4, 5]),
    ".fits": (NUMBERS, [1, 2, 3, 4, 5]),
    ".npy": ([*NUMBERS, "f2"], [1, 2, 3, 4, 5]),
}
LAYOUTS = [
    lambda array: array,
    np.asfortranarray,
    lambda array: array[::-1].copy()[::-1],
    lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    lambda array: array.astype(array.dtype.newbyteorder()),
]


@st.composite
def storable(draw):
    suffix = draw(st.sampled_from(list(LOSSLESS)))
    dtype, channels = (draw(st.sampled_from(choices)) for choices in LOSSLESS[suffix])
    shape = (draw(st.integers(1, 9)), draw(st.integers(1, 9)), channels)[: 2 if channels == 1 else 3]
    return suffix, draw(arrays.arrays(dtype, shape))


@settings(seeded, max_examples=400)
@given(storable(), st.sampled_from(LAYOUTS))
def test_stored_samples_come_back_exactly_and_the_callers_array_is_untouched(case, layout):
    suffix, pixels = case
    argument = layout(pixels.copy())
    argument.flags.writeable = False
    with tempfile.TemporaryDirectory() as folder:
        write_image(Path(folder, "a" + suffix), argument)
        np.testing.assert_array_equal(open_image(Path(folder, "a" + suffix)).pixels, pixels, strict=True)


@seeded
@given(storable())
def test_an_image_read_as_floats_and_written_like_its_file_is_unchanged(case):
    suffix, pixels = case
    if pixels.dtype.kind != "f" and pixels.itemsize == 8:
        pixels = (pixels >> 32).astype(pixels.dtype.kind + "4")  # no float holds 64 bits
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "a" + suffix), Path(folder, "b" + suffix)
        write_image(first, pixels)
        write_image(second, read_image(first), like=open_image(first).metadata)
        np.testing.assert_array_equal(open_image(second).pixels, pixels, strict=True)


@seeded
@given(
    arrays.arrays("f4", arrays.array_shapes(min_dims=2, max_dims=2), elements=st.floats(2**-8, 1, width=32))
)
def test_floats_go_into_png_within_half_a_16_bit_level(image):
    with tempfile.TemporaryDirectory() as folder:
        write_image(Path(folder, "a.png"), image)
        assert abs(read_image(Path(folder, "a.png")) - image).max() <= 0.51 / 65535


@seeded
@given(st.data(), st.lists(st.integers(1, 4), min_size=2, max_size=4))
def test_a_range_and_a_region_over_several_stacks_equal_slices_of_the_whole(data, counts):
    whole = np.random.default_rng(0).random((sum(counts), 6, 7, 1))
    frames = data.draw(st.slices(len(whole)).filter(lambda span: (span.step or 1) > 0 and len(whole[span])))
    top, left = data.draw(st.integers(0, 5)), data.draw(st.integers(0, 6))
    region = np.s_[top : data.draw(st.integers(top + 1, 6)), left:]
    with tempfile.TemporaryDirectory() as folder:
        for index, stack in enumerate(np.split(whole, np.cumsum(counts)[:-1])):
            np.save(Path(folder, f"part{index}.npy"), stack)
        found = read_frames(folder, frames=frames, region=region)
    np.testing.assert_array_equal(found, whole[frames, *region, 0], strict=True)
