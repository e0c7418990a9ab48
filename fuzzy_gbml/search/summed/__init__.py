"""The search's steps for rule sets whose votes add up, with weights fitted together."""
