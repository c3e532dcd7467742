"""A tree in other forms: graphs, JSON, text, pictures and code."""
