"""`python -m climrepro`."""

import sys

from climrepro.cli import main

sys.exit(main())
