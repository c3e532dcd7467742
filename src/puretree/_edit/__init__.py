"""From a tree to a changed tree."""
