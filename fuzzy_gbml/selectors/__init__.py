"""The two scikit-learn feature selectors."""
