"""The benchmark: tensord beside the libraries that its users would otherwise call."""
