"""Tree to tree. A pruner shares every untouched subtree, and returns its input if nothing changes."""
