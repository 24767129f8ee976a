class RecipeError(Exception):
    """A fault that the user can mend. Its message names the place and the fix, so it needs no traceback."""
