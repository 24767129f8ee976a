"""The Python side of an epm job. It uses only the standard library, on Python 3.9 or newer."""
