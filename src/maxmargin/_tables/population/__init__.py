"""A small summary of the training rows, against which later ones are compared."""
