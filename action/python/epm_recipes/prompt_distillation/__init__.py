"""Can a prompt alone make a frozen model behave like a fine-tuned teacher?"""
