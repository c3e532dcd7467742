"""One definition of routing, and the answers built on it."""
