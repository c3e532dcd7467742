"""Whatever grows many trees: folds, selection, `fit` and forests."""
