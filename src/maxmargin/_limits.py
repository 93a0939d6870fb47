"""How large a model may be."""

MAX_CLASSES = 10_000
MAX_ONE_VS_ONE_CLASSES = 500
MAX_LABELS = 100_000  # columns of a multi-label Y
MAX_WEIGHTS = 1 << 30  # classes times features, where a file sets both
