"""The game in words, for a language model: the rules, a prompt for each decision, and its reply."""

from spite_env.text.prompts import VERSION, prompt
from spite_env.text.replies import UnreadableReply, parse, write
from spite_env.text.rulebook import for_people, rules

__all__ = ["VERSION", "UnreadableReply", "parse", "prompt", "rules", "write"]
