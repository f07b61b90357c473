"""`srlab app`."""

import click

from .extras import require_notebooks_extra


@click.command("app")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="By default 8866 or the next free one; 0 for any."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(port: int | None, no_browser: bool) -> None:
    """Open the dashboards in a browser.

    They are served to this machine only. The address that is printed holds the token that they require.
    """
    require_notebooks_extra("app")
    click.echo("Starting the dashboard…", err=True)
    from .server import serve

    serve(port, open_browser=not no_browser)
