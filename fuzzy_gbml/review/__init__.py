"""What a reviewer asks of one model: an estimate, an evaluation, a refit and a report."""
