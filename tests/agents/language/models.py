"""Small stand-ins for language models."""

from spite_agents import Completion

SHORT = "standard,payoff_size=4"


def first_listed(messages):
    legal = messages[1]["content"].rpartition("Legal moves: ")[2]
    return f"I take the first.\nMoves: {legal.split(', ')[0]}"


def erratic(messages):
    """Errs on about one decision in five, and on one in twenty-five again."""
    roll = sum(messages[-1]["content"].encode()) % 15
    faults = ["Let me think.", "Moves: d3:QH>s3", Completion(first_listed(messages), 10, 2, True)]
    return faults[roll] if roll < len(faults) else first_listed(messages)


def mute(messages):
    return ""
