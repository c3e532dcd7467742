"""The tree as a value: nodes, summaries, schema, traversal, validity and wording."""
