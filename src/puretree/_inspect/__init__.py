"""Reading a tree: rules, explanations, importances and differences."""
