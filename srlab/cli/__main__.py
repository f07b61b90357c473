"""`python -m srlab.cli` is the `srlab` command, for when its script is not on the PATH."""

from . import main

if __name__ == "__main__":
    main()
