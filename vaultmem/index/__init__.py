"""The keyword index and the vectors. Both are rebuilt from the vault."""
