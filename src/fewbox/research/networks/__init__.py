"""The papers' networks, and the released code's forms of the prototype modules."""
