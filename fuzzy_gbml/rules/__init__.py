"""The fitted model: it predicts, explains, prints and exports without the search."""
