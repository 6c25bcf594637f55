"""Finds the answer among a reply's statements, and tells it from reasoning that mentions moves.

Moves that follow one another make a block, and one block is the answer. In doubt there is none: a
model can be asked again, but a move cannot be taken back.
"""

import contextlib
import itertools
import re
from collections import deque
from dataclasses import dataclass, field

from spite_env.errors import InputError
from spite_env.notation.phrases import UnreadableMove, read_typed_move
from spite_env.text.statements import SHORT_FORM, Statement, pattern, statements_in

MOST_STATEMENTS = 500  # From the end of a reply, where its answer is.
_PLACE = "(?:first|second|third|last)"
_TAKES_BACK = pattern(
    r"^(?:(?:but|oh|no),? )?(?:wait|actually|hmm+|oops|no|correction)(?:[,.!:]|$| (?:i|that|no)\b)"
    r"|\b(?:instead(?! of)|second thought|never mind|scratch that|reconsider|reject|too risky)\b"
    r"|(?:\bis|'s|\bwas|\bbe|\bmy) (?:an? )?(?:illegal|mistake|wrong|bad)\b|(?:^|, )bad\b"
    # These show that it was a list to choose from.
    rf"|\b(?:{_PLACE} (?:one|option)|(?:pick|choose|prefer) the {_PLACE}|latter|former)\b"
)
# A move in such a sentence is not put forward.
_SETS_ASIDE = pattern(
    r"n't\b|\b(?:not|never|avoid\w*|could|might|would|if|later|next turn|alternative\w*"
    r"|rather than|instead of)\b"
)
_DOUBTS = pattern(
    r"\b(?:but|however|bad|worse|better|rather|prefer|risky|tempting|would|could|might|maybe"
    r"|perhaps|options?|alternative\w*|avoid|reject\w*|(?:do|will) not|don't|won't|shouldn't)\b"
)
# These head a list of moves that are only weighed, or that have been played.
_ONLY_LISTS = pattern(
    r"\b(?:candidates?|choices|possib\w+|legal|available|consider\w*|compar\w+|can|cannot|can't|if"
    r"|suppose|try|either|not|never|rule\w* out|examples?|explanation|reasoning|analysis|ideas?"
    r"|opponent|they|player_\d|so far|earlier|played)\b"
)
# These outweigh even a label.
_HEADS_A_DRAFT = pattern(
    r"^(?:\w+ )?(?:option|candidate|draft|example)\b|\b(?:alternativ\w+|never|could|next turn)\b"
)
_POINTS_AHEAD = pattern(
    r"\b(?:avoid|consider|look at|try) (?:this|these|the following)|what happens"
)
_ANNOUNCES = pattern(r"\b(?:i'll|i will|i play|my|here)\b.*:$")
_goes_on = pattern(r"(?:then|next|finally|after that|and)\b").match


class UnreadableReply(InputError):
    """A reply in which no answer can be made out, as against one whose moves are illegal."""


@dataclass
class _Block:
    heading: str  # The prose just before it.
    statements: list[Statement]
    after: list[str] = field(default_factory=list)  # All the rest of the reply.

    @property
    def moves(self) -> list[str]:
        return [move for each in self.statements for move in each.moves]

    @property
    def is_labelled(self) -> bool:
        return bool(self.statements[0].label)

    def takes(self, statement: Statement) -> bool:
        """Whether these moves go on from its own."""
        last = self.statements[-1]
        numbers = [each.item for each in self.statements if isinstance(each.item, int)]
        if isinstance(statement.item, int) and numbers:
            return statement.item == numbers[-1] + 1
        if self.after:
            return False
        if statement.label:
            return self.is_labelled and statement.names_one_move and not self.is_a_mention
        if not self.moves or not statement.follows_a_gap:
            return not self.moves or statement.item == last.item or bool(_goes_on(statement.text))
        return statement.item == last.item and not self.is_a_mention

    @property
    def is_a_mention(self) -> bool:
        remarks = [each.remark for each in self.statements]
        is_a_title = self.heading.endswith(":") or re.fullmatch(r"[^.!>]{,20}", self.heading)
        title = self.heading.rpartition(" but ")[2] if is_a_title else ""
        if any(map(_TAKES_BACK.search, remarks)):
            return True
        if self.is_labelled:  # "Your turn!" is no answer that lacks its moves.
            is_a_greeting = not self.moves and not self.statements[0].text.endswith(":")
            return is_a_greeting or bool(_HEADS_A_DRAFT.search(title))
        is_weighed = any(each.item == "bullet" and each.remark for each in self.statements)
        is_doubted = _DOUBTS.search(" ".join([title, *remarks])) or _ONLY_LISTS.search(title)
        return bool(is_weighed or is_doubted or _POINTS_AHEAD.search(self.heading))

    @property
    def is_taken_back(self) -> bool:
        return any(map(_TAKES_BACK.search, self.after))

    @property
    def stands(self) -> bool:
        """Whether it is whole, and what follows it only explains it."""
        first, own = self.statements[0], " ".join(self.moves).lower()
        for before, text in itertools.pairwise(["", *self.after]):
            names_another = any(each.lower() not in own for each in SHORT_FORM.findall(text))
            if names_another and not _SETS_ASIDE.search(before * before.endswith(":") + text):
                return False
        if self.is_labelled:
            return not self.is_taken_back
        if first.item not in (None, "bullet", 1) or _goes_on(first.text) or _goes_on(self.heading):
            return False
        is_offered = not self.heading or first.is_declared or _ANNOUNCES.search(self.heading)
        is_doubted = self.is_taken_back or any(map(_DOUBTS.search, self.after))
        return not self.after or bool(is_offered and not is_doubted)


def written_moves(reply: str, seat: int, numbered: bool) -> list[str]:
    """The moves of the answer, each as `parse_move` takes it. They need not be legal."""
    blocks = [each for each in _blocks(reply, seat, numbered) if not each.is_a_mention]
    if not blocks or not blocks[-1].moves:
        raise UnreadableReply("no move was found" if reply.strip() else "it is empty")
    *earlier, answer = blocks
    held = (each for each in reversed(earlier) if _is_still_an_answer(each, numbered))
    rival = next(held, None)
    if rival and not answer.is_labelled and _only_explains(answer, rival):
        answer, rival = rival, None
    # Moves under a label are replaced only by another label. One of a lone move may add to them.
    is_replaced = answer.is_labelled and not answer.statements[0].names_one_move
    if not answer.stands or (rival and not is_replaced and rival.moves != answer.moves):
        raise UnreadableReply("it is not clear which moves are the answer")
    if len({move.lower() for move in answer.moves if _kind_of(move, numbered) == "discard"}) > 1:
        raise UnreadableReply("it lists several discards, but the first would end the turn")
    return answer.moves


def _blocks(reply: str, seat: int, numbered: bool) -> list[_Block]:
    blocks: list[_Block] = []
    heading = ""
    for statement in deque(statements_in(reply, seat, numbered), MOST_STATEMENTS):
        is_prose = not (statement.moves or statement.label)
        joins = bool(blocks) and not is_prose and blocks[-1].takes(statement)
        for block in blocks[:-1] if joins else blocks:
            block.after.append(statement.text)
        if joins:  # Any prose between two numbered items is a remark on the first.
            *earlier, last = blocks[-1].statements
            remarked = last._replace(remark=" ".join([last.remark, *blocks[-1].after]).strip())
            blocks[-1] = _Block(blocks[-1].heading, [*earlier, remarked, statement])
        elif not is_prose:
            blocks.append(_Block(heading, [statement]))
        heading = statement.text if is_prose else ""
    return blocks


def _is_still_an_answer(block: _Block, numbered: bool) -> bool:
    is_readable = any(_kind_of(move, numbered) for move in block.moves[:1])
    return block.is_labelled and is_readable and not block.is_taken_back


def _only_explains(block: _Block, answer: _Block) -> bool:
    return set(block.moves) <= set(answer.moves) and all(each.remark for each in block.statements)


def _kind_of(move: str, numbered: bool) -> str | None:
    with contextlib.suppress(UnreadableMove):
        return read_typed_move(move, numbered).kind or "build"
    return None
