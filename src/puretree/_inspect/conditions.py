"""Where the pickled rules and regions of the first release look for their conditions."""

from puretree._tree.conditions import Interval, Membership

__all__ = ["Interval", "Membership"]
