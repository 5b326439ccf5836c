"""How a finding is kept, quieted and resolved from one analysis to the next."""
