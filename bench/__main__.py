"""`python -m bench [NAME...]` runs those benchmarks, or all."""

import pkgutil
import sys
from importlib import import_module

import bench

for name in sys.argv[1:] or [
    module.name for module in pkgutil.iter_modules(bench.__path__) if module.name != "__main__"
]:
    if main := getattr(import_module(f"bench.{name}"), "main", None):
        print(f"\n== {name}", flush=True)
        sys.argv[1:] = []
        main()
