"""One module for each thing a user can ask for; each wires the lower layers together."""
