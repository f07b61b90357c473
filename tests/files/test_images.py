"""Single files, written by another library than the one that reads them wherever there is one."""

import struct
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from srlab import InputError, read_image, write_image
from srlab.files import PixelSize, open_image

RNG = np.random.default_rng(0)
RGB = RNG.integers(0, 256, (6, 8, 3), np.uint8)
DEEP = RNG.integers(0, 65536, (6, 8, 3), np.uint16)


def png(path, width, height, depth, colour_type, lines, **chunks):
    parts = {"IHDR": struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0), **chunks}
    parts |= {"IDAT": zlib.compress(b"".join(b"\0" + line for line in lines)), "IEND": b""}
    bodies = [name.encode() + data for name, data in parts.items()]
    packed = [
        struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body)) for body in bodies
    ]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(packed))
    return path


def stored(path):
    return open_image(path).pixels


def test_16_bit_colour_keeps_its_low_bytes(tmp_path):
    png(tmp_path / "a.png", 8, 6, 16, 2, [line.astype(">u2").tobytes() for line in DEEP])
    (tmp_path / "a.ppm").write_bytes(b"P6\n# a comment\n8 6\n65535\n" + DEEP.astype(">u2").tobytes())
    for name in ("a.png", "a.ppm"):
        np.testing.assert_allclose(read_image(tmp_path / name), DEEP / 65535, rtol=1e-6)


def test_shallow_png_fills_the_range_and_a_transparent_level_becomes_alpha(tmp_path):
    path = png(tmp_path / "a.png", 4, 1, 2, 0, [bytes([0b00011011])], tRNS=b"\0\2")
    assert stored(path).tolist() == [[[0, 255], [85, 255], [170, 0], [255, 255]]]
    assert open_image(path).metadata.alpha


@pytest.mark.parametrize("suffix", [".png", ".gif", ".bmp", ".tif"])
def test_a_palette_gives_colours(tmp_path, suffix):
    Image.fromarray(RGB).quantize(48).save(tmp_path / f"a{suffix}")
    expected = np.array(Image.fromarray(RGB).quantize(48).convert("RGB"))
    np.testing.assert_array_equal(stored(tmp_path / f"a{suffix}"), expected, strict=True)


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".tif", ".pbm"])
def test_a_bilevel_image_has_white_at_one(tmp_path, suffix):
    Image.fromarray(RGB[..., 0] > 127).save(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(read_image(tmp_path / f"a{suffix}"), RGB[..., 0] > 127)


def test_pgm_is_scaled_by_its_own_white(tmp_path):
    (tmp_path / "a.pgm").write_text("P2\n3 1\n1000\n0 500 1000\n")
    np.testing.assert_allclose(read_image(tmp_path / "a.pgm"), [[0, 0.5, 1]], atol=1e-4)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_every_orientation_comes_out_upright(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB).save(path := tmp_path / f"a{suffix}", exif=exif)
    with Image.open(path) as image:
        np.testing.assert_array_equal(stored(path), ImageOps.exif_transpose(image))


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_is_not_taken_for_rgba(tmp_path, suffix):
    Image.new("CMYK", (8, 8), (0, 255, 128, 51)).save(tmp_path / f"a{suffix}")
    np.testing.assert_allclose(read_image(tmp_path / f"a{suffix}")[4, 4], [0.8, 0, 0.4], atol=0.01)


@pytest.mark.parametrize("mode", ["LAB", "YCbCr"])
def test_other_colour_spaces_of_tiff_become_rgb(tmp_path, mode):
    colours = RGB // 2 + 64
    Image.fromarray(colours).convert(mode).save(tmp_path / "a.tif")
    np.testing.assert_allclose(stored(tmp_path / "a.tif").astype(int), colours, atol=4)


@pytest.mark.parametrize(
    "options", [{}, {"byteorder": ">"}, {"compression": "lzw"}, {"tile": (16, 16)}, {"bigtiff": True}]
)
@pytest.mark.parametrize("planar", [False, True])
def test_tiff_layouts_give_one_colour_image(tmp_path, planar, options):
    data, layout = (np.moveaxis(DEEP, -1, 0), "separate") if planar else (DEEP, "contig")
    tifffile.imwrite(
        tmp_path / "a.tif", data, photometric="rgb", planarconfig=layout, metadata=None, **options
    )
    np.testing.assert_array_equal(stored(tmp_path / "a.tif"), DEEP, strict=True)


def test_tiff_conventions_are_undone(tmp_path):
    grey = RGB[..., 0]
    tifffile.imwrite(tmp_path / "inverted.tif", grey, photometric="miniswhite")
    np.testing.assert_array_equal(stored(tmp_path / "inverted.tif"), 255 - grey)
    half_covered = np.array([[[100, 50, 0, 128], [0, 0, 0, 0]]], np.uint8)
    tifffile.imwrite(
        tmp_path / "multiplied.tif", half_covered, photometric="rgb", extrasamples=["assocalpha"]
    )
    assert stored(tmp_path / "multiplied.tif").tolist() == [[[199, 100, 0, 128], [0, 0, 0, 0]]]


def test_12_bit_tiff_fills_the_range(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", np.array([[0xFF, 0xF8, 0x00]], np.uint8), metadata=None)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["BitsPerSample"].overwrite(12)
        file.pages[0].tags["ImageWidth"].overwrite(2)
    np.testing.assert_allclose(read_image(path), [[1, 2048 / 4095]], atol=1e-5)


def test_signed_and_float_samples_keep_their_units(tmp_path):
    for dtype in ("i2", "i4", "f4"):
        tifffile.imwrite(tmp_path / "a.tif", np.array([[-300, 0, 30000]], dtype))
        assert read_image(tmp_path / "a.tif").tolist() == [[-300, 0, 30000]]


def test_microscopes_calibrations_are_read(tmp_path):
    imagej = {"imagej": True, "resolution": (4, 2), "metadata": {"unit": "micron"}}
    tifffile.imwrite(tmp_path / "imagej.tif", DEEP[..., 0], **imagej)
    ome = {"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}}
    tifffile.imwrite(tmp_path / "ome.tif", DEEP[..., 0], **ome)
    for name in ("imagej.tif", "ome.tif"):
        assert open_image(tmp_path / name).metadata.pixel_size == PixelSize(0.5, 0.25, "µm")


def test_ten_bit_heic_fills_sixteen(tmp_path):
    import pillow_heif

    ramp = np.linspace(0, 65535, 64).astype(np.uint16)[None, :, None].repeat(64, 0).repeat(3, 2)
    pillow_heif.encode("RGB;16", (64, 64), ramp.tobytes(), tmp_path / "a.HEIC", quality=-1, chroma=444)
    assert stored(tmp_path / "a.HEIC").dtype == np.uint16
    np.testing.assert_allclose(read_image(tmp_path / "a.HEIC"), ramp / 65535, atol=0.002)


@pytest.mark.parametrize("name", ["IMG 01 [final].PNG", "снимок 写真.Png", "really a png.jpg", "a*?.png"])
def test_any_name_opens(tmp_path, name):
    (tmp_path / name).write_bytes(imagecodecs.png_encode(RGB))
    np.testing.assert_array_equal(stored(tmp_path / name), RGB)


def test_a_stack_gives_its_first_frame_with_a_warning_or_the_frame_asked_for(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", np.moveaxis(RGB, -1, 0), photometric="minisblack")
    with pytest.warns(UserWarning, match="holds 3 frames, and only frame 0 is used"):
        np.testing.assert_array_equal(stored(path), RGB[..., 0])
    np.testing.assert_array_equal(open_image(path, frame=2).pixels, RGB[..., 2])
    with pytest.raises(InputError, match="frame must be a whole number from 0 to 2, not 3"):
        read_image(path, frame=3)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: b"no image at all", lambda data: data[: len(data) // 2]]
)
@pytest.mark.parametrize(
    "suffix", [".png", ".jpg", ".webp", ".gif", ".bmp", ".tif", ".ppm", ".npy", ".fits", ".heic"]
)
@pytest.mark.filterwarnings("ignore:File may have been truncated")
def test_a_damaged_file_is_refused_by_name(tmp_path, suffix, damage):
    write_image(
        path := tmp_path / f"broken{suffix}", np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
    )
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=rf"broken\{suffix} (is empty|cannot be read)"):
        read_image(path)


def test_what_is_no_image_is_refused_by_name(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    np.save(tmp_path / "objects.npy", np.array([[{}]]))
    np.save(tmp_path / "complex.npy", np.ones((4, 4), complex))
    causes = {"absent.png": "does not exist", "notes.txt": "no suffix that srlab reads", "": "is a folder"}
    for name, cause in (causes | {"objects.npy": "objects", "complex.npy": "complex128"}).items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_image(tmp_path / name)
    with pytest.raises(InputError, match="path must be the name of a file or folder, not ndarray"):
        read_image(RGB)


@pytest.mark.parametrize(
    ("name", "module", "package"),
    [("a.heic", "heif", "pillow_heif"), ("a.fits", "fits", "astropy.io"), ("a.mp4", "video", "av")],
)
def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch, name, module, package):
    (tmp_path / name).write_bytes(b"content")
    monkeypatch.delitem(sys.modules, f"srlab.files.formats.{module}", raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=rf'{name}.*pip install "srlab\[formats\]"'):
        read_image(tmp_path / name)


def test_a_header_over_the_limit_is_refused_with_its_size(tmp_path):
    with pytest.raises(InputError, match=r"huge\.png has 60000 x 50000 pixels, over the limit of 1000 mega"):
        read_image(png(tmp_path / "huge.png", 60000, 50000, 8, 0, [b""]))


def test_200_megapixels_pass_the_limit_and_are_weighed_before_decoding(tmp_path, monkeypatch):
    path, limit = png(tmp_path / "phone.png", 16320, 12240, 8, 2, [b""]), Image.MAX_IMAGE_PIXELS
    monkeypatch.setattr("srlab.imaging.limits.available_memory", lambda: 2e9)
    with pytest.raises(
        InputError, match=r"16320 x 12240.* GB of memory and 2\.0 GB is available.*smaller scale"
    ):
        open_image(path, scale=2)
    assert limit == Image.MAX_IMAGE_PIXELS


def test_a_profile_is_carried_and_not_applied(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=profile)
    picture = open_image(tmp_path / "a.png")
    assert picture.metadata.icc_profile == profile
    np.testing.assert_array_equal(picture.pixels, RGB)
