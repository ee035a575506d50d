"""Time each of fewbox's interfaces on the CPU, beside libraries and baselines. The output is Markdown.

Each section runs in a process of its own, and alone as `python -m speed.SECTION`.
"""

import subprocess
import sys

from fewbox.cli.allocator import keep_freed_memory
from speed.inputs import make_parser

SECTIONS = "kernels", "detection", "lidar", "startup", "scoring", "training", "commands"


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is called {', '.join(sorted(unknown))}")
    keep_freed_memory()  # as the command line does; the sections' processes inherit it
    failed = []
    for name in options.sections or SECTIONS:
        words = [f"--data={options.data}"] if options.data else []
        if name != "lidar":  # whose baseline is another network
            words.append(f"--baseline={options.baseline}")
        if subprocess.call([sys.executable, "-m", f"speed.{name}", *words]):
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
