"""A small model of Dibs, which imports nothing from it, and a state machine that holds the two against each other."""
