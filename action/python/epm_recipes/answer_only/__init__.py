"""Must a rationale be trained on, or only seen, for a behaviour to transfer?"""
