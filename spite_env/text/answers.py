"""Finds the answer among a reply's statements, and tells it from reasoning that mentions moves.

Moves that follow one another make a block, and one block is the answer. In doubt there is none: a
model can be asked again, but a move cannot be taken back.
"""

import contextlib
from collections import deque
from dataclasses import dataclass, field

from spite_env.errors import InputError
from spite_env.notation.phrases import UnreadableMove, read_typed_move
from spite_env.text.statements import SHORT_FORM, Statement, pattern, statements_in

MOST_STATEMENTS = 500  # From the end of a reply, where its answer is.
_TAKES_BACK = pattern(
    r"\b(?:wait|actually|hmm+|oops|illegal|mistake|wrong|instead(?! of)|second thought|never mind"
    r"|scratch that|reconsider|correction|no(?=[,.!]|$))\b"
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
        if self.after or statement.label not in ("", last.label):
            return False
        if not self.moves or not statement.follows_a_gap:
            return not self.moves or statement.item == last.item or bool(_goes_on(statement.text))
        return statement.item == last.item and not (statement.label or self.is_a_mention)

    @property
    def is_a_mention(self) -> bool:
        remarks = " ".join(each.remark for each in self.statements)
        if _TAKES_BACK.search(remarks):
            return True
        heading = self.heading if self.heading.endswith(":") or len(self.heading) < 20 else ""
        is_weighed = any(each.item == "bullet" and each.remark for each in self.statements)
        is_doubted = _DOUBTS.search(f"{heading} {remarks}") or _ONLY_LISTS.search(heading)
        return not self.is_labelled and bool(is_weighed or is_doubted)

    @property
    def is_taken_back(self) -> bool:
        return any(map(_TAKES_BACK.search, self.after))

    @property
    def stands(self) -> bool:
        """Whether it is whole, and what follows it only explains it."""
        first = self.statements[0]
        if self.is_labelled:
            return not self.is_taken_back
        if first.item not in (None, "bullet", 1) or _goes_on(first.text) or _goes_on(self.heading):
            return False
        rest, own = " ".join(self.after), " ".join(self.moves).lower()
        names_others = any(each.lower() not in own for each in SHORT_FORM.findall(rest))
        is_offered = not self.heading or first.is_declared or _ANNOUNCES.search(self.heading)
        is_doubted = self.is_taken_back or names_others or _DOUBTS.search(rest)
        return not self.after or bool(is_offered and not is_doubted)


def written_moves(reply: str, seat: int, numbered: bool) -> list[str]:
    """The moves of the answer, each as `parse_move` takes it. They need not be legal."""
    blocks = [each for each in _blocks(reply, seat, numbered) if not each.is_a_mention]
    if not blocks or not blocks[-1].moves:
        raise UnreadableReply("no move was found" if reply.strip() else "it is empty")
    answer = blocks[-1]
    labelled = next((each for each in reversed(blocks) if each.is_labelled and each.moves), answer)
    if set(answer.moves) <= set(labelled.moves):
        answer = labelled
    if not answer.stands or (answer is not labelled and _contradicts(labelled, numbered)):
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


def _contradicts(labelled: _Block, numbered: bool) -> bool:
    """Whether an answer under a label still holds, although other moves follow it."""
    return not labelled.is_taken_back and _kind_of(labelled.moves[0], numbered) is not None


def _kind_of(move: str, numbered: bool) -> str | None:
    with contextlib.suppress(UnreadableMove):
        return read_typed_move(move, numbered).kind or "build"
    return None
