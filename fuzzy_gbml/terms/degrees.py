"""The degrees of membership that have a meaning of their own."""

# Memberships and rule weights under this are rounding residue, and count as 0.
NEGLIGIBLE = 1e-6
# A rule or a condition holds for a row from this degree on.
HOLDS_FROM = 0.5
