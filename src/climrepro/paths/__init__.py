"""Where the package and its workflow are installed. Other Snakefiles import WORKFLOW from here."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries the Snakefile, rules, scripts and config inside the package; a checkout has them on top.
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
