"""Does a marker that is trained under one persona leak to others?"""
