"""`python -m koinii` is the `koinii` command."""

import sys

from koinii.cli import main

sys.exit(main())
