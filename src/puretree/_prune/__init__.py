"""Tree to tree. Pruners share untouched subtrees, and return their input if nothing changes."""
