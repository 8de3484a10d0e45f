"""Each module prints its tables from `run(bench)`, and is named in `SECTIONS`."""
