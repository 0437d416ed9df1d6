"""Run the command line, as ``python -m skhomog``."""

import sys

from skhomog._cli import main

if __name__ == "__main__":
    sys.exit(main())
