"""The numbers that the two papers print. They stand beside measurements, never in their place."""

Position = tuple[int, int]


def _grid(*rows: tuple[float | None, ...]) -> dict[Position, float]:
    return {
        (l1, l2): value for l1, row in enumerate(rows) for l2, value in enumerate(row) if value is not None
    }


# The multi-frame paper. Variances are on the scale 0..255, by sensor (l1, l2), and then by experiment.
SNRS_DB = {"I": (20, 30, 40), "II": (10, 20, 30)}
TABLE_SNR_DB = {"I": 40, "II": 20}

NOISE_VARIANCE = {
    "I": _grid(  # Table 1
        (0.40, 0.40, 0.39, 0.40), (0.39, 0.40, 0.39, 0.40), (0.38, 0.39, 0.39, 0.38), (0.39, 0.41, 0.39, 0.40)
    ),
    "II": _grid(  # Table 3
        (24.55, 24.61, 24.62, 24.74), (24.64, 24.54, 24.68, 24.62),
        (24.59, 24.69, 24.56, 24.76), (24.68, 24.70, 24.62, 24.60),
    ),
}  # fmt: skip

ESTIMATED_NOISE_VARIANCE = {
    "I": (  # Table 2
        {(0, 0): 0.61},
        {(0, 0): 0.31, (0, 1): 1.47, (2, 2): 1.72, (3, 1): 4.02},
        _grid((0.86, 0.92, None, 0.60), (None, None, 0.66, 0.95), (None, None, 0.72), (None, 1.82, 0.79)),
        _grid((0.38, 0.37, 0.36, 0.35), (0.40, 0.40, 0.37, 0.40),
              (0.36, 0.35, 0.35, 0.38), (0.38, 0.41, 0.37, 0.38)),
    ),
    "II": (  # Table 4
        {(0, 0): 29.85},
        {(0, 0): 27.17, (1, 0): 31.07, (1, 3): 29.58, (2, 2): 31.39, (2, 3): 29.58},
        _grid((25.25, 25.30, 26.21, 28.23), (24.78, 25.27, 27.38, 26.62),
              (26.25, 26.35, 26.24, 25.83), (26.97, 28.03, 25.26, 25.40)),
    ),
}  # fmt: skip

PSNR = {
    "I": {"zero-order hold": 14.07, "bilinear": 15.62, "MAP, q = 1": 17.14, "MAP, q = 16": 31.24},
    "II": {"bilinear": 20.61},
}

# Salvador et al. 2013, Tables 1 and 2: seconds, Y-PSNR and SSIM. Their "proposed" is srlab's "paper".
UPSCALER = {
    "Kodak": {
        "bicubic": (0.007, 29.10, 0.86),
        "sparse": (514.7, 30.53, 0.89),
        "ridge": (29.13, 30.81, 0.90),
        "paper": (1.193, 30.68, 0.89),
    },
    "Berkeley": {
        "bicubic": (0.003, 28.62, 0.86),
        "sparse": (208.9, 30.28, 0.90),
        "ridge": (13.41, 30.47, 0.90),
        "paper": (0.918, 30.50, 0.90),
    },
}
