"""Every benchmark in turn. Each also runs alone, as in `python -m benchmarks.search --help`."""

from benchmarks import commands, gate, lint, offline, search, wall_time

if __name__ == "__main__":
    for benchmark in (search, gate, offline, lint, commands, wall_time):
        benchmark.main()
