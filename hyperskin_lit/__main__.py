"""`python -m hyperskin_lit` is the `hyperskin` command."""

import sys

from hyperskin_lit.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
