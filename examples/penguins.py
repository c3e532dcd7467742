"""Grow a tree on the Palmer penguins, prune it by cross-validation and score it on unseen rows."""

import puretree as pt

train, test = pt.datasets.penguins().split(0.25, seed=0)
tree = pt.select_ccp(pt.cart, train, rule="1se").tree
print(pt.to_text(tree))
print(f"Held-out accuracy: {pt.score(tree, test):.1%} on {len(test)} penguins")
