"""Exact trees on a Dask data frame that no worker could hold. Rows stay put; tallies travel."""

from puretree._errors import needs_extra

with needs_extra("dask", '"dask[dataframe]"'):
    from puretree.dask._answers import predict, refit
    from puretree.dask._builders import cart, cart_regression

__all__ = ["cart", "cart_regression", "predict", "refit"]
