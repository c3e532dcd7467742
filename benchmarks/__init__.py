"""puretree beside its peers. Run `tox -e bench`, or `python -m benchmarks [NAME ...]`."""
