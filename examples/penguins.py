"""Fit a small tree to the Palmer penguins, and score it on unseen rows."""

import puretree as pt

train, test = pt.datasets.penguins().split(0.25, seed=0)
tree = pt.fit(train).tree
print(pt.to_text(tree))
print(f"Held-out accuracy: {pt.score(tree, test):.1%} on {len(test)} penguins")
