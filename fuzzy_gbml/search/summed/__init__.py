"""The scorer of `refined`: votes add up, and a set's weights and breakpoints are fitted."""
