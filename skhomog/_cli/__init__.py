"""The ``skhomog`` command: it parses, reads, calls the library and prints."""

from skhomog._cli._main import main
