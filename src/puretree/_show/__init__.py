"""Trees for people: text, HTML, DOT and plots."""
