"""Trees for puretree itself: JSON, networkx graphs and nested dictionaries."""
