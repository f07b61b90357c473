"""What each departure from Salvador et al. (2013) buys, from "paper" through "fast" to "best".

    python -m benchmarks.ablation FOLDER...

Each row keeps the changes above it. Gains are in dB over bicubic at x2, under the paper's protocol.
"""

from dataclasses import asdict
from pathlib import Path

import click
import pandas as pd

from srlab.experiments import compare, method, summarise, to_markdown
from srlab.singleimage import METHODS

# What changes, the method from which it is taken, and the options that say so.
DEPARTURES = [
    ("paper", "paper", []),
    ("keep the low band of the examples", "fast", ["remove_low_band"]),
    ("one filter, chosen beforehand", "fast", ["rolloffs"]),
    ("a wider roll-off for the analysis", "fast", ["analysis_widening"]),
    ("filters cut at 4 lobes", "fast", ["lobes"]),
    ("a window of 5", "fast", ["window"]),
    ("exact back-projection in one pass", "fast", ["back_projections"]),
    ("one pass of non-local means", "fast", ["refinements"]),
    ("allow for noise and JPEG: fast", "fast", ["noise"]),
    ("five passes, and two after the first step", "best", ["refinements"]),
    ("non-local means over 11 x 11", "best", ["refinement_window"]),
    ("a window of 21: best", "best", ["window"]),
]


def variants() -> dict[str, object]:
    options, methods = asdict(METHODS["paper"]), {"bicubic": "bicubic"}
    for label, source, names in DEPARTURES:
        options = options | {name: getattr(METHODS[source], name) for name in names}
        methods[label] = method("fast", **options)  # "fast" supplies only the options that are None
    assert options == asdict(METHODS["best"]), "a difference between the methods has no row"
    return methods


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    summaries = {
        folder: summarise(compare(folder, variants(), "paper")).set_index("method") for folder in folders
    }
    table = pd.DataFrame(
        {folder.name: summary["psnr_gain"].map("{:.2f}".format) for folder, summary in summaries.items()}
    )
    table[f"ms on {folders[0].name}"] = (summaries[folders[0]]["seconds"] * 1e3).map("{:.1f}".format)
    click.echo(to_markdown(table.drop("bicubic").rename_axis("change").reset_index()))


if __name__ == "__main__":
    main()
